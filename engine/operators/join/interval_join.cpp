// The interval join, which pairs left and right rows that have the same key and are close in time. Each side
// stores its rows for the WITHIN interval, in one queue, with a linked list for each key.
#include <utility>

#include "operators/core/entry_queue.hpp"
#include "operators/core/faults.hpp"
#include "operators/join/held_columns.hpp"
#include "schema/row_copy.hpp"
#include "store/key_table.hpp"

namespace weir {
namespace {

using lower::KeyLayout;
using lower::Status;
using Kind = plan::Expression::Kind;

constexpr std::size_t kLeft = 0;
constexpr std::size_t kRight = 1;

class IntervalJoin final : public Operator {
 public:
  explicit IntervalJoin(const OperatorSetup& setup)
      : Operator(setup),
        join_(*node().as<plan::IntervalJoin>()),
        faults_(setup.execution_context.faults),
        key_layout_(join_.right_keys),
        table_(key_layout_, sizeof(Chains), context().pool),
        key_(key_layout_.words()),
        sides_{Side(*this, kLeft), Side(*this, kRight)} {
    add_inlet(sides_[kRight]);
    matched_ = compile_output(join_.rest);
    if (join_.keeps_unmatched) unmatched_ = compile_output(nullptr);
  }

  void receive(const std::byte* row) override { take(kLeft, row); }

  void on_timer() override {
    if (!timer_.fire_if_due(context().now)) return;
    for (const std::size_t side : {kLeft, kRight}) {
      EntryQueue& entries = sides_[side].entries;
      for (; !entries.empty() && due_of(side) <= context().now; entries.pop())
        expire(side, *reinterpret_cast<Entry*>(entries.front()));
    }
    schedule_next();
  }

  void on_end_of_input() override { end_of_input_time_ = context().now; }

  void save(const StateWriter& state) const override {
    lower::KeyCodec keys(key_layout_, context());
    std::vector<std::byte> null_key(keys.row_layout().size());
    keys.row_layout().write(null_key.data(), StateRow(join_.right_keys.size()));
    const Schema metadata{{"time", Type::Timestamp}, {"has_key", Type::Bool}, {"is_matched", Type::Bool}};
    for (const Side& side : sides_) {
      const RowLayout& held = side.held.layout();
      StateRows rows =
          state.add(side.role(), concatenated(concatenated(key_layout_.schema(), held.schema()), metadata));
      side.entries.for_each([&](const std::byte* bytes) {
        const auto& entry = *reinterpret_cast<const Entry*>(bytes);
        const bool has_key = entry.slot != KeyTable::kAbsent;
        rows.add(
            has_key ? RowPart(keys, table_.key(entry.slot)) : RowPart(keys.row_layout(), null_key.data()),
            RowPart(held, entry.row()), entry.time, std::int64_t{has_key ? 1 : 0},
            std::int64_t{entry.is_matched ? 1 : 0});
      });
    }
  }

  void restore(const StateReader& state) override {
    lower::KeyCodec keys(key_layout_, context());
    for (Side& side : sides_) {
      for (const StateRow& row : state.rows(side.role())) {
        side.held.layout().write(side.held.arrived(), std::span(row).subspan(join_.right_keys.size()));
        const Slot slot =
            integer_at(row, row.size() - 2) != 0 ? slot_of(keys.encode(row)) : KeyTable::kAbsent;
        store(side.port,
              {nullptr, integer_at(row, row.size() - 3), slot, integer_at(row, row.size() - 1) != 0});
      }
    }
    schedule_next();
  }

 private:
  // The header of a stored row. The row's bytes follow it.
  struct Entry {
    /// The next newer entry of the same key and side.
    Entry* next;
    Nanos time;
    /// It is kAbsent for a key that can match nothing.
    Slot slot;
    bool is_matched;

    const std::byte* row() const { return reinterpret_cast<const std::byte*>(this + 1); }
  };

  struct Chain {
    Entry* oldest;
    Entry* newest;
  };
  using Chains = std::array<Chain, 2>;

  struct Side final : RowReceiver {
    Side(IntervalJoin& owner, std::size_t its_port)
        : join(owner),
          port(its_port),
          held(concatenated({join.join_.rest, join.node().condition}, join.node().outputs),
               port == kLeft ? Kind::Input : Kind::RightInput, join.input(port)),
          entries(sizeof(Entry) + held.layout().size(), join.context().pool) {
      lower::Emitter code;
      lower::Expressions values(code, lower::input_columns(code, join.input(port)));
      held.emit_copy(values);
      join.key_layout_.emit_encoding(values, port == kLeft ? join.join_.left_keys : join.join_.right_keys,
                                     KeyLayout::Use::Join, code.fixed(join.key_.data()));
      prepare = join.compile(code);
    }

    void receive(const std::byte* row) override { join.take(port, row); }
    std::string role() const { return port == kLeft ? "left" : "right"; }

