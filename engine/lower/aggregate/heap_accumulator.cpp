// The accumulator of min, max, first and last over rows that may be removed in any order.
#include "functions/aggregate/pairing_heap.hpp"
#include "lower/aggregate/accumulator.hpp"

namespace weir::lower {
namespace {

SortKeys keys_of(const plan::Aggregate& aggregate, const Column& argument) {
  if (!aggregate.order.empty()) return sort_keys(aggregate, argument);
  return {{argument, {aggregate.kind == AggregateKind::Max}, argument.type == Type::Double}};
}

class HeapChoice final : public Accumulator {
 public:
  HeapChoice(const plan::Aggregate& aggregate, const Column& argument, AccumulatorSpace& space)
      : argument_(argument),
        heap_(space.add_to_entry(sizeof(PairingHeap::Links)), keys_of(aggregate, argument)),
        top_(space.add_to_state(sizeof(std::byte*))) {}

  void add(const AccumulatorTarget& target, const Scalar& /*value*/,
           const Count& /*earlier*/) const override {
    change<PairingHeap::add>(target);
  }
  void remove(const AccumulatorTarget& target, const Scalar& /*value*/) const override {
    change<PairingHeap::remove>(target);
  }

  Scalar result(const AccumulatorTarget& target, const plan::Aggregate& /*aggregate*/,
                ir::Int /*count*/) const override {
    return target.code.load_column({target.code.load(target.state + top_)}, argument_, Nullability::NotNull);
  }

 private:
  template <auto Change>
  void change(const AccumulatorTarget& target) const {
    Emitter& code = target.code;
    code.call<Change>(code.constant(ir::to_word(&heap_)), code.pointer_to(target.state + top_),
                      code.pointer_to(target.entry));
  }

  Column argument_;
  PairingHeap heap_;
  std::size_t top_;
};

}  // namespace

std::unique_ptr<Accumulator> make_heap_choice(const plan::Aggregate& aggregate, const Column& argument,
                                              AccumulatorSpace& space) {
  return std::make_unique<HeapChoice>(aggregate, argument, space);
}

}  // namespace weir::lower
