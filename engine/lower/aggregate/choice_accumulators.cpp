// The accumulators of aggregates whose result is one of their values: min, max, first and last.
#include "functions/aggregate/sliding_extreme.hpp"
#include "functions/helpers/strings.hpp"
#include "lower/aggregate/accumulator.hpp"
#include "lower/comparison.hpp"
#include "lower/lists.hpp"

namespace weir::lower {
namespace {

Value zero_of(const Type& type) {
  if (type == Type::Double) return 0.0;
  if (type == Type::Decimal) return DecimalValue{};
  return type.is_bytes() ? Value(std::string()) : Value(std::int64_t{0});
}

// The value must not be NULL.
void keep_in_state(Emitter& code, Address kept, const Scalar& value) {
  if (!value.type.is_bytes()) return code.store_value(kept, value);
  code.call<helpers::replace_kept_text>(kContext, code.pointer_to(kept), value.word, value.size);
}

// min or max, where no row is removed.
class GrowingExtreme final : public Accumulator {
 public:
  GrowingExtreme(const Type& type, bool is_max, AccumulatorSpace& space)
      : type_(type), is_max_(is_max), best_(space.add_total(is_max ? "max" : "min", type, worst())) {}

  void add(const AccumulatorTarget& target, const Scalar& value, const Count& earlier) const override {
    Emitter& code = target.code;
    const Address kept = target.state + best_;
    const Scalar best = code.load_value(type_, kept);
    const Condition better = is_max_ ? Condition::Greater : Condition::Less;
    // A branch on which number is better would be unpredictable, so a select is used.
    if (is_one_word(type_)) {
      return code.store_value(kept,
                              {type_, code.select(value.word, better, best.word, value.word, best.word)});
    }
    const ir::Label take = code.label();
    if (type_ == Type::Double) {
      code.store(kept, code.binary(is_max_ ? Op::FloatMax : Op::FloatMin, value.real, best.real));
      code.branch_if(value.real, Condition::NotEqual, value.real, take);
      return code.cold_block(take, [&] { code.store(kept, value.real); });
    }
    const ir::Label done = code.label();
    code.branch_unless(earlier(), take);
    branch_unless_met(code, value, better, best, done);
    code.bind(take);
    keep_in_state(code, kept, value);
    code.bind(done);
  }

  Scalar result(const AccumulatorTarget& target, const plan::Aggregate& /*aggregate*/,
                ir::Int /*count*/) const override {
    return target.code.load_value(type_, target.state + best_);
  }

 private:
  template <class T>
  Value worst_integer() const {
    return std::int64_t{is_max_ ? std::numeric_limits<T>::min() : std::numeric_limits<T>::max()};
  }

  Value worst() const {
    switch (type_.kind()) {
      case Type::Bool: return worst_integer<bool>();
      case Type::Int: return worst_integer<std::int32_t>();
      case Type::Double: return std::numeric_limits<double>::infinity() * (is_max_ ? -1 : 1);
      case Type::Decimal: return DecimalValue{kPowersOfTen[type_.precision()] * (is_max_ ? -1 : 1)};
      default: return type_.is_bytes() ? zero_of(type_) : worst_integer<std::int64_t>();
    }
  }

  Type type_;
  bool is_max_;
  std::size_t best_;
};

// The base of accumulators that keep a SlidingExtreme: a list of the frame's entries that may yet become its
// best. Each candidate stores a value of `held_size` bytes.
class Candidates : public Accumulator {
 public:
  using Candidate = SlidingExtreme::Candidate;

  void remove(const AccumulatorTarget& target, const Scalar& /*value*/) const override {
    Emitter& code = target.code;
    const Address oldest = target.state + list_ + offsetof(SlidingExtreme, oldest);
    const ir::Int leaving = candidate_in(target);
    const ir::Int newest = code.load(target.state + list_ + offsetof(SlidingExtreme, newest));
    const ir::Int newer = code.load(target.entry + candidate_ + offsetof(Candidate, newer));
    const ir::Int successor = code.select(leaving, Condition::Equal, newest, code.constant(0), newer);
    const ir::Int current = code.load(oldest);
    code.store(oldest, code.select(leaving, Condition::Equal, current, successor, current));
  }

