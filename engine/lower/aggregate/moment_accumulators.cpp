// The accumulators of variances, covariances and least-squares regressions.
#include "functions/aggregate/moments.hpp"
#include "lower/aggregate/accumulator.hpp"

namespace weir::lower {
namespace {

template <std::size_t kDimensions>
typename Moments<kDimensions>::Point point_of(double y, double x) {
  typename Moments<kDimensions>::Point point{y};
  point.back() = x;
  return point;
}

template <std::size_t kDimensions>
void add_growing(Moments<kDimensions>* state, double y, double x) noexcept {
  state->merge(Moments<kDimensions>::of(point_of<kDimensions>(y, x)));
}

template <std::size_t kDimensions>
void add_sliding(SlidingMoments<kDimensions>* state, double y, double x,
                 typename SlidingMoments<kDimensions>::Link* link) noexcept {
  state->add(Moments<kDimensions>::of(point_of<kDimensions>(y, x)), link);
}

template <std::size_t kDimensions>
void remove_sliding(SlidingMoments<kDimensions>* state) noexcept {
  state->remove_oldest();
}

template <std::size_t kDimensions>
void change(ChangingMoments<kDimensions>* state, double y, double x, int step,
            KernelContext* context) noexcept {
  state->change(point_of<kDimensions>(y, x), step, context->pool);
}

/// Stores the statistic in `word_result`, and returns whether it is NULL.
template <class State>
bool compute_statistic(State* state, AggregateKind kind, KernelContext* context) noexcept {
  const std::optional<double> statistic = state->total().statistic(kind);
  context->word_result = ir::to_word(statistic.value_or(0));
  return !statistic;
}

template <std::size_t kDimensions>
class MomentAccumulator final : public Accumulator {
 public:
  MomentAccumulator(Lifetime lifetime, AccumulatorSpace& space) : lifetime_(lifetime) {
    if (lifetime == Lifetime::Changing) {
      state_ = space.add_to_state(sizeof(Changing));
      return;
    }
    const std::size_t saved = lifetime == Lifetime::Growing ? sizeof(Growing) : offsetof(Sliding, oldest);
    state_ = space.add_total("moment", Type::Double, 0.0);
    for (std::size_t at = sizeof(double); at < saved; at += sizeof(double))
      space.add_total("moment", Type::Double, 0.0);
    if (lifetime == Lifetime::Growing) return;
    space.add_to_state(sizeof(Sliding) - saved);
    link_ = space.add_to_entry(sizeof(typename Sliding::Link));
  }

  bool may_return_null() const override { return true; }

  void add(const AccumulatorTarget& target, const Scalar& value, const Count& /*earlier*/) const override {
    Emitter& code = target.code;
    const auto [y, x] = point_in(value);
    if (lifetime_ == Lifetime::Growing) {
      code.call<add_growing<kDimensions>>(state_in(target), y, x);
    } else if (lifetime_ == Lifetime::Sliding) {
      code.call<add_sliding<kDimensions>>(state_in(target), y, x, code.pointer_to(target.entry + link_));
    } else {
      code.call<change<kDimensions>>(state_in(target), y, x, code.constant(1), kContext);
    }
  }

  void remove(const AccumulatorTarget& target, const Scalar& value) const override {
    const auto [y, x] = point_in(value);
    if (lifetime_ == Lifetime::Sliding) {
      target.code.call<remove_sliding<kDimensions>>(state_in(target));
    } else {
      target.code.call<change<kDimensions>>(state_in(target), y, x, target.code.constant(-1), kContext);
    }
  }

  Scalar result(const AccumulatorTarget& target, const plan::Aggregate& aggregate,
                ir::Int /*count*/) const override {
    Emitter& code = target.code;
    const ir::Int state = state_in(target);
    const ir::Int kind = code.constant(ir::to_word(aggregate.kind));
    const ir::Int is_null =
        lifetime_ == Lifetime::Growing   ? code.call<compute_statistic<Growing>>(state, kind, kContext)
        : lifetime_ == Lifetime::Sliding ? code.call<compute_statistic<Sliding>>(state, kind, kContext)
                                         : code.call<compute_statistic<Changing>>(state, kind, kContext);
    Scalar value = code.load_value(Type::Double, Emitter::in_context(offsetof(KernelContext, word_result)));
    value.null = NullFlag{is_null};
    return value;
  }

 private:
  using Growing = Moments<kDimensions>;
  using Sliding = SlidingMoments<kDimensions>;
  using Changing = ChangingMoments<kDimensions>;

  ir::Int state_in(const AccumulatorTarget& target) const {
    return target.code.pointer_to(target.state + state_);
  }

  static std::pair<ir::Float, ir::Float> point_in(const Scalar& value) {
    if constexpr (kDimensions == 1) return {value.real, value.real};
    return {value.members.front().real, value.members.back().real};
  }

  Lifetime lifetime_;
  std::size_t state_ = 0;
  std::size_t link_ = 0;
};

}  // namespace

std::unique_ptr<Accumulator> make_moments(const Column& argument, Lifetime lifetime,
                                          AccumulatorSpace& space) {
  if (argument.type == Type::Tuple) return std::make_unique<MomentAccumulator<2>>(lifetime, space);
  return std::make_unique<MomentAccumulator<1>>(lifetime, space);
}

}  // namespace weir::lower
