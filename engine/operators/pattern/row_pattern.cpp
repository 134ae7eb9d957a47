// MATCH_RECOGNIZE: the keys, their timers and their saved state.
#include "operators/core/entry_queue.hpp"
#include "operators/keyed/idle_keys.hpp"
#include "operators/pattern/fixed_pattern.hpp"
#include "operators/pattern/matcher.hpp"

namespace weir {
namespace {

RowLayout columns_among(const std::vector<plan::Expr>& values, const RowLayout& layout) {
  std::vector<Column> columns;
  for (std::size_t i = 0; i < values.size(); ++i) {
    if (values[i]->kind == plan::Expression::Kind::Input) columns.push_back(layout[i]);
  }
  return {std::move(columns), layout.size()};
}

class RowPattern final : public Operator {
 public:
  explicit RowPattern(const OperatorSetup& setup)
      : Operator(setup),
        pattern_(*node().as<plan::RowPattern>()),
        held_(held_layout(pattern_, input(), sizeof(Attempt))),
        key_layout_(pattern_.keys),
        table_(key_layout_, sizeof(KeyMatchState), context().pool),
        matcher_(node(), held_, key_layout_, context(), setup.execution_context.backend,
                 setup.execution_context.max_partial_matches,
                 {outlet().layout(), [this](const std::byte* row) { outlet().publish(row); },
                  [this](const std::string& message, const std::byte* row, Dropped dropped) {
                    fail(message, error_layout_, row, dropped);
                  }}) {
    if (node().expiry) idle_.emplace(*node().expiry, table_, key_layout_, context(), new_timer());
    lower::Emitter code;
    lower::Expressions values(code, lower::input_columns(code, input()));
    key_layout_.emit_encoding(values, pattern_.keys, lower::KeyLayout::Use::Group, code.fixed(key_.data()));
    values.write_row(pattern_.held, held_, code.fixed(arrived_.data()));
    prepare_ = compile(code);
  }

  void receive(const std::byte* row) override {
    if (pattern_.within && !has_time_for(row)) return;
    prepare_.run(context(), &row);
    Slot slot = table_.find(key_.data());
    if (slot == KeyTable::kAbsent) slot = add_partition(key_.data(), 0);
    KeyMatchState& partition = partition_at(slot);
    partition.rows.push(held_, arrived_.data(), {context().now, rows_++}, context().pool);
    if (const std::string* failure = matcher_.take_newest(partition, table_.record(slot))) {
      fail(*failure, input(), row);
      partition.rows.pop_newest(held_, context().pool);
    } else {
      if (pattern_.within && !partition.is_settled()) add_deadline(slot, partition.rows.end() - 1);
      if (idle_) idle_->touch(slot);
    }
    trim_partition(slot);
  }

  void on_timer() override {
    if (is_last_turn()) end_input();
    if (timer_.fire_if_due(context().now)) time_out();
    if (idle_) end_partitions(idle_->take_due());
  }

  void on_end_of_input() override { ask_for_last_turn(); }

  Nanos next_rows_due() const override { return last_turn_due(); }

  // Only rows are saved. Restoring rebuilds the partial matches from them.
  void save(const StateWriter& state) const override {
    lower::KeyCodec keys(key_layout_, context());
    const auto numbers = [](std::initializer_list<const char*> names) {
      Schema schema;
      for (const char* name : names) schema.push_back({name, Type::Long});
      return schema;
    };
    StateRows partitions = state.add(
        "partitions", concatenated(numbers({"first", "end", "head", "unstarted", "uncovered", "matches"}),
                                   key_layout_.schema()));
    table_.for_each([&](Slot slot) {
      const KeyMatchState& partition = *reinterpret_cast<const KeyMatchState*>(table_.payload(slot));
      partitions.add(partition.rows.first(), partition.rows.end(), partition.head, partition.unstarted,
                     partition.uncovered, partition.matches, RowPart(keys, table_.key(slot)));
    });
    StateRows rows = state.add(
        "rows", concatenated(numbers({"time", "number", "match_end", "is_undecided"}), held_.schema()));
    table_.for_each([&](Slot slot) {
      const KeyMatchState& partition = *reinterpret_cast<const KeyMatchState*>(table_.payload(slot));
      for (std::int64_t position = partition.rows.first(); position < partition.rows.end(); ++position) {
        const Attempt& attempt = partition.rows.attempt(position);
        const bool is_undecided = partition.is_undecided(position);
        rows.add(attempt.time, attempt.number, is_undecided ? kNoMatch : attempt.end,
                 std::int64_t{is_undecided ? 1 : 0}, RowPart(held_, partition.rows[position]));
      }
    });
    if (idle_) idle_->save(state, "idle");
  }

