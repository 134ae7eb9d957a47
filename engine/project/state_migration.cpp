#include "project/state_migration.hpp"

#include <algorithm>
#include <ranges>

#include <fmt/core.h>

#include "base/diagnostics.hpp"
#include "base/text.hpp"
#include "formats/json/json_row.hpp"
#include "formats/row_converter.hpp"
#include "plan/passes/fingerprint.hpp"
#include "plan/passes/plan_diff.hpp"
#include "schema/constraints.hpp"

namespace weir {
namespace {

using TableIds = std::map<std::string_view, plan::TableId>;

TableIds table_ids_of(const plan::Plan& plan) {
  TableIds ids;
  for (plan::TableId id = 0; id < plan.tables.size(); ++id) ids[plan.tables[id].name] = id;
  return ids;
}

/// The node that counts the ids of each stream.
using IdCounters = std::map<std::string, plan::NodeId>;

IdCounters id_counters_of(const plan::Plan& plan) {
  IdCounters counters;
  for (plan::NodeId id = 0; id < plan.nodes.size(); ++id) {
    if (plan.nodes[id].frame_of_ids()) counters[plan.nodes[id].target] = id;
  }
  return counters;
}

auto tables_of(auto& state, const std::string& owner) {
  return std::ranges::subrange(state.lower_bound(owner + ":"), state.lower_bound(owner + ";"));
}

void move_tables(const SavedState& from, const std::string& old_owner, SavedState& to,
                 const std::string& new_owner) {
  for (auto& [name, table] : tables_of(to, new_owner))
    table.blocks = from.at(old_owner + name.substr(new_owner.size())).blocks;
}

// Collects the tables and columns that the new code would lose, and that `drops` does not allow.
class LossCheck {
 public:
  explicit LossCheck(const std::vector<std::string>& drops)
      : unused_drops(drops.begin(), drops.end()), drops_(drops) {}

  std::set<std::string> unused_drops;

  bool is_dropped(const std::string& name) {
    unused_drops.erase(name);
    return std::ranges::count(drops_, name) != 0;
  }
  void add(const std::string& name, const std::string& what) {
    if (is_dropped(name) || is_dropped(std::string(kDropAnything))) return;
    causes_.push_back(what);
    flags_.push_back("--drop " + name);
  }
  void throw_if_any() const {
    if (!causes_.empty())
      fail_at({}, "the new code would lose " + joined(causes_, "; "),
              "if that is meant, give " + joined(flags_, " "));
  }

