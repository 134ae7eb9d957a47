// Continuous queries over a table. They only record which slots change, and read those rows at their own
// turn, after all the table's writers. So they never see half an update.
#include <algorithm>
#include <ranges>
#include <utility>

#include "base/memory/give_back.hpp"
#include "operators/core/operator.hpp"
#include "operators/keyed/keyed_aggregates.hpp"
#include "operators/table/changing_sums.hpp"

namespace weir {
namespace {

using lower::GroupEntry;
using lower::GroupHead;
using lower::Status;

class TableQueryOperator : public Operator, TableWatcher {
 public:
  void on_change(Slot slot, const std::byte* /*old_row*/, const std::byte* /*new_row*/) override {
    if (slot >= is_changed_.size()) is_changed_.resize(std::size_t{slot} + 1);
    if (is_changed_[slot]) return;
    is_changed_[slot] = true;
    changed_.push_back(slot);
    wake();
  }

  void take_waiting_rows() override {
    for (const Slot slot : changed_) {
      const Arena::Scope scratch = scratch_of_row();
      is_changed_[slot] = false;
      apply_change(slot);
    }
    changed_.clear();
  }

  void release_buffers() override {
    Operator::release_buffers();
    give_back(changed_);
    is_changed_ = std::vector<bool>();
  }

 protected:
  TableQueryOperator(const OperatorSetup& setup, plan::TableId table)
      : Operator(setup), table_(setup.execution_context.tables[table]) {
    table_.watch(*this);
  }

  const StoredTable& table() const { return table_; }
  /// Calls `receive` with the row that the changed slot has now, if any.
  virtual void apply_change(Slot slot) {
    if (table_.has(slot)) receive(table_.row(slot));
  }

 private:
  StoredTable& table_;
  std::vector<Slot> changed_;
  std::vector<bool> is_changed_;
};

// A query with no aggregate: it filters each new or changed row, and computes its outputs.
class TableRows final : public TableQueryOperator {
 public:
  explicit TableRows(const OperatorSetup& setup)
      : TableQueryOperator(setup, setup.node.as<plan::TableRows>()->table) {
    lower::Emitter code;
    lower::Expressions values(code, lower::input_columns(code, input()));
    emit_output(values);
    kernel_ = compile(code);
  }

  void receive(const std::byte* row) override { publish_or_drop(kernel_.run(context(), &row), kernel_, row); }

 private:
  lower::Kernel kernel_;
};

std::byte* bytes_of(GroupEntry* entry) { return reinterpret_cast<std::byte*>(entry); }

// A query with aggregates. Each row that passes the filter has an entry with its aggregates' arguments, so
// removing the row computes nothing, and cannot fail.
class TableGroups final : public TableQueryOperator {
 public:
  explicit TableGroups(const OperatorSetup& setup)
      : TableQueryOperator(setup, setup.node.as<plan::TableGroups>()->table),
        group_(node().as<plan::TableGroups>()->group),
        groups_(*setup.keys.front(), group_.keys,
                keyed_aggregation(group_.aggregates, lower::Lifetime::Changing), context()),
        sums_(aggregation()),
        spare_(context().pool.allocate(aggregation().entry_size())) {
    lower::Emitter preparing;
    lower::Expressions arguments(preparing, lower::input_columns(preparing, input()));
    arguments.filter(group_.filter);
    groups_.emit_preparation(arguments, preparing.dereference(spare_));
    prepare_ = compile(preparing);

    lower::Emitter adding;
    aggregation().emit_add(site_in(adding));
    add_ = compile(adding);
    lower::Emitter removing;
    aggregation().emit_remove(site_in(removing));
    remove_ = compile(removing);

    lower::Emitter code;
    lower::Expressions values(
        code, [&](const plan::Expression& part) { return groups_.emit_part(site_in(code), part); });
    emit_output(values);
    output_ = compile(code);
  }

  void receive(const std::byte* row) override {
    const Status status = prepare_.run(context(), &row);
    if (status != Status::Done) return drop(status, prepare_, input(), row);
    add_spare(changed_slot_, touched(group_of_row()));
  }

  void take_waiting_rows() override {
    TableQueryOperator::take_waiting_rows();
    for (const Slot group : touched_) publish_group(group);
    touched_.clear();
    groups_.states().collect();
  }

  void on_tables_loaded() override {
    if (!group_.keys.empty()) return;
    lower::KeyCodec keys(groups_.key_layout(), context());
    touched(group_of(keys.encode({})));
    wake();
  }

  void save(const StateWriter& state) const override {
    groups_.save(state, "groups");
    lower::KeyCodec keys(groups_.key_layout(), context());
    const RowLayout& arguments = aggregation().arguments();
    StateRows rows =
        state.add("rows", concatenated(concatenated(keys.row_layout().schema(), arguments.schema()),
                                       table().key_layout().schema()));
    // Restoring puts each entry at the head of its list, so the entries are saved from the last to the first.
    std::vector<std::pair<Slot, GroupEntry*>> entries;
    groups_.states().for_each([&](const std::byte* each) {
      for (GroupEntry* entry = reinterpret_cast<const GroupHead*>(each)->first; entry != nullptr;
           entry = entry->next)
        entries.emplace_back(entry->group, entry);
    });
    std::vector<Column> table_key;
    for (const std::size_t column : table().declaration().key) table_key.push_back(table().layout()[column]);
    for (const auto& [group, entry] : std::views::reverse(entries))
      rows.add(RowPart(keys, groups_.states().table().key(group)), RowPart(arguments, bytes_of(entry)),
               RowPart(table_key, table().row(entry->row)));
  }