  bool follows_frame_order() const override { return true; }
  void take_back(const AccumulatorTarget& target, const Scalar& /*value*/) const override {
    target.code.call<SlidingExtreme::take_back>(list_in(target), candidate_in(target));
  }

 protected:
  Candidates(std::size_t held_size, AccumulatorSpace& space)
      : list_(space.add_to_state(sizeof(SlidingExtreme))),
        candidate_(space.add_to_entry(sizeof(Candidate) + held_size)) {}

  ir::Int list_in(const AccumulatorTarget& target) const {
    return target.code.pointer_to(target.state + list_);
  }
  ir::Int candidate_in(const AccumulatorTarget& target) const {
    return target.code.pointer_to(target.entry + candidate_);
  }
  Address held_in(const AccumulatorTarget& target) const {
    return target.entry + candidate_ + sizeof(Candidate);
  }
  Address best_in(const AccumulatorTarget& target) const {
    return Address{target.code.load(target.state + list_ + offsetof(SlidingExtreme, oldest))} +
           sizeof(Candidate);
  }

 private:
  std::size_t list_;
  std::size_t candidate_;
};

// first or last with an ORDER BY, in a sliding frame. A candidate's value is a pointer to its own entry.
class SlidingBest final : public Candidates {
 public:
  SlidingBest(const plan::Aggregate& aggregate, const Column& argument, AccumulatorSpace& space)
      : Candidates(sizeof(std::byte*), space),
        argument_(argument),
        keys_(sort_keys(aggregate, argument)),
        is_last_(aggregate.kind == AggregateKind::Last) {}

  void add(const AccumulatorTarget& target, const Scalar& /*value*/,
           const Count& /*earlier*/) const override {
    Emitter& code = target.code;
    code.store(held_in(target), code.pointer_to(target.entry));
    const ir::Int list = list_in(target);
    const ir::Int keys = code.constant(ir::to_word(&keys_));
    is_last_ ? code.call<SlidingExtreme::add_row<TieWinner::Newer>>(list, candidate_in(target), keys)
             : code.call<SlidingExtreme::add_row<TieWinner::Older>>(list, candidate_in(target), keys);
  }

  Scalar result(const AccumulatorTarget& target, const plan::Aggregate& /*aggregate*/,
                ir::Int /*count*/) const override {
    return target.code.load_column({target.code.load(best_in(target))}, argument_, Nullability::NotNull);
  }

 private:
  Column argument_;
  SortKeys keys_;
  bool is_last_;
};

Type held_type(const Type& type) { return is_one_word(type) ? Type::Long : type; }

// min or max in a sliding frame.
class SlidingExtremeList final : public Candidates {
 public:
  SlidingExtremeList(const Type& type, bool is_max, AccumulatorSpace& space)
      : Candidates(held_type(type).width(), space), type_(type), held_as_(held_type(type)), is_max_(is_max) {}

  void add(const AccumulatorTarget& target, const Scalar& value, const Count& /*earlier*/) const override {
    Scalar held = value;
    held.type = held_as_;
    target.code.store_value(held_in(target), held);
    if (held_as_ == Type::Double) return link<double>(target);
    if (held_as_ == Type::List) return link_list(target);
    if (held_as_ == Type::Decimal) return link<Int128>(target);
    return held_as_.is_bytes() ? link<Text>(target) : link<std::int64_t>(target);
  }

  Scalar result(const AccumulatorTarget& target, const plan::Aggregate& /*aggregate*/,
                ir::Int /*count*/) const override {
    Scalar best = target.code.load_value(held_as_, best_in(target));
    best.type = type_;
    return best;
  }

 private:
  template <class T>
  void link(const AccumulatorTarget& target) const {
    const ir::Int list = list_in(target);
    const ir::Int candidate = candidate_in(target);
    if (is_max_) {
      target.code.call<SlidingExtreme::add<T, Extremum::Max>>(list, candidate);
    } else {
      target.code.call<SlidingExtreme::add<T, Extremum::Min>>(list, candidate);
    }
  }