    IntervalJoin& join;
    std::size_t port;
    HeldColumns held;
    EntryQueue entries;
    /// Copies the row and computes its key. It returns Skipped, after the copy, if the key can match nothing.
    lower::Kernel prepare;
  };

  static constexpr Status kNoMatch{-1};

  lower::Kernel compile_output(const plan::Expr& match) {
    lower::Emitter code;
    lower::Expressions values(code, [&](const plan::Expression& column) {
      const std::size_t side = column.kind == Kind::Input ? kLeft : kRight;
      return sides_[side].held.emit_column(code, {code.row(side)}, column);
    });
    values.filter(match, kNoMatch);
    emit_output(values);
    return compile(code);
  }

  Chains& chains_of(Slot slot) { return *reinterpret_cast<Chains*>(table_.payload(slot)); }

  Slot slot_of(const KeyWord* key) {
    Slot slot = table_.find(key);
    if (slot == KeyTable::kAbsent) chains_of(slot = table_.insert(key)) = {};
    return slot;
  }

  void take(std::size_t side, const std::byte* row) {
    const lower::Kernel& prepare = sides_[side].prepare;
    const Status status = prepare.run(context(), &row);
    if (status > Status::Skipped) return drop(status, prepare, input(side), row);
    if (!has_time_for(row, side) || (status == Status::Skipped && (side == kRight || !join_.keeps_unmatched)))
      return;
    const Slot slot = status == Status::Done ? slot_of(key_.data()) : KeyTable::kAbsent;
    store(side,
          {nullptr, context().now, slot, slot != KeyTable::kAbsent && publish_matches(side, slot, row)});
    schedule_next();
  }

  /// Joins the new row with the other side's rows of its key. Returns whether any of them matched.
  bool publish_matches(std::size_t side, Slot slot, const std::byte* row) {
    bool is_matched = false;
    std::array<const std::byte*, 2> rows{};
    rows[side] = sides_[side].held.arrived();
    for (Entry* other = chains_of(slot)[1 - side].oldest; other != nullptr; other = other->next) {
      const Arena::Scope scratch = scratch_of_row();
      rows[1 - side] = other->row();
      const Status status = matched_.run(context(), rows.data());
      if (status == kNoMatch) continue;
      is_matched = other->is_matched = true;
      status == Status::Done ? publish_output() : drop(status, matched_, input(side), row);
    }
    return is_matched;
  }

  void store(std::size_t port, const Entry& header) {
    Side& side = sides_[port];
    std::byte* const row = side.entries.spare() + sizeof(Entry);
    auto* const entry = new (side.entries.spare()) Entry(header);
    copy_words(row, side.held.arrived(), side.held.layout().size());
    keep_strings(side.held.layout(), row, context().pool);
    side.entries.push();
    if (entry->slot == KeyTable::kAbsent) return;
    Chain& chain = chains_of(entry->slot)[port];
    (chain.oldest == nullptr ? chain.oldest : chain.newest->next) = entry;
    chain.newest = entry;
  }

  void expire(std::size_t side, const Entry& entry) {
    const RowLayout& held = sides_[side].held.layout();
    if (side == kLeft && join_.keeps_unmatched && !entry.is_matched) publish_unmatched(entry, held);
    release_strings(held, entry.row(), context().pool);
    if (entry.slot == KeyTable::kAbsent) return;
    Chains& chains = chains_of(entry.slot);
    chains[side].oldest = entry.next;
    if (entry.next == nullptr && chains[1 - side].oldest == nullptr) table_.erase(entry.slot);
  }

  void publish_unmatched(const Entry& entry, const RowLayout& held) {
    if (context().now > end_of_input_time_) return faults_.count_unrun_timer();
    const Arena::Scope scratch = scratch_of_row();
    const std::array rows{entry.row(), sides_[kRight].held.absent()};
    const Status status = unmatched_.run(context(), rows.data());
    status == Status::Done ? publish_output() : drop(status, unmatched_, held, entry.row());
  }

  Nanos due_of(std::size_t side) const {
    const EntryQueue& entries = sides_[side].entries;
    if (entries.empty()) return kEndOfTime;
    return std::min(shifted(reinterpret_cast<const Entry*>(entries.front())->time, *join_.within),
                    kEndOfTime - 1);
  }

  void schedule_next() { timer_.set(std::min(due_of(kLeft), due_of(kRight))); }

  const plan::IntervalJoin& join_;
  Faults& faults_;
  KeyLayout key_layout_;
  KeyTable table_;
  std::vector<KeyWord> key_;
  std::array<Side, 2> sides_;
  lower::Kernel matched_;
  lower::Kernel unmatched_;
  LazyTimer timer_ = new_timer();
  /// The clock at the end of input, or kEndOfTime until then.
  Nanos end_of_input_time_ = kEndOfTime;
};

}  // namespace

std::unique_ptr<Operator> make_interval_join(const OperatorSetup& setup) {
  return std::make_unique<IntervalJoin>(setup);
}

}  // namespace weir
