// In a pattern with no choice, the attempt that has n rows began n rows ago. So a key's attempts are the bits
// of one word, and every navigation is a distance that is known beforehand.
#include "operators/pattern/fixed_pattern.hpp"

#include "operators/keyed/keyed_state.hpp"
#include "operators/pattern/nfa.hpp"
#include "operators/pattern/predicate_mask.hpp"
#include "operators/pipeline/pipeline.hpp"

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

// A key's state is a Head, and then its latest rows, newest first. The oldest of them is needed only while
// the newest is being matched, and is not saved.
class FixedPattern final : public InlineOperator {
 public:
  FixedPattern(const OperatorSetup& setup, FixedOffsetExpressions fixed)
      : InlineOperator(setup),
        pattern_(*node().as<plan::RowPattern>()),
        fixed_(std::move(fixed)),
        held_(held_layout(pattern_, input(), 0)),
        states_(*setup.keys.front(), pattern_.keys, blank_state(), context(),
                {.release = [this](std::byte* state) { release(state); }}),
        limit_(node(), setup.execution_context.max_partial_matches, context().pool) {}

  void emit_row(PipelineBuilder& pipeline, std::size_t /*port*/) override {
    using ir::Op;
    lower::Emitter& code = pipeline.code();
    lower::Expressions columns(code, pipeline.columns());
    const RowKeyValues key = pipeline.key(columns, pattern_.keys);
    std::vector<lower::Scalar> newest;
    for (const Expr& value : pattern_.held) newest.push_back(code.settled(columns.value_of(value)));
    const ir::Address state = states_.emit_place(pipeline, key);
    // The expressions read the rows from before this one where they lie now, or one place further on.
    const auto supplier = [&](std::size_t places_on) {
      return [&, places_on](const plan::Expression& part) {
        if (part.kind == Kind::Key) return states_.emit_key_column(code, key, part.index, state);
        if (part.kind == Kind::Result) return code.load_value(Type::Long, state + offsetof(Head, matches));
        const std::size_t back = part.index / newest.size();
        if (back == 0) return newest[part.index];
        return code.load_column(state + offset_of(back - 1 + places_on), held_[part.index % newest.size()],
                                Nullability::MaybeNull);
      };
    };

    lower::Expressions conditions(code, supplier(0));
    const ir::Int before = code.load(state + offsetof(Head, attempts));
    const ir::Int met =
        code.binary(Op::And, emit_mask(conditions, fixed_.conditions), code.binary(Op::Or, before, 1));
    const ir::Int attempts = code.binary(Op::ShiftLeft, met, 1);
    if (!remembers_keys_) code.branch_unless(code.binary(Op::Or, before, attempts), pipeline.skip());
    states_.emit_start_if_absent(pipeline, state);
    emit_shift_in(code, state, newest);

    const ir::Int open = code.binary(Op::And, attempts, ~complete_);
    const ir::Int after = pattern_.skip == Skip::ToNextRow
                              ? open
                              : code.select(attempts, ir::Condition::Equal, open, open, code.constant(0));
    emit_set_attempts(code, state, before, after);
    const auto forget_if_idle = [&] {
      const ir::Label is_needed = code.label();
      code.branch_if(remembers_keys_ ? code.constant(1) : after, is_needed);
      states_.emit_erase_if_present(pipeline, state);
      code.bind(is_needed);
    };
    const ir::Label matches = code.label();
    code.branch_if(attempts, ir::Condition::SharesBits, code.constant(complete_), matches);
    forget_if_idle();
    code.jump(pipeline.skip());

    code.bind(matches);
    pipeline.emit_failures();
    code.increase(state + offsetof(Head, matches), 1);
    lower::Expressions measures(code, supplier(1));
    PipelineRow row;
    for (const Expr& output : fixed_.outputs) {
      if (output->kind == Kind::Key && !output->type.is_nested() && output->type != Type::Double) {
        row.cells.push_back(key.cells[output->index]);
      } else {
        row.add(pipeline.lasting(measures.value_of(output), PipelineBuilder::Strings::Fleeting));
      }
    }
    for (const auto& [message, label] : code.take_failures()) {
      code.cold_block(label, [&, message = message] {
        forget_if_idle();
        code.jump(code.failure(*message));
      });
    }
    forget_if_idle();
    pipeline.publish(std::move(row));
  }