  void link_list(const AccumulatorTarget& target) const {
    const ir::Int list = list_in(target);
    const ir::Int candidate = candidate_in(target);
    const ir::Int layout = element_layout(target.code, type_);
    if (is_max_) {
      target.code.call<SlidingExtreme::add_list<Extremum::Max>>(list, candidate, layout);
    } else {
      target.code.call<SlidingExtreme::add_list<Extremum::Min>>(list, candidate, layout);
    }
  }

  Type type_;
  Type held_as_;
  bool is_max_;
};

// first or last with no ORDER BY, where no row is removed.
class GrowingFirstOrLast final : public Accumulator {
 public:
  GrowingFirstOrLast(const Type& type, bool is_first, AccumulatorSpace& space)
      : type_(type),
        is_first_(is_first),
        time_(space.add_own_time()),
        value_(space.add_total(is_first ? "first" : "last", type, zero_of(type))),
        is_null_(space.add_total("is_null", Type::Bool, std::int64_t{1})) {}

  bool takes_nulls() const override { return true; }

  void add(const AccumulatorTarget& target, const Scalar& value, const Count& earlier) const override {
    Emitter& code = target.code;
    const ir::Label done = code.label();
    const auto [time, may_be_late] = target.own_time;
    if (may_be_late) {
      const ir::Label take = code.label();
      code.branch_unless(earlier(), take);
      code.branch_if(time, is_first_ ? Condition::GreaterEqual : Condition::Less,
                     code.load(target.state + *time_), done);
      code.bind(take);
    } else if (is_first_) {
      code.branch_if(earlier(), done);
    }
    if (time_) code.store(target.state + *time_, time);
    code.store(target.state + is_null_, code.is_null(value.null), ir::Width::U8);
    code.branch_if_null(value.null, done);
    keep_in_state(code, target.state + value_, value);
    code.bind(done);
  }

  Scalar result(const AccumulatorTarget& target, const plan::Aggregate& /*aggregate*/,
                ir::Int /*count*/) const override {
    Scalar value = target.code.load_value(type_, target.state + value_);
    value.null = NullFlag{target.code.load(target.state + is_null_, ir::Width::U8)};
    return value;
  }

 private:
  Type type_;
  bool is_first_;
  std::optional<std::size_t> time_;
  std::size_t value_;
  std::size_t is_null_;
};

// first or last with no ORDER BY, in a sliding frame. It needs no state, as the frame already stores its
// rows.
class SlidingFirstOrLast final : public Accumulator {
 public:
  SlidingFirstOrLast(Column argument, bool is_first) : argument_(std::move(argument)), is_first_(is_first) {}

  bool takes_nulls() const override { return true; }
  void add(const AccumulatorTarget& /*target*/, const Scalar& /*value*/,
           const Count& /*earlier*/) const override {}

  Scalar result(const AccumulatorTarget& target, const plan::Aggregate& /*aggregate*/,
                ir::Int /*count*/) const override {
    const Address entry =
        is_first_ ? Address{target.code.load(target.state + offsetof(FrameChain, oldest))} : target.entry;
    return target.code.load_column(entry, argument_, nullable_if(!argument_.not_null));
  }

 private:
  Column argument_;
  bool is_first_;
};

}  // namespace

std::unique_ptr<Accumulator> make_choice(const plan::Aggregate& aggregate, const Column& argument,
                                         Lifetime lifetime, AccumulatorSpace& space) {
  if (lifetime == Lifetime::Changing) return make_heap_choice(aggregate, argument, space);
  const AggregateKind kind = aggregate.kind;
  const bool grows = lifetime == Lifetime::Growing;
  if (!aggregate.order.empty())
    return grows ? make_growing_best(aggregate, argument, space)
                 : std::make_unique<SlidingBest>(aggregate, argument, space);
  if (kind == AggregateKind::Min || kind == AggregateKind::Max) {
    const bool is_max = kind == AggregateKind::Max;
    if (grows) return std::make_unique<GrowingExtreme>(argument.type, is_max, space);
    return std::make_unique<SlidingExtremeList>(argument.type, is_max, space);
  }
  if (grows) return std::make_unique<GrowingFirstOrLast>(argument.type, kind == AggregateKind::First, space);
  return std::make_unique<SlidingFirstOrLast>(argument, kind == AggregateKind::First);
}

}  // namespace weir::lower
