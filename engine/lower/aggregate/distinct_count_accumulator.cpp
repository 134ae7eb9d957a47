// The accumulator of count(DISTINCT) for one-word values that are never removed, which uses a hash set.
#include "functions/aggregate/word_set.hpp"
#include "lower/aggregate/accumulator.hpp"

namespace weir::lower {
namespace {

class DistinctWords final : public Accumulator {
 public:
  explicit DistinctWords(AccumulatorSpace& space) : set_(space.add_to_state(sizeof(WordSet))) {
    space.word_sets.push_back(set_);
  }

  void add(const AccumulatorTarget& target, const Scalar& value, const Count& /*earlier*/) const override {
    Emitter& code = target.code;
    code.call<WordSet::add>(code.pointer_to(target.state + set_), value.word,
                            code.pointer_to(Emitter::in_context(offsetof(KernelContext, pool))));
  }

  Scalar result(const AccumulatorTarget& target, const plan::Aggregate& /*aggregate*/,
                ir::Int /*count*/) const override {
    return {Type::Long, target.code.load(target.state + set_ + offsetof(WordSet, size))};
  }

 private:
  std::size_t set_;
};

}  // namespace

std::unique_ptr<Accumulator> make_distinct_words(AccumulatorSpace& space) {
  return std::make_unique<DistinctWords>(space);
}

}  // namespace weir::lower
