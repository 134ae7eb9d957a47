// In a pattern with no choice, the attempt that has n rows began n rows ago. So a key's attempts are the bits
// of one word, and every navigation is a distance that is known beforehand.
#include "operators/pattern/fixed_pattern.hpp"

#include "operators/pattern/nfa.hpp"
#include "operators/pattern/predicate_mask.hpp"
#include "store/key_table.hpp"

namespace weir {
namespace {

using plan::Expr;
using Kind = plan::Expression::Kind;
using Of = plan::PatternRead::Of;
using Skip = ast::MatchRecognize::Skip;

constexpr std::size_t kMaxFixedRows = 62;

/// The pattern's expressions, rewritten to read rows at fixed offsets: RightInput i is held value `i % held`
/// of the row `i / held` back, where `held` is the number of held values.
class FixedOffsetExpressions {
 public:
  explicit FixedOffsetExpressions(const plan::Node& node) : pattern_(*node.as<plan::RowPattern>()) {
    const std::size_t length = pattern_.program.size() - 1;
    for (std::size_t depth = 0; depth < length; ++depth) {
      const Expr& condition = pattern_.conditions[pattern_.program[depth].variable];
      conditions.push_back(condition ? at(depth, condition, pattern_.definitions) : nullptr);
    }
    for (const Expr& output : node.outputs) outputs.push_back(at(length - 1, output, pattern_.measures));
  }

  /// The condition of each step, or null.
  std::vector<Expr> conditions;
  /// In the outputs, a Result is the match's number.
  std::vector<Expr> outputs;
  std::size_t rows_back = 0;

 private:
  Expr at(std::size_t depth, const Expr& value, const plan::PatternScope& scope) {
    return plan::rewritten(value, [&](const Expr& part) -> Expr {
      if (part->kind != Kind::Result) return nullptr;
      const auto [of, source, index] = scope.reads[part->index];
      if (of == Of::MatchNumber) return part;
      const std::optional<std::int64_t> row = row_of(scope.navigations[source], depth);
      if (!row || (of == Of::Classifier && *row < 0)) return plan::literal(part->where, part->type, {});
      if (of == Of::Classifier)
        return plan::literal(part->where, part->type, pattern_.variables[pattern_.program[*row].variable]);
      const std::size_t back = depth - *row;
      rows_back = std::max(rows_back, back);
      return plan::supplied(part->where, Kind::RightInput, back * pattern_.held.size() + index,
                            {"", part->type});
    });
  }

  std::optional<std::int64_t> row_of(const plan::Navigation& navigation, std::size_t depth) const {
    std::int64_t passed = 0;
    for (std::size_t i = 0; i <= depth; ++i) {
      const std::size_t row = navigation.is_from_first ? i : depth - i;
      if (navigation.variables[pattern_.program[row].variable] && passed++ == navigation.logical)
        return static_cast<std::int64_t>(row) + navigation.physical;
    }
    return std::nullopt;
  }

  const plan::RowPattern& pattern_;
};

// A key's payload is a Head, and then its latest rows, newest first.
class FixedPattern final : public Operator, public FastPath {
 public:
  FixedPattern(const OperatorSetup& setup, FixedOffsetExpressions fixed)
      : Operator(setup),
        pattern_(*node().as<plan::RowPattern>()),
        fixed_(std::move(fixed)),
        held_(held_layout(pattern_, input(), 0)),
        key_layout_(pattern_.keys),
        table_(key_layout_, blank_.size(), context().pool),
        limit_(node(), setup.execution_context.max_partial_matches) {
    for (std::size_t back = 1; back <= rows_back_; ++back)
      held_.write_defaults(blank_.data() + offset_of(back));
    fast_path_ = compile_fast_path(*this);
    lower::Emitter step;
    step.store(step.fixed(&attempts_), emit_attempts(step, {step.row(0)}));
    step_ = compile(step);
    lower::Emitter code;
    lower::Expressions(code, supplier(code, {code.row(0)}))
        .write_row(fixed_.outputs, outlet().layout(), code.fixed(output()));
    output_ = compile(code);
  }

  void receive(const std::byte* row) override { run_fast_path(*this, fast_path_, row); }

