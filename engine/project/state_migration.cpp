#include "project/state_migration.hpp"

#include <algorithm>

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

void move_tables(SavedState& from, const std::string& old_owner, SavedState& to,
                 const std::string& new_owner) {
  for (auto table = to.lower_bound(new_owner + ":");
       table != to.end() && table->first.starts_with(new_owner + ":"); ++table)
    table->second.blocks = std::move(from.at(old_owner + table->first.substr(new_owner.size())).blocks);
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

StateMigration::StateMigration(const Executor& before, const Executor& after,
                               const std::vector<std::string>& drops) {
  const TableIds old_ids = table_ids_of(before.plan());
  const TableIds new_ids = table_ids_of(after.plan());
  LossCheck losses(drops);
  for (const plan::Table& table : after.plan().tables) new_tables.insert(table.name);
  for (const plan::Table& old : before.plan().tables) {
    const auto id = new_ids.find(old.name);
    if (check_table(old, id == new_ids.end() ? nullptr : &after.plan().tables[id->second], losses))
      new_tables.erase(old.name);
  }
  losses.throw_if_any();
  unused_drops = std::move(losses.unused_drops);

  const auto keep = [this](std::string bytes) -> std::string_view {
    return *buffers.emplace_back(std::make_unique<const std::string>(std::move(bytes)));
  };
  SavedState saved = decode_state(keep(before.save()));
  state = decode_state(keep(after.save()));
  move_tables(saved, kProjectOwner.name, state, kProjectOwner.name);
  for (const std::string& owner : unchanged_inputs(before, after)) move_tables(saved, owner, state, owner);

  const std::map<Rank, StateOwner> old_owners = before.graph().state_owners();
  const std::map<Rank, StateOwner> new_owners = after.graph().state_owners();
  changed_tables = new_tables;
  for (const auto& [name, id] : new_ids) {
    const plan::Table& table = after.plan().tables[id];
    if (new_tables.contains(table.name)) continue;
    const plan::Table& old = before.plan().tables[old_ids.at(name)];
    const std::string& owner = new_owners.at(after.plan().contents_of(id)).name;
    move_tables(saved, old_owners.at(before.plan().contents_of(old_ids.at(name))).name, state, owner);
    if (has_same_columns(old.schema, table.schema)) continue;
    for (StateTable::Block& block : state.at(owner + ":rows").blocks)
      block.bytes = keep(converted_rows(old, table, block));
    changed_tables.insert(table.name);
  }

  const auto same = plan::unchanged_nodes(before.plan(), after.plan(), changed_tables);
  for (const auto& [id, owner] : new_owners) {
    const plan::Node& node = after.plan().nodes[id];
    if (node.is<plan::TableContents>()) continue;
    if (same[id]) {
      move_tables(saved, old_owners.at(*same[id]).name, state, owner.name);
    } else {
      emptied.insert(node.target);
    }
  }
}

}  // namespace weir