  void save(const StateWriter& state) const override {
    lower::KeyCodec keys(states_.key_layout(), context());
    StateRows heads = state.add("attempts", concatenated(states_.key_layout().schema(),
                                                         {{"lengths", Type::Long}, {"matches", Type::Long}}));
    states_.for_each([&](std::byte* each) {
      heads.add(RowPart(keys, states_.key_of(each)), head_of(each).attempts, head_of(each).matches);
    });
    StateRows rows = state.add("latest", held_.schema());
    states_.for_each([&](const std::byte* each) {
      for (std::size_t back = 0; back < rows_back_; ++back) rows.add(RowPart(held_, each + offset_of(back)));
    });
  }

  void restore(const StateReader& state) override {
    lower::KeyCodec keys(states_.key_layout(), context());
    auto row = state.rows("latest").begin();
    for (const StateRow& saved : state.rows("attempts")) {
      std::byte* const each = states_.start(keys.encode(saved));
      head_of(each) = {integer_at(saved, saved.size() - 2), integer_at(saved, saved.size() - 1)};
      limit_.add(head_of(each).attempts != 0 ? 1 : 0);
      for (std::size_t back = 0; back < rows_back_; ++back, ++row)
        keep_values(held_, *row, each + offset_of(back), context().pool);
    }
  }

 private:
  struct Head {
    /// Bit n is set if the latest n rows are a partial match.
    std::int64_t attempts;
    std::int64_t matches;
  };

  static Head& head_of(std::byte* state) { return *reinterpret_cast<Head*>(state); }
  static void count_partial_matches(PartialMatchLimit* limit, std::int64_t change) { limit->add(change); }
  std::size_t offset_of(std::size_t back) const { return sizeof(Head) + back * held_.size(); }

  std::vector<std::byte> blank_state() const {
    std::vector<std::byte> blank(offset_of(rows_back_ + 1));
    for (std::size_t back = 0; back <= rows_back_; ++back)
      held_.write_defaults(blank.data() + offset_of(back));
    return blank;
  }

  void release(const std::byte* state) {
    for (std::size_t back = 0; back <= rows_back_; ++back)
      release_strings(held_, state + offset_of(back), context().pool);
  }

  void emit_shift_in(lower::Emitter& code, ir::Address state,
                     const std::vector<lower::Scalar>& newest) const {
    if (rows_back_ == 0) return;
    emit_release_strings(code, held_, state + offset_of(rows_back_));
    for (std::size_t back = rows_back_; back > 0; --back)
      code.copy_words(state + offset_of(back), state + offset_of(back - 1), held_.size());
    lower::RowWriter writer(code, held_, state + offset_of(0));
    for (const lower::Scalar& value : newest) writer.write(value);
    emit_keep_strings(code, held_, state + offset_of(0));
  }

  // All of a key's attempts count as one partial match towards the limit.
  void emit_set_attempts(lower::Emitter& code, ir::Address state, ir::Int before, ir::Int after) {
    code.store(state + offsetof(Head, attempts), after);
    const auto is_open = [&](ir::Int attempts) {
      return code.compare(attempts, ir::Condition::NotEqual, code.constant(0));
    };
    const ir::Int change = code.binary(ir::Op::Subtract, is_open(after), is_open(before));
    const ir::Label has_changed = code.label();
    code.branch_if(change, has_changed);
    code.cold_block(has_changed,
                    [&] { code.call_out<count_partial_matches>(code.pointer(&limit_), change); });
  }

  const plan::RowPattern& pattern_;
  bool remembers_keys_ = pattern_.remembers_keys();
  std::int64_t complete_ = std::int64_t{1} << (pattern_.program.size() - 1);
  /// The kernels borrow the literals of these expressions.
  FixedOffsetExpressions fixed_;
  RowLayout held_;
  std::size_t rows_back_ = fixed_.rows_back;
  KeyedState states_;
  PartialMatchLimit limit_;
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
