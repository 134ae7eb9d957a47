// The accumulators of aggregates that merge summaries: the moments, product and decayed_avg.
#include "functions/aggregate/moments.hpp"
#include "functions/aggregate/scaled_summaries.hpp"
#include "functions/aggregate/summaries.hpp"
#include "lower/aggregate/accumulator.hpp"

namespace weir::lower {
namespace {

// The functions that kernels call. They take a point as one double for each of its axes.
template <class Summary, std::size_t... kAxes>
struct SummaryHelpers {
  using Sliding = SlidingSummary<Summary>;
  using Changing = ChangingSummary<Summary>;
  template <std::size_t>
  using Coordinate = double;

  static void add_growing(Summary* state, Coordinate<kAxes>... point) noexcept {
    state->merge(Summary::of({point...}));
  }
  static void add_sliding(Sliding* state, typename Sliding::Link* link, Coordinate<kAxes>... point) noexcept {
    state->add({point...}, link);
  }
  static void remove_sliding(Sliding* state) noexcept { state->remove_oldest(); }
  static void take_back_sliding(Sliding* state) noexcept { state->take_back(); }
  static void add_changing(Changing* state, KernelContext* context, Coordinate<kAxes>... point) noexcept {
    state->change({point...}, 1, context->pool);
  }
  static void remove_changing(Changing* state, KernelContext* context, Coordinate<kAxes>... point) noexcept {
    state->change({point...}, -1, context->pool);
  }

  /// Stores the statistic in `word_result`, and returns whether it is NULL.
  static bool statistic(const Summary* summary, AggregateKind kind, KernelContext* context) noexcept {
    const std::optional<double> value = summary->statistic(kind);
    context->word_result = ir::to_word(value.value_or(0));
    return !value;
  }
  template <class State>
  static bool statistic_of_total(State* state, AggregateKind kind, KernelContext* context) noexcept {
    const Summary total = state->total();
    return statistic(&total, kind, context);
  }
};

template <class Summary, class Axes = std::make_index_sequence<std::tuple_size_v<typename Summary::Point>>>
class SummaryAccumulator;

// Its argument is a double, or a tuple with a double for each axis of the summary's points.
template <class Summary, std::size_t... kAxes>
class SummaryAccumulator<Summary, std::index_sequence<kAxes...>> : public Accumulator {
 public:
  SummaryAccumulator(Lifetime lifetime, AccumulatorSpace& space) : lifetime_(lifetime) {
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
    link_ = space.add_to_entry(sizeof(Link));
  }

  bool may_return_null() const override { return true; }

  void add(const AccumulatorTarget& target, const Scalar& value, const Count& /*earlier*/) const override {
    Emitter& code = target.code;
    if (lifetime_ == Lifetime::Growing) {
      code.call<Helpers::add_growing>(state_in(target), coordinate(value, kAxes)...);
    } else if (lifetime_ == Lifetime::Sliding) {
      code.call<Helpers::add_sliding>(state_in(target), code.pointer_to(link_in(target)),
                                      coordinate(value, kAxes)...);
    } else {
      code.call<Helpers::add_changing>(state_in(target), kContext, coordinate(value, kAxes)...);
    }
  }

  void remove(const AccumulatorTarget& target, const Scalar& value) const override {
    if (lifetime_ == Lifetime::Sliding) {
      target.code.call<Helpers::remove_sliding>(state_in(target));
    } else {
      target.code.call<Helpers::remove_changing>(state_in(target), kContext, coordinate(value, kAxes)...);
    }
  }

  bool follows_frame_order() const override { return true; }
  void take_back(const AccumulatorTarget& target, const Scalar& /*value*/) const override {
    target.code.call<Helpers::take_back_sliding>(state_in(target));
  }

  Scalar result(const AccumulatorTarget& target, const plan::Aggregate& aggregate,
                ir::Int /*count*/) const override {
    Emitter& code = target.code;
    const ir::Int state = state_in(target);
    const ir::Int kind = code.constant(ir::to_word(aggregate.kind));
    const ir::Int is_null =
        lifetime_ == Lifetime::Growing ? code.call<Helpers::statistic>(state, kind, kContext)
        : lifetime_ == Lifetime::Sliding
            ? code.call<Helpers::template statistic_of_total<Sliding>>(state, kind, kContext)
            : code.call<Helpers::template statistic_of_total<Changing>>(state, kind, kContext);
    Scalar value = code.load_value(Type::Double, Emitter::in_context(offsetof(KernelContext, word_result)));
    value.null = NullFlag{is_null};
    return value;
  }

 protected:
  using Growing = Summary;
  using Sliding = SlidingSummary<Summary>;
  using Changing = ChangingSummary<Summary>;
  using Link = typename Sliding::Link;

  ir::Int state_in(const AccumulatorTarget& target) const {
    return target.code.pointer_to(target.state + state_);
  }
  Address moments_in(const AccumulatorTarget& target) const { return target.state + state_; }
  Address link_in(const AccumulatorTarget& target) const { return target.entry + link_; }
  bool slides() const { return lifetime_ == Lifetime::Sliding; }

 private:
  using Helpers = SummaryHelpers<Summary, kAxes...>;

  static ir::Float coordinate(const Scalar& value, std::size_t axis) {
    return value.members.empty() ? value.real : value.members[axis].real;
  }

  Lifetime lifetime_;
  std::size_t state_ = 0;
  std::size_t link_ = 0;
};

double squares_of(SlidingSummary<Moments<1>>* state) noexcept { return state->total().squares[0]; }

// A growing or sliding variance, whose usual row needs no call. The code must round exactly as Moments does.
class Variance final : public SummaryAccumulator<Moments<1>> {
 public:
  using SummaryAccumulator::SummaryAccumulator;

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
    code.cold_block(is_first, [&] { SummaryAccumulator::add(target, value, earlier); });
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
    code.cold_block(has_no_older, [&] { SummaryAccumulator::remove(target, value); });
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
    const Registers from_oldest{older, field(offsetof(Link, point)), field(offsetof(Link, from_here.mean)),
                                field(offsetof(Link, from_here.squares))};
    code.assign(squares, merged(code, from_oldest, newer).squares);
    code.cold_block(unusual, [&] { code.assign(squares, code.call<squares_of>(state_in(target))); });
    code.bind(done);
    return squares;
  }
};

}  // namespace

std::unique_ptr<Accumulator> make_summary(AggregateKind kind, Lifetime lifetime, AccumulatorSpace& space) {
  if (kind == AggregateKind::Product)
    return std::make_unique<SummaryAccumulator<ScaledProduct>>(lifetime, space);
  if (kind == AggregateKind::DecayedAverage)
    return std::make_unique<SummaryAccumulator<DecayedMean>>(lifetime, space);
  if (is_skewness_or_kurtosis(kind))
    return std::make_unique<SummaryAccumulator<HigherMoments>>(lifetime, space);
  if (is_bivariate(kind)) return std::make_unique<SummaryAccumulator<Moments<2>>>(lifetime, space);
  if (lifetime == Lifetime::Changing)
    return std::make_unique<SummaryAccumulator<Moments<1>>>(lifetime, space);
  return std::make_unique<Variance>(lifetime, space);
}

}  // namespace weir::lower
