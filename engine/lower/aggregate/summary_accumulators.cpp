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
  state->add(point_of<kDimensions>(y, x), link);
}

template <std::size_t kDimensions>
void remove_sliding(SlidingMoments<kDimensions>* state) noexcept {
  state->remove_oldest();
}

template <std::size_t kDimensions>
void take_back_sliding(SlidingMoments<kDimensions>* state) noexcept {
  state->take_back();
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
class MomentAccumulator : public Accumulator {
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

  bool follows_frame_order() const override { return true; }
  void take_back(const AccumulatorTarget& target, const Scalar& /*value*/) const override {
    target.code.call<take_back_sliding<kDimensions>>(state_in(target));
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

 protected:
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

  Address moments_in(const AccumulatorTarget& target) const { return target.state + state_; }
  Address link_in(const AccumulatorTarget& target) const { return target.entry + link_; }
  bool slides() const { return lifetime_ == Lifetime::Sliding; }

 private:
  Lifetime lifetime_;
  std::size_t state_ = 0;
  std::size_t link_ = 0;
};

double squares_of(SlidingMoments<1>* state) noexcept { return state->total().squares[0]; }

// A growing or sliding variance, whose usual row needs no call. The code must round exactly as Moments does.
class Variance final : public MomentAccumulator<1> {
 public:
  using MomentAccumulator::MomentAccumulator;

  void add(const AccumulatorTarget& target, const Scalar& value, const Count& earlier) const override {
    Emitter& code = target.code;
    const Address state = moments_in(target);
    const ir::Float zero = code.float_constant(0);
    const ir::Label is_first = code.label();
    const Registers held = loaded(code, state);
    code.branch_unless(held.count, Condition::Greater, zero, is_first);
    const ir::Float squares =
        code.binary(Op::FloatAdd, code.binary(Op::FloatMultiply, value.real, zero), zero);
    const Registers all = merged(code, held, {code.float_constant(1), value.real, zero, squares});
    code.store(state + offsetof(Growing, count), all.count);
    code.store(state + offsetof(Growing, mean), all.mean);
    code.store(state + offsetof(Growing, squares), all.squares);
    if (slides()) {
      const ir::Int link = code.pointer_to(link_in(target));
      code.store(link_in(target) + offsetof(Link, point), value.real);
      code.store(Address{code.load(state + offsetof(Sliding, newest))} + offsetof(Link, newer), link);
      code.store(state + offsetof(Sliding, newest), link);
    }
    code.cold_block(is_first, [&] { MomentAccumulator::add(target, value, earlier); });
  }

  void remove(const AccumulatorTarget& target, const Scalar& value) const override {
    Emitter& code = target.code;
    const Address state = moments_in(target);
    const ir::Label has_no_older = code.label();
    const auto older = code.load<ir::Float>(state + offsetof(Sliding, older_points));
    code.branch_unless(older, Condition::Greater, code.float_constant(0), has_no_older);
    code.store(state + offsetof(Sliding, older_points),
               code.binary(Op::FloatSubtract, older, code.float_constant(1)));
    code.store(state + offsetof(Sliding, oldest), code.load(link_in(target) + offsetof(Link, newer)));
    code.cold_block(has_no_older, [&] { MomentAccumulator::remove(target, value); });
  }

  Scalar result(const AccumulatorTarget& target, const plan::Aggregate& aggregate,
                ir::Int count) const override {
    Emitter& code = target.code;
    const bool is_of_sample =
        aggregate.kind == AggregateKind::VarSamp || aggregate.kind == AggregateKind::StddevSamp;
    const ir::Float squares = slides() ? sliding_squares(target) : loaded(code, moments_in(target)).squares;
    const ir::Int divisor = code.binary(Op::Subtract, count, is_of_sample ? 1 : 0);
    const ir::Float variance = code.binary(Op::FloatDivide, squares, code.to_float(divisor));
    const bool is_root =
        aggregate.kind == AggregateKind::StddevSamp || aggregate.kind == AggregateKind::StddevPop;
    Scalar value = Scalar::of(is_root ? code.square_root(variance) : variance);
    if (is_of_sample) value.null = NullFlag{code.compare(divisor, Condition::Equal, code.constant(0))};
    return value;
  }

 private:
  using Link = Sliding::Link;

  struct Registers {
    ir::Float count;
    ir::Float origin;
    ir::Float mean;
    ir::Float squares;
  };

  static Registers loaded(Emitter& code, Address moments) {
    const auto field = [&](std::size_t offset) { return code.load<ir::Float>(moments + offset); };
    return {field(offsetof(Growing, count)), field(offsetof(Growing, origin)), field(offsetof(Growing, mean)),
            field(offsetof(Growing, squares))};
  }

  static Registers merged(Emitter& code, const Registers& a, const Registers& b) {
    const auto plus = [&](ir::Float x, ir::Float y) { return code.binary(Op::FloatAdd, x, y); };
    const auto times = [&](ir::Float x, ir::Float y) { return code.binary(Op::FloatMultiply, x, y); };
    const ir::Float count = plus(a.count, b.count);
    const ir::Float share = code.binary(Op::FloatDivide, b.count, count);
    const ir::Float origins = code.binary(Op::FloatSubtract, b.origin, a.origin);
    const ir::Float gap = plus(origins, code.binary(Op::FloatSubtract, b.mean, a.mean));
    const ir::Float weight = times(a.count, share);
    const ir::Float squares = plus(a.squares, plus(b.squares, times(times(gap, gap), weight)));
    return {count, a.origin, plus(a.mean, times(gap, share)), squares};
  }

  ir::Float sliding_squares(const AccumulatorTarget& target) const {
    Emitter& code = target.code;
    const Address state = moments_in(target);
    const ir::Label unusual = code.label();
    const ir::Label done = code.label();
    const Registers newer = loaded(code, state);
    const auto squares = code.copy<ir::Float>(newer.squares);
    const auto older = code.load<ir::Float>(state + offsetof(Sliding, older_points));
    code.branch_unless(older, Condition::Greater, code.float_constant(0), done);
    code.branch_unless(newer.count, Condition::Greater, code.float_constant(0), unusual);
    code.branch_unless(code.load(state + offsetof(Sliding, are_older_merged), ir::Width::U8), unusual);
    const Address oldest{code.load(state + offsetof(Sliding, oldest))};
    const auto field = [&](std::size_t offset) { return code.load<ir::Float>(oldest + offset); };
    const Registers from_oldest{older, field(offsetof(Link, point)), field(offsetof(Link, mean)),
                                field(offsetof(Link, squares))};
    code.assign(squares, merged(code, from_oldest, newer).squares);
    code.cold_block(unusual, [&] { code.assign(squares, code.call<squares_of>(state_in(target))); });
    code.bind(done);
    return squares;
  }
};

}  // namespace

std::unique_ptr<Accumulator> make_moments(const Column& argument, Lifetime lifetime,
                                          AccumulatorSpace& space) {
  if (argument.type == Type::Tuple) return std::make_unique<MomentAccumulator<2>>(lifetime, space);
  if (lifetime == Lifetime::Changing) return std::make_unique<MomentAccumulator<1>>(lifetime, space);
  return std::make_unique<Variance>(lifetime, space);
}

}  // namespace weir::lower
