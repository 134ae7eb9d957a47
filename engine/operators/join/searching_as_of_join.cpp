#include "operators/join/searching_as_of_join.hpp"

#include <algorithm>
#include <array>

#include "operators/core/entry_queue.hpp"
#include "operators/core/row_queue.hpp"
#include "operators/join/held_columns.hpp"
#include "schema/row_copy.hpp"
#include "store/key_table.hpp"

namespace weir {
namespace {

// Stores the right rows of the WITHIN interval in one queue, with a linked list for each key.
class SearchingAsOfJoin final : public Operator {
 public:
  explicit SearchingAsOfJoin(const OperatorSetup& setup)
      : Operator(setup),
        join_(*node().as<plan::AsOfJoin>()),
        key_layout_(join_.right_keys),
        table_(key_layout_, sizeof(Chain), context().pool),
        key_(key_layout_.words()),
        held_(concatenated({join_.pair_condition, node().condition}, node().outputs),
              plan::Expression::Kind::RightInput, input(1)),
        entries_(sizeof(Entry) + held_.layout().size(), context().pool),
        prepare_left_(compile_left()),
        prepare_right_(compile_right()),
        matched_(compile_output(join_.pair_condition)) {
    add_inlet(right_side_);
    if (join_.keeps_unmatched) unmatched_ = compile_output(nullptr);
    if (join_.waits()) waiting_.emplace(input(), context().pool);
  }

  void receive(const std::byte* row) override {
    if (!has_time_for(row)) return;
    // The clock has passed a late row's time already, and waiting would give the row the clock's time.
    if (!waiting_ || (context().uses_own_times && gets_late_rows() && context().claimed_time < context().now))
      return join(row);
    waiting_->push(context().now, row);
    schedule_next();
  }

  void on_timer() override {
    if (waiting_timer_.fire_if_due(context().now)) {
      for (; !waiting_->empty(); waiting_->pop()) {
        const Arena::Scope scratch = scratch_of_row();
        join(waiting_->front());
      }
    }
    if (expiry_timer_.fire_if_due(context().now)) {
      for (; !entries_.empty() && last_use_of(oldest()) < context().now; entries_.pop()) unlink(oldest());
    }
    schedule_next();
  }

  void save(const StateWriter& state) const override {
    lower::KeyCodec keys(key_layout_, context());
    const Schema times{{"time", Type::Timestamp}, {"claimed_time", Type::Timestamp}};
    StateRows rows =
        state.add("right", concatenated(concatenated(key_layout_.schema(), held_.layout().schema()), times));
    entries_.for_each([&](const std::byte* bytes) {
      const auto& entry = *reinterpret_cast<const Entry*>(bytes);
      rows.add(RowPart(keys, table_.key(entry.slot)), RowPart(held_.layout(), entry.row()), entry.time,
               entry.claimed_time);
    });
    if (waiting_) waiting_->save(state, "waiting");
  }

  void restore(const StateReader& state) override {
    lower::KeyCodec keys(key_layout_, context());
    for (const StateRow& row : state.rows("right")) {
      held_.layout().write(held_.arrived(), std::span(row).subspan(join_.right_keys.size()));
      store(keys.encode(row), integer_at(row, row.size() - 2), integer_at(row, row.size() - 1));
    }
    if (waiting_) waiting_->restore(state, "waiting");
    schedule_next();
  }

 private:
  // The header of a stored right row. The row's bytes follow it.
  struct Entry {
    Entry* older;
    Entry* newer;
    Nanos time;
    Nanos claimed_time;
    Slot slot;

    const std::byte* row() const { return reinterpret_cast<const std::byte*>(this + 1); }
  };

  struct Chain {
    Entry* newest;
  };

  struct RightSide final : RowReceiver {
    explicit RightSide(SearchingAsOfJoin& owner) : join(owner) {}
    void receive(const std::byte* row) override { join.take_right(row); }

    SearchingAsOfJoin& join;
  };

  static constexpr lower::Status kPairFails{-2};

  // The kernel computes the key. It returns Skipped if the row can match nothing.
  lower::Kernel compile_left() {
    lower::Emitter code;
    lower::Expressions values(code, lower::input_columns(code, input()));
    values.filter(join_.left_condition);
    key_layout_.emit_encoding(values, join_.left_keys, lower::KeyLayout::Use::Join, code.fixed(key_.data()));
    return compile(code);
  }

  // Like `compile_left`, and the kernel also copies the row.
  lower::Kernel compile_right() {
    lower::Emitter code;
    lower::Expressions values(code, lower::input_columns(code, input(1)));
    values.filter(join_.right_condition);
    held_.emit_copy(values);
    if (join_.has_delayed_late_rows)
      code.store(code.fixed(&time_in_row_), values.value_of(join_.times.back()).word);
    key_layout_.emit_encoding(values, join_.right_keys, lower::KeyLayout::Use::Join, code.fixed(key_.data()));
    return compile(code);
  }

