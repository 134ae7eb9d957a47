#include "operators/core/reject_writer.hpp"

#include "formats/json/json_row.hpp"
#include "plan/graph_builder.hpp"
#include "schema/constraints.hpp"

namespace weir {
namespace {

// A job script's REJECT schema has any of the columns, in any order.
std::vector<std::optional<std::size_t>> readable_columns(const RowLayout& from, const RowLayout& to) {
  Schema renamed = reject_schema(from.schema());
  renamed.resize(from.columns().size());
  return plan::columns_by_name(renamed, to.schema());
}

}  // namespace

RejectWriter::RejectWriter(const OperatorSetup& setup, std::string stream, RowLayout rows, bool is_queried)
    : FaultWriter(setup, is_queried),
      faults_(setup.execution_context.faults),
      stream_(std::move(stream)),
      binding_(setup.node.statement.file ? setup.node.statement.file_and_line() : stream_),
      rows_(std::move(rows)),
      mapper_(rows_, outlet().layout(), readable_columns(rows_, outlet().layout())) {
  for (const Column& column : rows_.columns()) {
    if (has_constraints(column)) constrained_.push_back(&column);
  }
  for (std::size_t i = 0; i < kRejectColumns.size(); ++i) {
    if (const auto column = find_field(node().schema, kRejectColumns[i]))
      error_places_[i] = outlet().layout()[*column].place;
  }
}

void RejectWriter::reject(const std::byte* row, const Rejection& why, const RowOrigin& origin) {
  faults_.count_reject(is_read(), stream_, why, origin);
  Arena& arena = queued().arena();
  std::byte* rejected = mapper_.map(row, arena);
  const std::string code = std::to_string(static_cast<int>(why.code));
  const std::array<std::string_view, kRejectColumns.size()> texts{code, why.message, origin.source,
                                                                  origin.raw};
  for (std::size_t i = 0; i < texts.size(); ++i) {
    if (!error_places_[i]) continue;
    error_places_[i]->store(rejected, Text::of(arena.copy(texts[i])));
    error_places_[i]->set_null(rejected, false);
  }
  outlet().publish(rejected);
}

void RejectWriter::reject(const std::byte* row, const Rejection& why, std::string_view source) {
  reject(row, why, RowOrigin{source, json_row(rows_, row)});
}

void RejectWriter::check_constraints(const std::byte* row, std::string_view source) {
  ColumnFaults faults;
  for (const Column* column : constrained_) meets_constraints(*column, row, &faults);
  if (!faults.empty()) reject(row, faults.rejection(), source);
}

}  // namespace weir
