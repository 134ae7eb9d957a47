// The as-of join, which pairs each left row with the latest right row of its key.

#include "operators/core/row_queue.hpp"
#include "operators/join/held_columns.hpp"
#include "operators/join/searching_as_of_join.hpp"
#include "operators/keyed/keyed_state.hpp"
#include "operators/pipeline/pipeline.hpp"

namespace weir {

namespace {

using ir::Address;
using ir::Condition;
using Kind = plan::Expression::Kind;

// Stores the latest right row of each key and, for a strict join, also the latest right row of an earlier
// time.
class AsOfJoin final : public InlineOperator {
 public:
  explicit AsOfJoin(const OperatorSetup& setup)
      : InlineOperator(setup),
        join_(*node().as<plan::AsOfJoin>()),
        columns_(concatenated({node().condition}, node().outputs), Kind::RightInput, input(1)),
        held_(columns_.layout()),
        states_(*setup.keys.front(), join_.right_keys, blank_state(), context(),
                {.release = [this](std::byte* state) { release(state); },
                 .lifetime = join_.lifetime_of_keys(node().expiry),
                 .timer = new_timer()}) {
    add_inlet(right_side_);
    if (join_.waits()) waiting_.emplace(input(), context().pool);
  }

  bool can_inline(std::size_t port) const override { return port == 1 || !waiting_; }
  Outlet* inline_outlet(std::size_t port) override { return port == 0 ? &outlet() : nullptr; }
  void emit_row(PipelineBuilder& pipeline, std::size_t port) override {
    port == 0 ? emit_join(pipeline) : emit_store(pipeline);
  }

  void receive(const std::byte* row) override {
    // The clock has passed a late row's time already, and waiting would give the row the clock's time.
    if (!waiting_ || (context().uses_own_times && gets_late_rows() && context().claimed_time < context().now))
        [[likely]]
      return InlineOperator::receive(row);
    if (!has_time_for(row)) return;
    waiting_->push(context().now, row);
    waiting_timer_.set(std::min(context().now, kEndOfTime - 1));
  }

  void on_timer() override {
    if (waiting_timer_.fire_if_due(context().now)) {
      for (; !waiting_->empty(); waiting_->pop()) InlineOperator::receive(waiting_->front());
    }
    states_.sweep_if_due();
  }

  void save(const StateWriter& state) const override {
    lower::KeyCodec keys(states_.key_layout(), context());
    const Schema times{{"time", Type::Timestamp}, {"claimed_time", Type::Timestamp}};
    StateRows rows =
        state.add("latest", concatenated(concatenated(states_.key_layout().schema(), held_.schema()), times));
    states_.for_each([&](std::byte* each) {
      const RowPart key(keys, states_.key_of(each));
      const Head& head = head_of(each);
      if (head.rows == 2)
        rows.add(key, RowPart(held_, each + offset_of(kEarlier) + sizeof(Nanos)), time_in(each, kEarlier),
                 kNoTime);
      rows.add(key, RowPart(held_, each + offset_of(kLatest) + sizeof(Nanos)), time_in(each, kLatest),
               head.claimed_time);
    });
    states_.save_stamps(state, "idle");
    if (waiting_) waiting_->save(state, "waiting");
  }

  void restore(const StateReader& state) override {
    lower::KeyCodec keys(states_.key_layout(), context());
    for (const StateRow& row : state.rows("latest")) {
      std::byte* const each = states_.start(keys.encode(row));
      std::byte* const latest = each + offset_of(kLatest);
      if (++head_of(each).rows == 2) copy_words(each + offset_of(kEarlier), latest, timed_row_size());
      head_of(each).claimed_time = integer_at(row, row.size() - 1);
      Place{}.store(latest, integer_at(row, row.size() - 2));
      keep_values(held_, std::span(row).subspan(join_.right_keys.size()), latest + sizeof(Nanos),
                  context().pool);
    }
    states_.restore_stamps(state, "idle");
    if (waiting_) waiting_->restore(state, "waiting");
    if (waiting_ && !waiting_->empty()) waiting_timer_.set(std::min(context().now, kEndOfTime - 1));
  }

 private:
  // A key's state is a Head, and then the latest row after its time. A strict join has the earlier row
  // likewise.
  struct Head {
    Nanos claimed_time;
    /// How many rows are held. Only a strict join keeps this up to date.
    std::int64_t rows;
  };
  static constexpr std::size_t kLatest = 0;
  static constexpr std::size_t kEarlier = 1;

  static Head& head_of(std::byte* state) { return *reinterpret_cast<Head*>(state); }
  std::size_t row_count() const { return join_.is_strict ? 2 : 1; }
  std::size_t timed_row_size() const { return sizeof(Nanos) + held_.size(); }
  std::size_t offset_of(std::size_t row) const { return sizeof(Head) + row * timed_row_size(); }
  Nanos time_in(const std::byte* state, std::size_t row) const {
    return Place{}.load<Nanos>(state + offset_of(row));
  }

  std::vector<std::byte> blank_state() const {
    std::vector<std::byte> blank(offset_of(row_count()));
    head_of(blank.data()).claimed_time = kNoTime;
    for (std::size_t row = 0; row < row_count(); ++row) {
      Place{}.store(blank.data() + offset_of(row), kNoTime);
      held_.write_defaults(blank.data() + offset_of(row) + sizeof(Nanos));
    }
    return blank;
  }

  void release(const std::byte* state) {
    for (std::size_t row = 0; row < row_count(); ++row)
      release_strings(held_, state + offset_of(row) + sizeof(Nanos), context().pool);
  }