  lower::Kernel compile_output(const plan::Expr& match) {
    lower::Emitter code;
    const lower::Supplier left = lower::input_columns(code, input());
    lower::Expressions values(code, [&](const plan::Expression& column) {
      return column.kind == plan::Expression::Kind::Input ? left(column)
                                                          : held_.emit_column(code, {code.row(1)}, column);
    });
    values.filter(match, kPairFails);
    emit_output(values);
    return compile(code);
  }

  Chain& chain_of(Slot slot) { return *reinterpret_cast<Chain*>(table_.payload(slot)); }
  const Entry& oldest() const { return *reinterpret_cast<const Entry*>(entries_.front()); }
  Nanos last_use_of(const Entry& entry) const { return shifted(entry.time, *join_.within); }

  void join(const std::byte* row) {
    const lower::Status prepared = prepare_left_.run(context(), &row);
    if (prepared > lower::Status::Skipped) return drop(prepared, prepare_left_, input(), row);
    const Slot slot = prepared == lower::Status::Done ? table_.find(key_.data()) : KeyTable::kAbsent;
    for (const Entry* entry = slot == KeyTable::kAbsent ? nullptr : chain_of(slot).newest;
         entry != nullptr && last_use_of(*entry) >= context().now; entry = entry->older) {
      if (join_.is_strict && entry->time == context().now) continue;
      const Arena::Scope scratch = scratch_of_row();
      const std::array rows{row, entry->row()};
      const lower::Status status = matched_.run(context(), rows.data());
      if (status != kPairFails) return publish_or_drop(status, matched_, row);
    }
    if (!join_.keeps_unmatched) return;
    const std::array rows{row, held_.absent()};
    publish_or_drop(unmatched_.run(context(), rows.data()), unmatched_, row);
  }

  void take_right(const std::byte* row) {
    const lower::Status status = prepare_right_.run(context(), &row);
    if (status != lower::Status::Done) return drop(status, prepare_right_, input(1), row);
    if (!has_time_for(row, 1)) return;
    const bool may_be_late = gets_late_rows(1) || !context().uses_own_times;
    store(key_.data(), context().now,
          join_.has_delayed_late_rows ? time_in_row_
          : may_be_late               ? context().claimed_time
                                      : context().now);
    schedule_next();
  }

  // A row that claims an earlier time than its key's newest one is dropped.
  void store(const KeyWord* key, Nanos time, Nanos claimed_time) {
    Slot slot = table_.find(key);
    if (slot == KeyTable::kAbsent) chain_of(slot = table_.insert(key)) = {};
    Entry*& newest = chain_of(slot).newest;
    if (newest != nullptr && claimed_time < newest->claimed_time) return;
    std::byte* const row = entries_.spare() + sizeof(Entry);
    copy_words(row, held_.arrived(), held_.layout().size());
    keep_strings(held_.layout(), row, context().pool);
    auto* const entry = new (entries_.spare()) Entry{newest, nullptr, time, claimed_time, slot};
    entries_.push();
    if (newest != nullptr) newest->newer = entry;
    newest = entry;
  }

  void unlink(const Entry& entry) {
    release_strings(held_.layout(), entry.row(), context().pool);
    if (entry.newer == nullptr) return table_.erase(entry.slot);
    entry.newer->older = nullptr;
  }

  void schedule_next() {
    if (waiting_ && !waiting_->empty()) waiting_timer_.set(std::min(context().now, kEndOfTime - 1));
    if (!entries_.empty()) expiry_timer_.set(shifted(last_use_of(oldest()), 1));
  }

  const plan::AsOfJoin& join_;
  lower::KeyLayout key_layout_;
  KeyTable table_;
  std::vector<KeyWord> key_;
  /// The time column of the latest right row, if the join `has_delayed_late_rows`.
  Nanos time_in_row_ = kNoTime;
  HeldColumns held_;
  EntryQueue entries_;
  lower::Kernel prepare_left_;
  lower::Kernel prepare_right_;
  lower::Kernel matched_;
  lower::Kernel unmatched_;
  RightSide right_side_{*this};
  /// For a join with >=: the left rows of the current time, as right rows of that time may yet arrive.
  std::optional<RowQueue> waiting_;
  LazyTimer waiting_timer_ = new_timer();
  LazyTimer expiry_timer_ = new_timer();
};

}  // namespace

std::unique_ptr<Operator> make_searching_as_of_join(const OperatorSetup& setup) {
  return std::make_unique<SearchingAsOfJoin>(setup);
}

}  // namespace weir
