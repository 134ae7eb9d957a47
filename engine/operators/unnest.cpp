// UNNEST: publishes a row for each element of a row's lists. Several lists are read side by side.
#include "lower/lists.hpp"
#include "operators/core/operator.hpp"
#include "schema/packed_list.hpp"

namespace weir {
namespace {

using lower::Status;

Schema schema_of(const std::vector<plan::Expr>& lists) {
  Schema schema;
  for (const plan::Expr& list : lists) schema.push_back({"", list->type});
  return schema;
}

class Unnest final : public Operator {
 public:
  explicit Unnest(const OperatorSetup& setup)
      : Operator(setup),
        scheduler_(setup.execution_context.scheduler),
        unnest_(*node().as<plan::Unnest>()),
        layout_(schema_of(unnest_.lists)),
        lists_(layout_.size()) {
    lower::Emitter preparing;
    lower::Expressions(preparing, lower::input_columns(preparing, input()))
        .write_row(unnest_.lists, layout_, preparing.fixed(lists_.data()));
    prepare_ = compile(preparing);

    lower::Emitter code;
    const lower::Supplier columns = lower::input_columns(code, input());
    lower::Expressions values(code, [&](const plan::Expression& part) {
      if (part.kind == plan::Expression::Kind::Input) return columns(part);
      const lower::Scalar list =
          code.load_column(code.fixed(lists_.data()), layout_[part.index], Nullability::MaybeNull);
      return lower::emit_element(code, list, {Type::Long, code.load(code.fixed(&position_))});
    });
    emit_output(values);
    output_ = compile(code);
  }

  // The input row is copied to the queue's memory first, so that its queued output rows share its long
  // values.
  void receive(const std::byte* row) override {
    const QueuedRows::RewindPoint point = queued().rewind_point();
    expand(queued().keep(input(), row));
    free_if_nothing_waits(point);
  }

 private:
  void expand(const std::byte* row) {
    const Status prepared = prepare_.run(context(), &row);
    if (prepared != Status::Done) return drop(prepared, prepare_, input(), row);
    const std::size_t count = row_count();
    const QueuedRows::RewindPoint point = queued().rewind_point();
    for (position_ = 1; position_ <= count; ++position_) {
      const Arena::Scope scratch = scratch_of_row();
      publish_or_drop(output_.run(context(), &row), output_, row);
      free_if_nothing_waits(point);
    }
  }

  void free_if_nothing_waits(const QueuedRows::RewindPoint& point) {
    if (scheduler_.is_idle()) scheduler_.queued().rewind(point);
  }

  std::size_t row_count() const {
    std::size_t max_size = unnest_.keeps_unmatched ? 1 : 0;
    for (const Column& list : layout_.columns()) {
      if (list.place.is_null(lists_.data())) continue;
      max_size =
          std::max(max_size, ListElements(*list.elements, list.place.load<Text>(lists_.data()).data).size());
    }
    return max_size;
  }

  Scheduler& scheduler_;
  const plan::Unnest& unnest_;
  RowLayout layout_;
  std::vector<std::byte> lists_;
  std::size_t position_ = 0;
  lower::Kernel prepare_;
  lower::Kernel output_;
};

}  // namespace

std::unique_ptr<Operator> make_unnest(const OperatorSetup& setup) { return std::make_unique<Unnest>(setup); }

}  // namespace weir
