// min, max, first and last over rows that leave in any order.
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

  void add(const AccumulatorSite& site, const Scalar& /*value*/, const Count& /*earlier*/) const override {
    change<PairingHeap::add>(site);
  }
  void remove(const AccumulatorSite& site, const Scalar& /*value*/) const override {
    change<PairingHeap::remove>(site);
  }

  Scalar result(const AccumulatorSite& site, const plan::Aggregate& /*aggregate*/,
                ir::Int /*count*/) const override {
    return site.code.load_column({site.code.load(site.state + top_)}, argument_, Nullability::NotNull);
  }

 private:
  template <auto Change>
  void change(const AccumulatorSite& site) const {
    Emitter& code = site.code;
    code.call<Change>(code.constant(ir::to_word(&heap_)), code.pointer_to(site.state + top_),
                      code.pointer_to(site.entry));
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