  // The fast path finishes a row whose key has open attempts both before and after it, and that completes no
  // match.
  void emit_fast_path(lower::Emitter& code) override {
    lower::Expressions values(code, lower::input_columns(code, input()));
    const auto key = key_layout_.emit_encoding(values, pattern_.keys, lower::KeyLayout::Use::Group,
                                               code.fixed(key_.data()));
    values.write_row(pattern_.held, held_, code.fixed(arrived_.data()));
    const ir::Int record = table_.emit_find(code, key, code.exit(kSlowPath));
    const ir::Address payload = ir::Address{record} + table_.payload_offset();
    const ir::Int attempts = emit_attempts(code, payload);
    if (const ir::Label stepped = code.label(); held_.strings().empty()) {
      code.branch_if(attempts, ir::Condition::SharesBits, code.constant(complete_), stepped);
      code.branch_unless(attempts, stepped);
      code.branch_unless(code.load(payload), stepped);
      code.store(payload, attempts);
      for (std::size_t back = rows_back_; back > 0; --back)
        code.copy_words(payload + offset_of(back),
                        back > 1 ? payload + offset_of(back - 1) : code.fixed(arrived_.data()), held_.size());
      code.emit_return(code.constant(ir::to_word(lower::Status::Skipped)));
      code.bind(stepped);
    }
    code.store(code.fixed(&attempts_), attempts);
    code.store(code.fixed(static_cast<const void*>(&found_)), record);
    code.emit_return(code.constant(ir::to_word(kStepped)));
  }

  void run_slow_path(lower::Status status, const lower::Kernel& /*kernel*/, const std::byte* row) override {
    if (status != kStepped) {
      Slot slot = table_.find(key_.data());
      const std::byte* before = slot != KeyTable::kAbsent ? table_.payload(slot) : blank_.data();
      step_.run(context(), &before);
      if (slot == KeyTable::kAbsent && attempts_ == 0 && !remembers_keys_) return;
      if (slot == KeyTable::kAbsent) slot = add_key(key_.data());
      found_ = table_.payload(slot) - table_.payload_offset();
    }
    std::byte* const payload = found_ + table_.payload_offset();
    if ((attempts_ & complete_) != 0) publish_match(payload, row);
    set_attempts(payload, attempts_);
    if (attempts_ == 0 && !remembers_keys_) return forget(table_.slot_of(found_));
    shift_in(payload);
  }

  std::vector<Expr> expressions() const override {
    return concatenated(concatenated(pattern_.keys, pattern_.held), fixed_.conditions);
  }
  Operator& owner() override { return *this; }

  void save(const StateWriter& state) const override {
    lower::KeyCodec keys(key_layout_, context());
    StateRows heads = state.add(
        "attempts", concatenated(key_layout_.schema(), {{"lengths", Type::Long}, {"matches", Type::Long}}));
    table_.for_each([&](Slot slot) {
      const Head& head = *reinterpret_cast<const Head*>(table_.payload(slot));
      heads.add(RowPart(keys, table_.key(slot)), head.attempts, head.matches);
    });
    StateRows rows = state.add("latest", held_.schema());
    table_.for_each([&](Slot slot) {
      for (std::size_t back = 1; back <= rows_back_; ++back)
        rows.add(RowPart(held_, table_.payload(slot) + offset_of(back)));
    });
  }

  void restore(const StateReader& state) override {
    lower::KeyCodec keys(key_layout_, context());
    auto row = state.rows("latest").begin();
    for (const StateRow& saved : state.rows("attempts")) {
      std::byte* const payload = table_.payload(add_key(keys.encode(saved)));
      set_attempts(payload, integer_at(saved, saved.size() - 2));
      head_of(payload).matches = integer_at(saved, saved.size() - 1);
      for (std::size_t back = 1; back <= rows_back_; ++back, ++row)
        keep_values(held_, *row, payload + offset_of(back), context().pool);
    }
  }

 private:
  struct Head {
    /// Bit n is set if the latest n rows are a partial match.
    std::int64_t attempts;
    std::int64_t matches;
  };

  /// The fast path's status when it has found the key, and has set `found_` and `attempts_`.
  static constexpr lower::Status kStepped{-3};

  static Head& head_of(std::byte* payload) { return *reinterpret_cast<Head*>(payload); }
  std::size_t offset_of(std::size_t back) const { return sizeof(Head) + (back - 1) * held_.size(); }

  lower::Supplier supplier(lower::Emitter& code, ir::Address payload) const {
    return [this, &code, payload](const plan::Expression& part) {
      if (part.kind == Kind::Key) return key_layout_.emit_column(code, part.index, code.fixed(key_.data()));
      if (part.kind == Kind::Result) return code.load_value(Type::Long, payload + offsetof(Head, matches));
      const std::size_t back = part.index / pattern_.held.size();
      return code.load_column(back == 0 ? code.fixed(arrived_.data()) : payload + offset_of(back),
                              held_[part.index % pattern_.held.size()], Nullability::MaybeNull);
    };
  }