  // As in a sliding frame, adding the rows again rebuilds the heaps, and the sums are then overwritten with
  // their saved totals.
  void restore(const StateReader& state) override {
    lower::KeyCodec keys(groups_.key_layout(), context());
    lower::KeyCodec table_keys(table().key_layout(), context());
    for (const StateRow& row : state.rows("rows")) {
      aggregation().arguments().write(spare_, std::span(row).subspan(group_.keys.size()));
      const StateRow table_key(row.end() - std::ssize(table().declaration().key), row.end());
      add_spare(table().find(table_keys.encode(table_key)), group_of(keys.encode(row)));
    }
    if (state.rows("rows").empty() && is_new_) add_existing_rows();
    groups_.restore(state, "groups");
  }

 private:
  void forget_all() {
    give_back(entries_);
    give_back(touched_);
    sums_.forget_all();
    spare_ = context().pool.allocate(aggregation().entry_size());
    is_new_ = false;
  }

  // A new query may be restored over a table that already has rows. This adds them, and publishes nothing.
  void add_existing_rows() {
    std::vector<Slot> slots;
    table().find_all(slots);
    for (const Slot slot : slots) {
      const std::byte* row = table().row(slot);
      if (prepare_.run(context(), &row) == Status::Done) add_spare(slot, group_of_row());
    }
  }

  const lower::Aggregation& aggregation() const { return groups_.aggregation(); }
  Slot group_of(const KeyWord* key) { return groups_.states().slot_of(groups_.states().start(key)); }
  Slot group_of_row() { return groups_.states().slot_of(groups_.state_of_row()); }
  GroupHead& head_of(Slot group) { return *reinterpret_cast<GroupHead*>(groups_.states().at(group)); }

  // A kernel that works on a group takes the group's state as its first argument, and an entry as its second.
  lower::AccumulatorTarget site_in(lower::Emitter& code) const {
    return {code, {ir::Program::kFirst}, {ir::Program::kSecond}};
  }
  Status run_on(const lower::Kernel& kernel, Slot group, GroupEntry* entry = nullptr) {
    return kernel.run_on(context(), groups_.states().at(group), entry);
  }

  Slot touched(Slot group) {
    if (!std::exchange(head_of(group).is_touched, true)) touched_.push_back(group);
    return group;
  }

  void apply_change(Slot slot) override {
    if (slot < entries_.size() && entries_[slot] != nullptr)
      remove_entry(std::exchange(entries_[slot], nullptr));
    changed_slot_ = slot;
    TableQueryOperator::apply_change(slot);
  }

  void add_spare(Slot row, Slot group) {
    keep_strings(aggregation().arguments(), spare_, context().pool);
    auto* entry = reinterpret_cast<GroupEntry*>(
        std::exchange(spare_, context().pool.allocate(aggregation().entry_size())));
    *entry = {std::exchange(head_of(group).first, entry), nullptr, group, row};
    if (entry->next != nullptr) entry->next->previous = entry;
    if (row >= entries_.size()) entries_.resize(std::size_t{row} + 1);
    entries_[row] = entry;
    run_on(add_, group, entry);
    sums_.change(*entry, 1);
  }

  void remove_entry(GroupEntry* entry) {
    const Slot group = touched(entry->group);
    (entry->previous != nullptr ? entry->previous->next : head_of(group).first) = entry->next;
    if (entry->next != nullptr) entry->next->previous = entry->previous;
    sums_.change(*entry, -1);
    if (run_on(remove_, group, entry) != Status::Done)
      sums_.refresh(group, groups_.states().at(group), head_of(group).first);
    release_strings(aggregation().arguments(), bytes_of(entry), context().pool);
    context().pool.release(bytes_of(entry), aggregation().entry_size());
  }

  void publish_group(Slot group) {
    const Arena::Scope scratch = scratch_of_row();
    GroupHead& head = head_of(group);
    head.is_touched = false;
    const Status status = run_on(output_, group);
    if (status == Status::Done) {
      publish_output();
    } else if (status != Status::Skipped) {
      if (!codec_) codec_.emplace(groups_.key_layout(), context());
      fail(output_.message_of(status), codec_->row_layout(),
           codec_->decode(groups_.states().table().key(group)), Dropped::Result);
    }
    if (head.first != nullptr) return;
    sums_.forget(group);
    groups_.states().erase(groups_.states().at(group));
  }

  const plan::Group& group_;
  KeyedAggregates groups_;
  ChangingSums sums_;
  std::byte* spare_;
  /// Each row's entry, or null. Indexed by the table's slots.
  std::vector<GroupEntry*> entries_;
  Slot changed_slot_ = 0;
  std::vector<Slot> touched_;
  lower::Kernel prepare_;
  lower::Kernel add_;
  lower::Kernel remove_;
  lower::Kernel output_;
  std::optional<lower::KeyCodec> codec_;
  bool is_new_ = true;
  Pool::OnClear on_clear_{context().pool, [this] { forget_all(); }};
};

}  // namespace

std::unique_ptr<Operator> make_table_rows(const OperatorSetup& setup) {
  return std::make_unique<TableRows>(setup);
}
std::unique_ptr<Operator> make_table_groups(const OperatorSetup& setup) {
  return std::make_unique<TableGroups>(setup);
}

}  // namespace weir
