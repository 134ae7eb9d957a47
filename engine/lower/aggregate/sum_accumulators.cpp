// The accumulators of sum and avg, and of the ema that needs no stored rows.
#include "functions/aggregate/sliding_sum.hpp"
#include "functions/helpers/decimals.hpp"
#include "functions/helpers/numbers.hpp"
#include "lower/aggregate/accumulator.hpp"
#include "lower/aggregate/ema_seed.hpp"
#include "lower/arithmetic.hpp"
#include "lower/decimals.hpp"

namespace weir::lower {
namespace {

// The sum is `low + wraps * 2^64`, so adding and removing cannot fail.
class IntegerSum final : public Accumulator {
 public:
  explicit IntegerSum(AccumulatorSpace& space)
      : low_(space.add_total("sum", Type::Long, std::int64_t{0})),
        wraps_(space.add_total("wraps", Type::Long, std::int64_t{0})) {}

  void add(const AccumulatorTarget& target, const Scalar& value, const Count& /*earlier*/) const override {
    change(target, value.word, Op::AddChecked, Op::Add);
  }

  void remove(const AccumulatorTarget& target, const Scalar& value) const override {
    change(target, value.word, Op::SubtractChecked, Op::Subtract);
  }

  Scalar result(const AccumulatorTarget& target, const plan::Aggregate& aggregate,
                ir::Int count) const override {
    Emitter& code = target.code;
    const ir::Int low = code.load(target.state + low_);
    const ir::Int wraps = code.load(target.state + wraps_);
    if (aggregate.kind == AggregateKind::Sum) {
      code.branch_if(wraps, failure_in(code, aggregate.where, aggregate.result.name() + " overflow"));
      return {aggregate.result, low};
    }
    const ir::Int high = code.binary(Op::Add, wraps, code.binary(Op::ShiftRightSigned, low, 63));
    if (aggregate.result != Type::Double) {
      return {aggregate.result, code.call<helpers::mean_as_integer>(low, high, count)};
    }
    const ir::Float sum = code.to_float(low);
    const auto mean = code.copy<ir::Float>(code.binary(Op::FloatDivide, sum, code.to_float(count)));
    const ir::Label wrapped = code.label();
    code.branch_if(wraps, wrapped);
    code.cold_block(wrapped,
                    [&] { code.assign(mean, code.call<helpers::mean_as_double>(low, high, count)); });
    return Scalar::of(mean);
  }

  /// The address of the sum, which is laid out as a SplitSum.
  Address in(const AccumulatorTarget& target) const { return target.state + low_; }

 private:
  void change(const AccumulatorTarget& target, ir::Int value, Op checked, Op wrapping) const {
    Emitter& code = target.code;
    const ir::Label wrapped = code.label();
    code.store(target.state + low_, code.checked(checked, code.load(target.state + low_), value, wrapped));
    code.cold_block(wrapped, [&] {
      const ir::Int sign = code.binary(Op::Or, code.binary(Op::ShiftRightSigned, value, 63), 1);
      code.store(target.state + low_, code.binary(wrapping, code.load(target.state + low_), value));
      code.store(target.state + wraps_, code.binary(wrapping, code.load(target.state + wraps_), sign));
    });
  }

  std::size_t low_;
  std::size_t wraps_;
};

// A wide decimal is split into its low word, taken as signed, plus a rest times 2^64. The two parts are
// summed separately.
class DecimalSum final : public Accumulator {
 public:
  DecimalSum(const Type& type, AccumulatorSpace& space) : scale_(type.scale()), lows_(space) {
    if (type.is_wide_decimal()) rests_.emplace(space);
  }

  void add(const AccumulatorTarget& target, const Scalar& value, const Count& earlier) const override {
    lows_.add(target, value, earlier);
    if (rests_) rests_->add(target, rest_of(target.code, value), earlier);
  }

  void remove(const AccumulatorTarget& target, const Scalar& value) const override {
    lows_.remove(target, value);
    if (rests_) rests_->remove(target, rest_of(target.code, value));
  }

  Scalar result(const AccumulatorTarget& target, const plan::Aggregate& aggregate,
                ir::Int count) const override {
    Emitter& code = target.code;
    if (aggregate.kind == AggregateKind::Average) {
      const ir::Int rests = rests_ ? code.pointer_to(rests_->in(target)) : code.constant(0);
      return Scalar::of(code.call<helpers::mean_of_decimals>(code.pointer_to(lows_.in(target)), rests, count,
                                                             code.constant(scale_)));
    }
    Scalar sum{aggregate.result, code.load(lows_.in(target))};
    const ir::Int wraps = code.load(lows_.in(target) + offsetof(helpers::SplitSum, wraps));
    sum.high = code.binary(Op::Add, wraps, code.binary(Op::ShiftRightSigned, sum.word, 63));
    if (!rests_) return sum;
    const ir::Label overflow = failure_in(code, aggregate.where, aggregate.result.name() + " overflow");
    code.branch_if(code.load(rests_->in(target) + offsetof(helpers::SplitSum, wraps)), overflow);
    sum.high = code.checked(Op::AddChecked, sum.high, code.load(rests_->in(target)), overflow);
    check_digits(code, sum, kMaxDecimalDigits, overflow);
    return sum;
  }