  void restore(const StateReader& state) override {
    lower::KeyCodec keys(key_layout_, context());
    auto row = state.rows("rows").begin();
    std::vector<Deadline> deadlines;
    for (const StateRow& saved : state.rows("partitions")) {
      const StateRow key(saved.end() - std::ssize(pattern_.keys), saved.end());
      const Slot slot = add_partition(keys.encode(key), integer_at(saved, 0));
      KeyMatchState& partition = partition_at(slot);
      std::tie(partition.head, partition.unstarted, partition.uncovered, partition.matches) =
          std::tuple(integer_at(saved, 2), integer_at(saved, 3), integer_at(saved, 4), integer_at(saved, 5));
      std::vector<bool> is_undecided;
      for (; partition.rows.end() < integer_at(saved, 1); ++row) {
        const Attempt attempt{integer_at(*row, 0), integer_at(*row, 1), integer_at(*row, 2)};
        is_undecided.push_back(integer_at(*row, 3) != 0);
        held_.write(arrived_.data(), std::span(*row).last(pattern_.held.size()));
        if (pattern_.within && partition.rows.end() >= partition.head)
          deadlines.push_back({0, attempt.number, partition.rows.end(), slot});
        partition.rows.push(held_, arrived_.data(), attempt, context().pool);
        rows_ = std::max(rows_, attempt.number + 1);
      }
      matcher_.restore(partition, table_.record(slot), is_undecided);
    }
    std::ranges::sort(deadlines, {}, &Deadline::number);
    for (const Deadline& deadline : deadlines) add_deadline(deadline.slot, deadline.position);
    if (idle_) idle_->restore(state, "idle");
  }

 private:
  /// The WITHIN deadline of one attempt. It stays in the queue after the attempt is settled, and even after
  /// its key is gone.
  struct Deadline {
    Nanos due;
    std::int64_t number;
    std::int64_t position;
    Slot slot;
  };

  KeyMatchState& partition_at(Slot slot) { return *reinterpret_cast<KeyMatchState*>(table_.payload(slot)); }

  Slot add_partition(const KeyWord* key, std::int64_t first) {
    const Slot slot = table_.insert(key);
    new (table_.payload(slot)) KeyMatchState(matcher_.new_partition(held_.size(), first));
    return slot;
  }

  void trim_partition(Slot slot) {
    KeyMatchState& partition = partition_at(slot);
    const bool is_needed =
        !partition.is_settled() || (remembers_keys_ && !partition.has_ended && partition.rows.end() != 0);
    if (is_needed)
      return partition.rows.drop_before(partition.head - pattern_.rows_before, held_, context().pool);
    partition.rows.release(held_, context().pool);
    if (idle_) idle_->forget(slot);
    table_.erase(slot);
  }

  void add_deadline(Slot slot, std::int64_t position) {
    const Attempt& attempt = partition_at(slot).rows.attempt(position);
    const Nanos due = shifted(attempt.time, *pattern_.within);
    new (deadlines_.spare()) Deadline{due, attempt.number, position, slot};
    deadlines_.push();
    timer_.set(next_deadline()->due);
  }

  /// The earliest deadline of an attempt that is not settled, if any.
  std::optional<Deadline> next_deadline() {
    for (; !deadlines_.empty(); deadlines_.pop()) {
      const Deadline& deadline = *reinterpret_cast<const Deadline*>(deadlines_.front());
      if (!table_.has(deadline.slot)) continue;
      const KeyMatchState& partition = partition_at(deadline.slot);
      if (deadline.position >= partition.head && deadline.position < partition.rows.end() &&
          partition.rows.attempt(deadline.position).number == deadline.number)
        return deadline;
    }
    return std::nullopt;
  }

  void time_out() {
    for (; const auto deadline = next_deadline(); deadlines_.pop()) {
      if (deadline->due > context().now) return timer_.set(deadline->due);
      matcher_.time_out(partition_at(deadline->slot), table_.record(deadline->slot), deadline->position);
      trim_partition(deadline->slot);
    }
  }

  void end_input() {
    std::vector<Slot> slots;
    table_.for_each([&](Slot slot) { slots.push_back(slot); });
    end_partitions(slots);
  }

  void end_partitions(std::vector<Slot>& slots) {
    std::ranges::sort(slots, {}, [&](Slot slot) {
      const KeyMatchState& partition = partition_at(slot);
      return partition.is_settled() ? 0 : partition.rows.attempt(partition.head).number;
    });
    for (const Slot slot : slots) {
      matcher_.end(partition_at(slot), table_.record(slot));
      trim_partition(slot);
    }
  }

  const plan::RowPattern& pattern_;
  bool remembers_keys_ = pattern_.remembers_keys();
  RowLayout held_;
  RowLayout error_layout_ = columns_among(pattern_.held, held_);
  lower::KeyLayout key_layout_;
  KeyTable table_;
  std::vector<KeyWord> key_ = std::vector<KeyWord>(key_layout_.words());
  std::vector<std::byte> arrived_ = std::vector<std::byte>(held_.size());
  /// Copies the row's key and held values. It cannot fail.
  lower::Kernel prepare_;
  PatternMatcher matcher_;
  std::int64_t rows_ = 0;
  EntryQueue deadlines_{sizeof(Deadline), context().pool};
  LazyTimer timer_ = new_timer();
  std::optional<IdleKeys> idle_;
};

}  // namespace

std::unique_ptr<Operator> make_row_pattern(const OperatorSetup& setup) {
  std::unique_ptr<Operator> fixed = make_fixed_pattern(setup);
  return fixed ? std::move(fixed) : std::make_unique<RowPattern>(setup);
}

}  // namespace weir