 private:
  const std::vector<std::string>& drops_;
  std::vector<std::string> causes_;
  std::vector<std::string> flags_;
};

/// Returns whether the table's rows carry over to `now`, which is null if the new code lacks the table.
bool check_table(const plan::Table& old, const plan::Table* now, LossCheck& losses) {
  if (losses.is_dropped(old.name)) return false;
  if (now == nullptr) {
    losses.add(old.name, "the table " + old.name);
    return false;
  }
  const std::vector<std::string> lost = RowConverter(old.schema, now->schema).lost_columns();
  const std::vector<std::string> key = old.key_names();
  const auto keeps_key = [&](const std::string& name) {
    const Type& type = now->schema[*find_field(now->schema, name)].type;
    // A key column that becomes a double counts as changed, as different numbers may become the same double.
    return std::ranges::count(lost, name) == 0 &&
           (!type.contains(Type::Double) || type == old.schema[*find_field(old.schema, name)].type);
  };
  if (old.store.text != now->store.text || key != now->key_names() || !std::ranges::all_of(key, keeps_key)) {
    losses.add(old.name, fmt::format("the rows of {}, as its key or its store changes", old.name));
    return false;
  }
  if (old.store.text != plan::kMemoryStore && RowConverter::is_needed(old.schema, now->schema) &&
      !losses.is_dropped(std::string(kDropAnything)))
    fail_at({}, fmt::format("the columns of {} cannot change, as it is shared", old.name),
            "give the new table another name");
  for (const std::string& column : lost) {
    losses.add(old.name + "." + column,
               fmt::format("the column {}.{}{}", old.name, column,
                           find_field(now->schema, column) ? ", as its type changes" : ""));
  }
  return true;
}

/// Converts a block of a table's saved rows to the table's new columns.
std::string converted_rows(const plan::Table& old, const plan::Table& now, const StateTable::Block& block) {
  const RowLayout old_layout(old.schema);
  const RowLayout version({{"version", Type::Long}});
  RowConverter converter(old.schema, now.schema);
  std::vector<std::byte> bytes(old_layout.size());
  std::vector<std::byte> version_bytes(version.size());
  Arena arena;
  BinaryReader in(block.bytes);
  std::string rows;
  BinaryWriter out(rows);
  while (!in.is_at_end()) {
    arena.reset();
    in.row(old_layout.columns(), bytes.data(), arena);
    in.row(version.columns(), version_bytes.data(), arena);
    const std::byte* converted = converter.convert(bytes.data(), arena);
    ColumnFaults faults;
    if (converter.unfit_column())
      faults.add(RejectCode::TooLong,
                 fmt::format("column '{}' cannot hold its value", *converter.unfit_column()));
    for (const Column& column : converter.layout().columns()) meets_constraints(column, converted, &faults);
    if (!faults.empty()) {
      fail_at(
          {},
          fmt::format("the row {} of {} does not fit the new code: {}",
                      excerpt(json_row(old_layout, bytes.data())), old.name, faults.rejection().message),
          fmt::format("give a new column a DEFAULT, or let the table start empty with --drop {}", old.name));
    }
    out.row(converter.layout().columns(), converted);
    out.row(version.columns(), version_bytes.data());
  }
  return rows;
}

bool has_same_columns(const Schema& a, const Schema& b) {
  return plan::fingerprint_of(a) == plan::fingerprint_of(b);
}

/// Returns the state owners' names for the inputs that both executors have, with the same columns.
std::vector<std::string> unchanged_inputs(const Executor& before, const Executor& after) {
  std::map<std::string, std::uint64_t> old_columns;
  for (plan::InputId id = 0; id < before.plan().inputs.size(); ++id) {
    const StateOwner owner = before.owner_of(before.port(id));
    old_columns[owner.name] = owner.fingerprint;
  }
  std::vector<std::string> names;
  for (plan::InputId id = 0; id < after.plan().inputs.size(); ++id) {
    const StateOwner owner = after.owner_of(after.port(id));
    const auto old = old_columns.find(owner.name);
    if (old != old_columns.end() && old->second == owner.fingerprint) names.push_back(owner.name);
  }
  return names;
}

}  // namespace

bool can_carry_waiting_rows(const Executor& before, const Executor& after) {
  return after.options().max_delay != 0 &&
         unchanged_inputs(before, after).size() == before.plan().inputs.size();
}

TableDiff::TableDiff(const plan::Plan& before, const plan::Plan& after,
                     const std::vector<std::string>& drops) {
  const TableIds new_ids = table_ids_of(after);
  LossCheck losses(drops);
  for (const plan::Table& table : after.tables) new_tables.insert(table.name);
  for (const plan::Table& old : before.tables) {
    const auto id = new_ids.find(old.name);
    if (!check_table(old, id == new_ids.end() ? nullptr : &after.tables[id->second], losses)) continue;
    new_tables.erase(old.name);
    if (!has_same_columns(old.schema, after.tables[id->second].schema)) changed_tables.insert(old.name);
  }
  changed_tables.insert(new_tables.begin(), new_tables.end());

  const IdCounters counters = id_counters_of(after);
  for (const auto& [stream, node] : id_counters_of(before)) {
    if (!counters.contains(stream)) {
      losses.add(stream, "the count of next_id() in " + stream);
    } else if (!losses.is_dropped(stream)) {
      kept_ids.insert(stream);
    }
  }
  losses.throw_if_any();
  unused_drops = std::move(losses.unused_drops);
}

StateMigration::StateMigration(const Executor& before, const Executor& after,
                               const std::vector<std::string>& drops, plan::DiffRule rule)
    : before_(before.shared_plan()),
      after_(after.shared_plan()),
      old_owners_(before.graph().state_owners()),
      new_owners_(after.graph().state_owners()),
      tables_(*before_, *after_, drops),
      saved_(decode_state(keep(before.save()))),
      state_(decode_state(keep(after.save()))) {
  move_tables(saved_, kProjectOwner.name, state_, kProjectOwner.name);
  for (const auto& table : tables_of(saved_, kWarmUpOwner.name)) state_.insert(table);
  for (const std::string& owner : unchanged_inputs(before, after)) move_tables(saved_, owner, state_, owner);
  carry_tables();
  const plan::MatchedNodes same = plan::unchanged_nodes(*before_, *after_, tables_.changed_tables, rule);
  for (const auto& [id, owner] : new_owners_) {
    if (after_->nodes[id].is<plan::TableContents>()) continue;
    if (same[id]) {
      move_tables(saved_, old_owners_.at(*same[id]).name, state_, owner.name);
    } else {
      missing_.insert(id);
    }
  }
  carry_ids();
}

std::string_view StateMigration::keep(std::string bytes) {
  return *buffers_.emplace_back(std::make_unique<const std::string>(std::move(bytes)));
}

void StateMigration::carry_tables() {
  const TableIds old_ids = table_ids_of(*before_);
  for (plan::TableId id = 0; id < after_->tables.size(); ++id) {
    const plan::Table& table = after_->tables[id];
    if (!old_ids.contains(table.name) && table.store.text == plan::kMemoryStore)
      missing_.insert(after_->contents_of(id));
    if (tables_.new_tables.contains(table.name)) continue;
    const plan::TableId old = old_ids.at(table.name);
    const std::string& owner = new_owners_.at(after_->contents_of(id)).name;
    move_tables(saved_, old_owners_.at(before_->contents_of(old)).name, state_, owner);
    if (!tables_.changed_tables.contains(table.name)) continue;
    for (StateTable::Block& block : state_.at(owner + ":rows").blocks)
      block.bytes = keep(converted_rows(before_->tables[old], table, block));
  }
}

void StateMigration::carry_ids() {
  const IdCounters old_counters = id_counters_of(*before_);
  for (const auto& [stream, id] : id_counters_of(*after_)) {
    if (!old_counters.contains(stream)) continue;
    const plan::Node& node = after_->nodes[id];
    const plan::NodeId old = old_counters.at(stream);
    const std::string name = new_owners_.at(id).name + ":" + role_of_frame(*node.frame_of_ids());
    const StateTable& counter =
        saved_.at(old_owners_.at(old).name + ":" + role_of_frame(*before_->nodes[old].frame_of_ids()));
    state_.at(name).blocks =
        tables_.kept_ids.contains(stream) ? counter.blocks : std::vector<StateTable::Block>();
    id_counters_.insert(name);
    if (node.as<plan::Over>()->frames.size() == 1) missing_.erase(id);
  }
}

std::vector<plan::NodeId> StateMigration::missing() const { return {missing_.begin(), missing_.end()}; }

void StateMigration::add_node(plan::NodeId node, const SavedState& source, const std::string& from) {
  const std::string& owner = new_owners_.at(node).name;
  const auto source_of = [&](const std::string& name) {
    return source.find(from + name.substr(owner.size()));
  };
  for (const auto& [name, table] : tables_of(state_, owner)) {
    if (source_of(name) == source.end() || !has_same_types(source_of(name)->second, table)) return;
  }
  for (auto& [name, table] : tables_of(state_, owner)) {
    if (id_counters_.contains(name)) continue;
    table.blocks = source_of(name)->second.blocks;
    added_.insert(name);
  }
  missing_.erase(node);
}

void StateMigration::keep_equivalent() {
  if (missing_.empty()) return;
  const plan::MatchedNodes same = plan::equivalent_nodes(*before_, *after_, tables_.changed_tables);
  for (const plan::NodeId id : missing()) {
    if (same[id]) add_node(id, saved_, old_owners_.at(*same[id]).name);
  }
}

void StateMigration::keep_all_that_fits() {
  for (const plan::NodeId id : missing()) {
    if (!after_->nodes[id].follows_table()) add_node(id, saved_, new_owners_.at(id).name);
  }
}

// A query over a table counts the table's real rows when it is restored.
void StateMigration::take_missing_from(const Executor& rebuilt) {
  const SavedState source = decode_state(keep(rebuilt.save()));
  for (const plan::NodeId id : missing()) {
    if (!after_->nodes[id].is<plan::TableGroups>()) add_node(id, source, new_owners_.at(id).name);
  }
  const std::string clock = kProjectOwner.name + ":clock";
  state_.at(clock) = source.at(clock);
  added_.insert(clock);
}

std::string StateMigration::additions() const {
  SavedState tables;
  for (const std::string& name : added_) tables[name] = state_.at(name);
  return tables.empty() ? "" : encode_state(tables);
}

void StateMigration::add(std::string additions) {
  if (additions.empty()) return;
  for (auto& [name, table] : decode_state(keep(std::move(additions))))
    state_.at(name).blocks = std::move(table.blocks);
}

}  // namespace weir
