// The accumulator of mode.
#include "functions/aggregate/value_ranking.hpp"
#include "lower/aggregate/accumulator.hpp"

namespace weir::lower {
namespace {

template <ValueRanking::Change kChange>
void change_ranking(const ValueRanking* ranking, ValueRanking::Trees* trees, std::byte* row,
                    std::int64_t arrival, KernelContext* context) noexcept {
  ranking->change(*trees, kChange, row, arrival, context->pool);
}

const std::byte* row_of_mode(const ValueRanking::Trees* trees) noexcept {
  return SortedRows::row_at(trees->ranks, 0);
}

class Mode final : public Accumulator {
 public:
  Mode(const Type& type, Lifetime lifetime, AccumulatorSpace& space)
      : ranking_(type, lifetime == Lifetime::Sliding ? SortedRows::Ties::Kept : SortedRows::Ties::Counted),
        trees_(space.add_to_state(sizeof(Trees))) {
    space.collections.push_back({trees_ + offsetof(Trees, values), &ranking_.values()});
    space.collections.push_back({trees_ + offsetof(Trees, ranks), &ranking_.ranks()});
    if (lifetime != Lifetime::Changing) arrivals_ = space.add_total("arrivals", Type::Long, std::int64_t{0});
  }

  void add(const AccumulatorTarget& target, const Scalar& value, const Count& /*earlier*/) const override {
    change<Change::Add>(target, value);
    if (arrivals_) target.code.increase(target.state + *arrivals_, 1);
  }
  void remove(const AccumulatorTarget& target, const Scalar& value) const override {
    change<Change::RemoveOldest>(target, value);
  }

  bool follows_frame_order() const override { return true; }
  void take_back(const AccumulatorTarget& target, const Scalar& value) const override {
    change<Change::RemoveNewest>(target, value);
  }

  Scalar result(const AccumulatorTarget& target, const plan::Aggregate& /*aggregate*/,
                ir::Int /*count*/) const override {
    Emitter& code = target.code;
    return code.load_column({code.call<row_of_mode>(code.pointer_to(target.state + trees_))},
                            ranking_.value(), Nullability::NotNull);
  }

 private:
  using Change = ValueRanking::Change;
  using Trees = ValueRanking::Trees;

  template <Change kChange>
  void change(const AccumulatorTarget& target, Scalar value) const {
    Emitter& code = target.code;
    value.null.reset();
    // 0 and -0 are one value, whose sign must not depend on which came first.
    if (value.type == Type::Double)
      value.real = code.binary(Op::FloatAdd, value.real, code.float_constant(0));
    const RowLayout& layout = ranking_.layout();
    const Scalar zero{Type::Long, code.constant(0)};
    const Address row = code.fixed(code.keep(std::vector<std::byte>(layout.size())).data());
    RowWriter(code, layout, row).write({.type = layout[0].type, .members = {zero, zero, value}});
    code.call<change_ranking<kChange>>(code.pointer(&ranking_), code.pointer_to(target.state + trees_),
                                       row.base, arrivals_ ? code.load(target.state + *arrivals_) : zero.word,
                                       kContext);
  }

  ValueRanking ranking_;
  std::size_t trees_;
  /// The count that numbers the arrivals. A table's rows have no order, so all their arrivals are 0.
  std::optional<std::size_t> arrivals_;
};

}  // namespace

std::unique_ptr<Accumulator> make_mode(const Column& argument, Lifetime lifetime, AccumulatorSpace& space) {
  return std::make_unique<Mode>(argument.type, lifetime, space);
}

}  // namespace weir::lower