  ir::Int emit_attempts(lower::Emitter& code, ir::Address payload) const {
    using ir::Op;
    lower::Expressions values(code, supplier(code, payload));
    const ir::Int met = emit_mask(values, fixed_.conditions);
    const ir::Int before = code.binary(Op::Or, code.load(payload), 1);
    return code.binary(Op::ShiftLeft, code.binary(Op::And, before, met), 1);
  }

  Slot add_key(const KeyWord* key) {
    const Slot slot = table_.insert(key);
    std::ranges::copy(blank_, table_.payload(slot));
    return slot;
  }

  // All of a key's attempts count as one partial match towards the limit.
  void set_attempts(std::byte* payload, std::int64_t attempts) {
    const bool had_some = std::exchange(head_of(payload).attempts, attempts) != 0;
    limit_.add(static_cast<std::int64_t>(attempts != 0) - static_cast<std::int64_t>(had_some));
  }

  void publish_match(std::byte* payload, const std::byte* row) {
    attempts_ = pattern_.skip == Skip::PastLastRow ? 0 : attempts_ ^ complete_;
    ++head_of(payload).matches;
    publish_or_drop(output_.run(context(), &payload), output_, row);
  }

  void shift_in(std::byte* payload) {
    if (rows_back_ == 0) return;
    release_strings(held_, payload + offset_of(rows_back_), context().pool);
    for (std::size_t back = rows_back_; back > 1; --back)
      copy_words(payload + offset_of(back), payload + offset_of(back - 1), held_.size());
    copy_words(payload + offset_of(1), arrived_.data(), held_.size());
    keep_strings(held_, payload + offset_of(1), context().pool);
  }

  void forget(Slot slot) {
    for (std::size_t back = 1; back <= rows_back_; ++back)
      release_strings(held_, table_.payload(slot) + offset_of(back), context().pool);
    table_.erase(slot);
  }

  const plan::RowPattern& pattern_;
  bool remembers_keys_ = pattern_.remembers_keys();
  std::int64_t complete_ = std::int64_t{1} << (pattern_.program.size() - 1);
  /// The kernels borrow the literals of these expressions.
  FixedOffsetExpressions fixed_;
  RowLayout held_;
  std::size_t rows_back_ = fixed_.rows_back;
  std::vector<std::byte> blank_ = std::vector<std::byte>(offset_of(rows_back_ + 1));
  lower::KeyLayout key_layout_;
  KeyTable table_;
  std::vector<KeyWord> key_ = std::vector<KeyWord>(key_layout_.words());
  std::vector<std::byte> arrived_ = std::vector<std::byte>(held_.size());
  /// The key's attempts after the newest row.
  std::int64_t attempts_ = 0;
  std::byte* found_ = nullptr;
  PartialMatchLimit limit_;
  lower::Kernel fast_path_;
  lower::Kernel step_;
  lower::Kernel output_;
};

bool has_fixed_shape(const plan::Node& node) {
  const auto& pattern = *node.as<plan::RowPattern>();
  const std::size_t length = pattern.program.size() - 1;
  const auto takes_row = [](const plan::PatternStep& step) {
    return step.kind == plan::PatternStep::Kind::Row;
  };
  const auto reads_single_rows = [](const plan::PatternScope& scope) {
    return scope.totals.empty() && !scope.looks_ahead();
  };
  return length > 0 && length <= kMaxFixedRows &&
         std::ranges::all_of(std::span(pattern.program).first(length), takes_row) &&
         pattern.output == ast::MatchRecognize::Output::OneRow &&
         (pattern.skip == Skip::PastLastRow || pattern.skip == Skip::ToNextRow) && !pattern.within &&
         !node.expiry && reads_single_rows(pattern.definitions) && reads_single_rows(pattern.measures) &&
         !pattern.definitions.reads_any(Of::MatchNumber);
}

bool can_fail(const std::vector<Expr>& conditions) {
  lower::Emitter code;
  lower::Expressions values(code, [&](const plan::Expression& part) { return code.variable(part.type); });
  for (const Expr& condition : conditions) values.filter(condition);
  return code.can_fail();
}

}  // namespace

std::unique_ptr<Operator> make_fixed_pattern(const OperatorSetup& setup) {
  if (!has_fixed_shape(setup.node)) return nullptr;
  FixedOffsetExpressions fixed(setup.node);
  if (fixed.rows_back > kMaxFixedRows || can_fail(fixed.conditions)) return nullptr;
  return std::make_unique<FixedPattern>(setup, std::move(fixed));
}

}  // namespace weir