 private:
  static Scalar rest_of(Emitter& code, const Scalar& value) {
    return {Type::Long,
            code.binary(Op::Subtract, value.high, code.binary(Op::ShiftRightSigned, value.word, 63))};
  }

  int scale_;
  IntegerSum lows_;
  std::optional<IntegerSum> rests_;
};

// Compensated summation: adds the value to `high`, and the rounding error of that addition to `low`.
void add_compensated(Emitter& code, Address high, Address low, ir::Float value) {
  const auto before = code.load<ir::Float>(high);
  const ir::Float after = code.binary(Op::FloatAdd, before, value);
  const ir::Float taken = code.binary(Op::FloatSubtract, after, before);
  const ir::Float kept = code.binary(Op::FloatSubtract, after, taken);
  const ir::Float lost_of_sum = code.binary(Op::FloatSubtract, before, kept);
  const ir::Float lost = code.binary(Op::FloatAdd, lost_of_sum, code.binary(Op::FloatSubtract, value, taken));
  code.store(high, after);
  code.store(low, code.binary(Op::FloatAdd, code.load<ir::Float>(low), lost));
}

Scalar sum_or_mean(Emitter& code, const plan::Aggregate& aggregate, ir::Float sum, ir::Int count) {
  if (aggregate.kind == AggregateKind::Sum) return Scalar::of(sum);
  return Scalar::of(code.binary(Op::FloatDivide, sum, code.to_float(count)));
}

class GrowingDoubleSum final : public Accumulator {
 public:
  explicit GrowingDoubleSum(AccumulatorSpace& space)
      : high_(space.add_total("high", Type::Double, 0.0)), low_(space.add_total("low", Type::Double, 0.0)) {}

  void add(const AccumulatorTarget& target, const Scalar& value, const Count& /*earlier*/) const override {
    add_compensated(target.code, target.state + high_, target.state + low_, value.real);
  }

  Scalar result(const AccumulatorTarget& target, const plan::Aggregate& aggregate,
                ir::Int count) const override {
    Emitter& code = target.code;
    const auto sum = code.copy<ir::Float>(code.load<ir::Float>(target.state + high_));
    const auto low = code.load<ir::Float>(target.state + low_);
    const ir::Label done = code.label();
    code.branch_if(low, Condition::NotEqual, low, done);  // an infinity spoils the compensation
    code.assign(sum, code.binary(Op::FloatAdd, sum, low));
    code.bind(done);
    return sum_or_mean(code, aggregate, sum, count);
  }

 private:
  std::size_t high_;
  std::size_t low_;
};

class SlidingDoubleSum final : public Accumulator {
 public:
  SlidingDoubleSum(const Column& argument, AccumulatorSpace& space)
      : sum_(space.add_total("high", Type::Double, 0.0)) {
    // The other members of a SlidingSum, in their order.
    for (const char* name : {"low", "magnitude", "budget"}) space.add_total(name, Type::Double, 0.0);
    space.add_total("unusual", Type::Long, std::int64_t{0});
    for (const char* name : {"nans", "positive_infinities", "negative_infinities", "huge"}) {
      space.add_total(name, Type::Int, std::int64_t{0});
    }
    static_assert(sizeof(SlidingSum) == 5 * sizeof(double) + 4 * sizeof(std::int32_t));
    space.sums_to_rebuild.push_back({sum_, argument.place});
  }

  void add(const AccumulatorTarget& target, const Scalar& value, const Count& /*earlier*/) const override {
    change(target.code, target.state + sum_, value.real, 1);
  }

  void remove(const AccumulatorTarget& target, const Scalar& value) const override {
    change(target.code, target.state + sum_, value.real, -1);
  }

