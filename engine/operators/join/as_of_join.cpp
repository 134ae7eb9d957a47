// The as-of join, which pairs each left row with the latest right row of its key.
#include "operators/core/idle_keys.hpp"
#include "operators/core/operator.hpp"
#include "operators/core/row_queue.hpp"
#include "operators/join/held_columns.hpp"

namespace weir {
namespace {

using lower::KeyLayout;
using lower::Status;
using Kind = plan::Expression::Kind;

// Stores the latest right row of each key and, for a strict join, also the latest right row of an earlier
// time.
class AsOfJoin final : public Operator, public FastPath {
 public:
  explicit AsOfJoin(const OperatorSetup& setup)
      : Operator(setup),
        join_(*node().as<plan::AsOfJoin>()),
        is_strict_(join_.is_strict),
        columns_(concatenated({node().condition}, node().outputs), Kind::RightInput, input(1)),
        held_(columns_.layout()),
        key_layout_(join_.right_keys),
        earlier_time_{static_cast<std::uint32_t>(offset_of(is_strict_) + held_.size())},
        table_(key_layout_, earlier_time_.offset + (stores_earlier_time() ? sizeof(Nanos) : 0),
               context().pool),
        key_(key_layout_.words()) {
    add_inlet(right_side_);
    if (const auto lifetime = join_.lifetime_of_keys(node().expiry))
      idle_.emplace(*lifetime, table_, key_layout_, context(), new_timer());
    if (join_.waits()) waiting_.emplace(input(), context().pool);
    left_ = compile_fast_path(*this);
    right_ = compile_fast_path(right_side_);
    lower::Emitter code;
    emit_joined(code, code.row(1));
    output_ = compile(code);
  }

  void receive(const std::byte* row) override {
    if (!waiting_) [[likely]]
      return join(row);
    if (!has_time_for(row)) return;
    waiting_->push(context().now, row);
    waiting_timer_.set(std::min(context().now, kEndOfTime - 1));
  }

  void emit_fast_path(lower::Emitter& code) override {
    const ir::Label no_match = join_.keeps_unmatched ? code.exit(kHasNoKey) : code.skip();
    lower::Expressions values(code, lower::input_columns(code, input(0)));
    const auto key = key_layout_.emit_encoding(values, join_.left_keys, KeyLayout::Use::Join,
                                               code.fixed(key_.data()), no_match);
    const ir::Label slow_path = code.exit(kSlowPath);
    if (match_renews_key_) return code.jump(slow_path);
    const ir::Address latest = ir::Address{table_.emit_find(code, key, slow_path)} + table_.payload_offset();
    const ir::Int now = code.load(lower::Emitter::in_context(offsetof(KernelContext, now)));
    const ir::Int time = code.load(latest + offsetof(Latest, time));
    if (is_strict_) code.branch_unless(time, ir::Condition::Less, now, slow_path);
    if (join_.within)
      code.branch_if(code.checked(ir::Op::AddChecked, time, code.constant(*join_.within), slow_path),
                     ir::Condition::Less, now, slow_path);
    emit_joined(code, code.pointer_to(emit_held(code, latest,
                                                code.load(latest + offsetof(Latest, which), ir::Width::U8))));
  }

  void run_slow_path(Status status, const lower::Kernel& kernel, const std::byte* row) override {
    if (status > Status::Skipped) return drop(status, kernel, input(), row);
    const Slot slot = status == kSlowPath ? table_.find(key_.data()) : KeyTable::kAbsent;
    const std::optional<const std::byte*> match = slot != KeyTable::kAbsent ? match_in(slot) : std::nullopt;
    if (!match && !join_.keeps_unmatched) return;
    if (match_renews_key_ && match) idle_->touch(slot);
    const std::array rows{row, match.value_or(columns_.absent())};
    publish_or_drop(output_.run(context(), rows.data()), output_, row);
  }

  std::vector<plan::Expr> expressions() const override {
    return concatenated(join_.left_keys, join_.right_keys);
  }
  Operator& owner() override { return *this; }
  bool can_be_fused() const override { return !waiting_; }

  void on_timer() override {
    if (waiting_timer_.fire_if_due(context().now)) {
      for (; !waiting_->empty(); waiting_->pop()) join(waiting_->front());
    }
    if (!idle_) return;
    for (const Slot slot : idle_->take_due()) forget(slot);
  }

