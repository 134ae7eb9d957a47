#include "operators/native/native_output.hpp"

#include <algorithm>

#include "operators/core/stream_operators.hpp"

namespace weir {
namespace {

// Unions can multiply the paths without bound. Rows that take more paths than this are treated as read.
constexpr std::size_t kMaxCounters = 64;

// Whether the operator publishes one row for each that it takes, cannot fail, and has no other effect.
bool only_passes_rows_on(const Operator& reader) {
  const plan::Node& node = reader.node();
  if (node.is<plan::Union>()) return !static_cast<const StreamOperator&>(reader).has_subscribers();
  return node.is<plan::Select>() && !node.condition &&
         std::ranges::all_of(node.outputs, [](const plan::Expr& output) {
           using Kind = plan::Expression::Kind;
           return output->kind == Kind::Input || output->kind == Kind::Literal ||
                  output->is_call(Function::Now);
         });
}

}  // namespace

void NativeOutput::find_readers() {
  counters_ = {&outlet()};
  for (std::size_t next = 0; next < counters_.size(); ++next) {
    for (const Inlet* reader : counters_[next]->readers()) {
      if (counters_.size() == kMaxCounters || !only_passes_rows_on(*reader->owner)) return counters_.clear();
      counters_.push_back(&reader->owner->outlet());
    }
  }
}

}  // namespace weir