  Scalar result(const AccumulatorTarget& target, const plan::Aggregate& aggregate,
                ir::Int count) const override {
    Emitter& code = target.code;
    const Address sum = target.state + sum_;
    const auto high = code.load<ir::Float>(sum + offsetof(SlidingSum, high));
    const auto low = code.load<ir::Float>(sum + offsetof(SlidingSum, low));
    const auto total = code.copy<ir::Float>(code.binary(Op::FloatAdd, high, low));
    const ir::Label unusual = code.label();
    code.branch_if(code.load(sum + offsetof(SlidingSum, unusual)), unusual);
    code.cold_block(unusual, [&] { code.assign(total, code.call<SlidingSum::total>(code.pointer_to(sum))); });
    return sum_or_mean(code, aggregate, total, count);
  }

 private:
  static void change(Emitter& code, Address sum, ir::Float value, std::int64_t step) {
    const ir::Label unusual = code.label();
    const ir::Float size = code.absolute(value);
    code.branch_if(code.load(sum + offsetof(SlidingSum, unusual)), unusual);
    code.branch_unless(size, Condition::Less, code.float_constant(SlidingSum::kHuge), unusual);
    add_compensated(code, sum + offsetof(SlidingSum, high), sum + offsetof(SlidingSum, low),
                    step > 0 ? value : code.negated(value));
    const Address magnitude = sum + offsetof(SlidingSum, magnitude);
    const Address budget = sum + offsetof(SlidingSum, budget);
    const ir::Float changed =
        code.binary(step > 0 ? Op::FloatAdd : Op::FloatSubtract, code.load<ir::Float>(magnitude), size);
    code.store(magnitude, changed);
    const ir::Float spent = code.absolute(changed);
    code.store(budget, code.binary(Op::FloatAdd, code.load<ir::Float>(budget), spent));
    code.cold_block(unusual,
                    [&] { code.call<SlidingSum::change>(code.pointer_to(sum), value, code.constant(step)); });
  }

  std::size_t sum_;
};

class Ema : public Accumulator {
 public:
  explicit Ema(AccumulatorSpace& space) : ema_(space.add_total("ema", Type::Double, 0.0)) {}

  void add(const AccumulatorTarget& target, const Scalar& value, const Count& earlier) const override {
    Emitter& code = target.code;
    const ir::Float x = value.members[0].real;
    const ir::Float alpha = value.members[1].real;
    const auto before = code.load<ir::Float>(target.state + ema_);
    // The usual case of next_ema, inline.
    const ir::Label unusual = code.label();
    code.branch_unless(earlier(), unusual);
    code.branch_unless(alpha, Condition::Less, code.float_constant(1), unusual);
    code.branch_unless(alpha, Condition::Greater, code.float_constant(0), unusual);
    code.branch_if(x, Condition::Equal, before, unusual);
    const ir::Float kept =
        code.binary(Op::FloatMultiply, code.binary(Op::FloatSubtract, code.float_constant(1), alpha), before);
    const auto after =
        code.copy<ir::Float>(code.binary(Op::FloatAdd, code.binary(Op::FloatMultiply, alpha, x), kept));
    code.cold_block(unusual,
                    [&] { code.assign(after, code.call<helpers::next_ema>(before, earlier(), x, alpha)); });
    const auto ema = code.copy<ir::Float>(after);
    code.store(target.state + ema_, ema);
  }

  Scalar result(const AccumulatorTarget& target, const plan::Aggregate& /*aggregate*/,
                ir::Int /*count*/) const override {
    return target.code.load_value(Type::Double, target.state + ema_);
  }

 protected:
  Address in(const AccumulatorTarget& target) const { return target.state + ema_; }

 private:
  std::size_t ema_;
};

// Its argument is the tuple (x, alpha, n, skip).
class SeededEma final : public Ema {
 public:
  using Ema::Ema;

  void add(const AccumulatorTarget& target, const Scalar& value, const Count& earlier) const override {
    Emitter& code = target.code;
    const std::vector<Scalar>& members = value.members;
    const ir::Int position = code.binary(Op::Subtract, earlier(), members[3].word);
    code.store(in(target), code.call<next_seeded_ema>(code.load<ir::Float>(in(target)), position,
                                                      members[0].real, members[1].real, members[2].word));
  }
};

}  // namespace

std::unique_ptr<Accumulator> make_ema(const Column& argument, AccumulatorSpace& space) {
  if (argument.members.size() == 2) return std::make_unique<Ema>(space);
  return std::make_unique<SeededEma>(space);
}

std::unique_ptr<Accumulator> make_sum(const Column& argument, Lifetime lifetime, AccumulatorSpace& space) {
  if (argument.type == Type::Decimal) return std::make_unique<DecimalSum>(argument.type, space);
  if (argument.type != Type::Double) return std::make_unique<IntegerSum>(space);
  if (lifetime == Lifetime::Growing) return std::make_unique<GrowingDoubleSum>(space);
  return std::make_unique<SlidingDoubleSum>(argument, space);
}

}  // namespace weir::lower