  // A row that claims an earlier time than the latest one is dropped.
  void emit_store(PipelineBuilder& pipeline) {
    lower::Emitter& code = pipeline.code();
    const lower::Supplier columns = pipeline.columns();
    lower::Expressions values(code, columns);
    if (join_.right_condition) pipeline.filter(values, join_.right_condition);
    const RowKeyValues key = pipeline.key(values, join_.right_keys);
    lower::KeyLayout::emit_match_test(code, key.values, pipeline.skip());
    if (join_.within) pipeline.require_time();
    const Address state = states_.emit_state(pipeline, key);
    const Address latest = state + offset_of(kLatest);
    ir::Int claimed = code.load(lower::Emitter::in_context(offsetof(KernelContext, claimed_time)));
    if (join_.has_delayed_late_rows) {
      claimed = values.value_of(join_.times.back()).word;
    } else if (pipeline.may_be_late() && !gets_late_rows(1)) {
      claimed = code.select(code.load(code.fixed(&context().uses_own_times), ir::Width::U8), Condition::Equal,
                            code.constant(0), claimed, code.now());
    }
    code.branch_if(claimed, Condition::Less, code.load(state + offsetof(Head, claimed_time)),
                   pipeline.skip());
    code.store(state + offsetof(Head, claimed_time), claimed);
    join_.is_strict ? emit_make_room(code, state) : emit_release_strings(code, held_, latest + sizeof(Nanos));
    code.store(latest, code.now());
    columns_.emit_copy(values, latest + sizeof(Nanos));
    emit_keep_strings(code, held_, latest + sizeof(Nanos));
  }

  // For a strict join: the latest row becomes the earlier one, unless it is of the present time.
  void emit_make_room(lower::Emitter& code, Address state) const {
    const Address latest = state + offset_of(kLatest);
    const Address rows = state + offsetof(Head, rows);
    const ir::Label is_of_now = code.label();
    code.branch_unless(code.now(), Condition::Greater, code.load(latest), is_of_now);
    emit_release_strings(code, held_, state + offset_of(kEarlier) + sizeof(Nanos));
    code.copy_words(state + offset_of(kEarlier), latest, timed_row_size());
    code.store(rows, code.select(code.load(rows), Condition::Equal, code.constant(0), code.constant(1),
                                 code.constant(2)));
    code.cold_block(is_of_now, [&] {
      emit_release_strings(code, held_, latest + sizeof(Nanos));
      code.store(rows, code.select(code.load(rows), Condition::Equal, code.constant(2), code.constant(2),
                                   code.constant(1)));
    });
  }

  void emit_join(PipelineBuilder& pipeline) {
    lower::Emitter& code = pipeline.code();
    const lower::Supplier left_columns = pipeline.columns();
    Address right;
    lower::Expressions values(code, [&](const plan::Expression& part) {
      return part.kind == Kind::Input ? left_columns(part) : columns_.emit_column(code, right, part);
    });
    const RowKeyValues key = pipeline.key(values, join_.left_keys);
    const ir::Label no_match = join_.keeps_unmatched ? code.label() : pipeline.skip();
    // The outputs are also computed at `no_match`, so they must reuse nothing of the condition.
    if (join_.left_condition)
      lower::Expressions(code, left_columns).branch_unless_true(join_.left_condition, no_match);
    right = emit_match(pipeline, key, no_match);
    if (join_.keeps_unmatched) {
      const auto row = code.copy<ir::Int>(code.pointer_to(right));
      code.cold_block(no_match, [&] { code.assign(row, code.pointer(columns_.absent())); });
      right = {code.copy<ir::Int>(row)};
    }
    pipeline.publish(pipeline.outputs(values, PipelineBuilder::Strings::InState));
  }

  // Returns the address of the right row that a left row with this key is joined to.
  Address emit_match(PipelineBuilder& pipeline, const RowKeyValues& key, ir::Label no_match) const {
    lower::Emitter& code = pipeline.code();
    lower::KeyLayout::emit_match_test(code, key.values, no_match);
    const Address state = states_.emit_find(pipeline, key, no_match);
    Address match = state + offset_of(kLatest);
    if (join_.is_strict) {
      const ir::Label is_of_now = code.label();
      const auto chosen = code.copy<ir::Int>(code.pointer_to(match));
      code.branch_unless(code.load(match), Condition::Less, code.now(), is_of_now);
      code.cold_block(is_of_now, [&] {
        code.branch_unless(code.load(state + offsetof(Head, rows)), Condition::Equal, code.constant(2),
                           no_match);
        code.assign(chosen, code.pointer_to(state + offset_of(kEarlier)));
      });
      match = {code.copy<ir::Int>(chosen)};
    }
    if (join_.within) {
      // The difference may not fit in a signed word.
      const ir::Int age = code.binary(ir::Op::Subtract, code.now(), code.load(match));
      code.branch_if(code.constant(*join_.within), Condition::Below, age, no_match);
    }
    // A match renews its key under EXPIRE AFTER, unless WITHIN ends a row first.
    if (join_.lifetime_of_keys(node().expiry) != join_.within) states_.emit_renewal(pipeline, state);
    return match + sizeof(Nanos);
  }

  const plan::AsOfJoin& join_;
  HeldColumns columns_;
  const RowLayout& held_;
  KeyedState states_;
  Pipeline right_side_ = pipeline_of(1);
  /// For a join with >=: the left rows of the current time. They wait until the clock passes it, as right
  /// rows of the same time may yet arrive.
  std::optional<RowQueue> waiting_;
  LazyTimer waiting_timer_ = new_timer();
};

}  // namespace

std::unique_ptr<Operator> make_as_of_join(const OperatorSetup& setup) {
  if (setup.node.as<plan::AsOfJoin>()->pair_condition) return make_searching_as_of_join(setup);
  return std::make_unique<AsOfJoin>(setup);
}

}  // namespace weir