  void save(const StateWriter& state) const override {
    lower::KeyCodec keys(key_layout_, context());
    const Schema times{{"time", Type::Timestamp}, {"claimed_time", Type::Timestamp}};
    StateRows rows =
        state.add("latest", concatenated(concatenated(key_layout_.schema(), held_.schema()), times));
    table_.for_each([&](Slot slot) {
      const std::byte* payload = table_.payload(slot);
      const auto& latest = *reinterpret_cast<const Latest*>(payload);
      const RowPart key(keys, table_.key(slot));
      if (latest.has_earlier)
        rows.add(key, RowPart(held_, payload + offset_of(!latest.which)),
                 stores_earlier_time() ? earlier_time_.load<Nanos>(payload) : kNoTime, kNoTime);
      rows.add(key, RowPart(held_, payload + offset_of(latest.which)), latest.time, latest.claimed_time);
    });
    if (idle_) idle_->save(state, "idle");
    if (waiting_) waiting_->save(state, "waiting");
  }

  void restore(const StateReader& state) override {
    lower::KeyCodec keys(key_layout_, context());
    for (const StateRow& row : state.rows("latest")) {
      held_.write(columns_.arrived(), std::span(row).subspan(join_.right_keys.size()));
      store(keys.encode(row), integer_at(row, row.size() - 2), integer_at(row, row.size() - 1));
    }
    if (idle_) idle_->restore(state, "idle");
    if (waiting_) waiting_->restore(state, "waiting");
    if (waiting_ && !waiting_->empty()) waiting_timer_.set(std::min(context().now, kEndOfTime - 1));
  }

 private:
  // The start of a key's payload. One row follows it, or two for a strict join. A strict join with WITHIN
  // then has the time of the earlier row.
  struct Latest {
    Nanos time;
    Nanos claimed_time;
    /// Whether the latest row is the second of the two.
    bool which;
    bool has_earlier;
  };

  struct RightSide final : RowReceiver, FastPath {
    explicit RightSide(AsOfJoin& its_join) : join(its_join) {}

    void receive(const std::byte* row) override { join.run_fast_path(*this, join.right_, row); }
    void emit_fast_path(lower::Emitter& code) override { join.emit_store(code); }
    void run_slow_path(Status status, const lower::Kernel& kernel, const std::byte* row) override {
      status == kSlowPath ? join.store_arrived(row) : join.drop(status, kernel, join.input(1), row);
    }
    std::vector<plan::Expr> expressions() const override { return join.expressions(); }
    Operator& owner() override { return join; }

    AsOfJoin& join;
  };

  /// The fast path's status for a left row whose key can match nothing, if unmatched rows are kept.
  static constexpr Status kHasNoKey{-3};

  ir::Address emit_held(lower::Emitter& code, ir::Address latest, ir::Int which) const {
    if (!is_strict_) return latest + sizeof(Latest);
    const ir::Int offset = code.binary(ir::Op::Multiply, which, static_cast<std::int64_t>(held_.size()));
    return ir::Address{code.binary(ir::Op::Add, latest.base, offset), latest.offset} + sizeof(Latest);
  }

  // Emits the fast path of `store`.
  void emit_store(lower::Emitter& code) {
    lower::Expressions values(code, lower::input_columns(code, input(1)));
    const auto key =
        key_layout_.emit_encoding(values, join_.right_keys, KeyLayout::Use::Join, code.fixed(key_.data()));
    columns_.emit_copy(values);
    const ir::Label slow_path = code.exit(kSlowPath);
    if (idle_ || join_.within || !held_.strings().empty()) return code.jump(slow_path);
    const ir::Address latest = ir::Address{table_.emit_find(code, key, slow_path)} + table_.payload_offset();
    const ir::Int now = code.load(lower::Emitter::in_context(offsetof(KernelContext, now)));
    const ir::Int claimed = code.load(lower::Emitter::in_context(offsetof(KernelContext, claimed_time)));
    code.branch_if(claimed, ir::Condition::Less, code.load(latest + offsetof(Latest, claimed_time)),
                   slow_path);
    ir::Int which = code.constant(0);
    if (is_strict_) {
      code.branch_unless(now, ir::Condition::Greater, code.load(latest + offsetof(Latest, time)), slow_path);
      which = code.binary(ir::Op::Xor, code.load(latest + offsetof(Latest, which), ir::Width::U8), 1);
      code.store(latest + offsetof(Latest, which), which, ir::Width::U8);
      code.store(latest + offsetof(Latest, has_earlier), code.constant(1), ir::Width::U8);
    }
    code.store(latest + offsetof(Latest, time), now);
    code.store(latest + offsetof(Latest, claimed_time), claimed);
    code.copy_words(emit_held(code, latest, which), code.fixed(columns_.arrived()), held_.size());
    code.emit_return(code.constant(ir::to_word(Status::Skipped)));
  }

  void emit_joined(lower::Emitter& code, ir::Int right) {
    const lower::Supplier left_columns = lower::input_columns(code, input(0));
    lower::Expressions values(code, [&](const plan::Expression& part) {
      return part.kind == Kind::Input ? left_columns(part) : columns_.emit_column(code, right, part);
    });
    emit_output(values);
  }

  // This avoids a branch, as `which` is unpredictable.
  std::size_t offset_of(bool which) const {
    return sizeof(Latest) + static_cast<std::size_t>(which) * held_.size();
  }

  bool stores_earlier_time() const { return is_strict_ && join_.within; }
  bool is_fresh(Nanos time) const { return !join_.within || shifted(time, *join_.within) >= context().now; }

  std::optional<const std::byte*> match_in(Slot slot) const {
    const std::byte* payload = table_.payload(slot);
    const auto& latest = *reinterpret_cast<const Latest*>(payload);
    if (!is_strict_ || latest.time < context().now)
      return is_fresh(latest.time) ? std::optional(payload + offset_of(latest.which)) : std::nullopt;
    if (latest.has_earlier && (!join_.within || is_fresh(earlier_time_.load<Nanos>(payload))))
      return payload + offset_of(!latest.which);
    return std::nullopt;
  }

  void join(const std::byte* row) { run_fast_path(*this, left_, row); }

  void forget(Slot slot) {
    const std::byte* payload = table_.payload(slot);
    const auto& latest = *reinterpret_cast<const Latest*>(payload);
    release_strings(held_, payload + offset_of(latest.which), context().pool);
    if (latest.has_earlier) release_strings(held_, payload + offset_of(!latest.which), context().pool);
    table_.erase(slot);
  }

  void store_arrived(const std::byte* row) {
    if (join_.within && !has_time_for(row, 1)) return;
    store(key_.data(), context().now, context().claimed_time);
    if (idle_) idle_->touch(table_.find(key_.data()));
  }

  [[gnu::always_inline]] void store(const KeyWord* key, Nanos time, Nanos claimed_time) {
    const Slot found = table_.find(key);
    std::byte* payload = table_.payload(found != KeyTable::kAbsent ? found : table_.insert(key));
    auto& latest = *reinterpret_cast<Latest*>(payload);
    if (found == KeyTable::kAbsent) {
      latest = {};
    } else if (claimed_time < latest.claimed_time) {
      return;
    } else if (is_strict_ && time > latest.time) {
      latest.which = !latest.which;
      if (latest.has_earlier) release_strings(held_, payload + offset_of(latest.which), context().pool);
      latest.has_earlier = true;
      if (join_.within) earlier_time_.store(payload, latest.time);
    } else {
      release_strings(held_, payload + offset_of(latest.which), context().pool);
    }
    latest.time = time;
    latest.claimed_time = claimed_time;
    std::byte* held = payload + offset_of(latest.which);
    copy_words(held, columns_.arrived(), held_.size());
    keep_strings(held_, held, context().pool);
  }

  const plan::AsOfJoin& join_;
  bool is_strict_;
  /// Whether a match resets its key's idle time. It does under EXPIRE AFTER, unless WITHIN ends a row first.
  bool match_renews_key_ = join_.lifetime_of_keys(node().expiry) != join_.within;
  HeldColumns columns_;
  const RowLayout& held_;
  KeyLayout key_layout_;
  Place earlier_time_;
  KeyTable table_;
  std::vector<KeyWord> key_;
  std::optional<IdleKeys> idle_;
  /// For a join with >=: the left rows of the current time. They wait until the clock passes it, as right
  /// rows of the same time may yet arrive.
  std::optional<RowQueue> waiting_;
  LazyTimer waiting_timer_ = new_timer();
  RightSide right_side_{*this};
  lower::Kernel left_;
  lower::Kernel right_;
  lower::Kernel output_;
};

}  // namespace

std::unique_ptr<Operator> make_as_of_join(const OperatorSetup& setup) {
  return std::make_unique<AsOfJoin>(setup);
}

}  // namespace weir
