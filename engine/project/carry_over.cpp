#include "project/carry_over.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "base/diagnostics.hpp"
#include "base/text.hpp"
#include "formats/json_row.hpp"
#include "formats/row_converter.hpp"
#include "plan/comparison.hpp"
#include "plan/fingerprint.hpp"
#include "schema/constraints.hpp"

namespace weir {
namespace {

const plan::Table* table_called(const std::string& name, const plan::Plan& plan) {
  const auto found = std::ranges::find(plan.tables, name, &plan::Table::name);
  return found == plan.tables.end() ? nullptr : &*found;
}

std::string owner_of(const plan::Table& table, const Machine& machine) {
  return machine.graph()
      .state_owners()
      .at(machine.plan().contents_of(&table - machine.plan().tables.data()))
      .name;
}

void move_tables(SavedState& from, const std::string& old_owner, SavedState& to,
                 const std::string& new_owner) {
  for (auto table = to.lower_bound(new_owner + ":");
       table != to.end() && table->first.starts_with(new_owner + ":"); ++table)
    table->second.rows = std::move(from.at(old_owner + table->first.substr(new_owner.size())).rows);
}

class Losses {
 public:
  explicit Losses(const std::vector<std::string>& drops) : idle(drops.begin(), drops.end()), drops_(drops) {}

  std::set<std::string> idle;

  bool is_dropped(const std::string& name) {
    idle.erase(name);
    return std::ranges::count(drops_, name) != 0;
  }
  void add(const std::string& name, const std::string& what) {
    if (is_dropped(name) || is_dropped(std::string(kDropAnything))) return;
    causes_.push_back(what);
    flags_.push_back("--drop " + name);
  }
  void refuse_any() const {
    if (!causes_.empty())
      fail_at({}, "the new code would lose " + joined(causes_, "; "),
              "if that is meant, give " + joined(flags_, " "));
  }

 private:
  const std::vector<std::string>& drops_;
  std::vector<std::string> causes_;
  std::vector<std::string> flags_;
};

/// Gives whether its rows carry over.
bool check_table(const plan::Table& old, const plan::Table* now, Losses& losses) {
  if (losses.is_dropped(old.name)) return false;
  if (now == nullptr) {
    losses.add(old.name, "the table " + old.name);
    return false;
  }
  const std::vector<std::string> lost = RowConverter(old.schema, now->schema).lost_columns();
  const std::vector<std::string> key = old.key_names();
  const auto keeps_key = [&](const std::string& name) {
    const Type& type = now->schema[*find_field(now->schema, name)].type;
    // Different numbers may be one double.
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

// Each row ends with its version.
void convert_rows(const plan::Table& old, const plan::Table& now, std::vector<StateRow>& rows) {
  const RowLayout old_layout(old.schema);
  RowConverter converter(old.schema, now.schema);
  std::vector<std::byte> bytes(old_layout.size());
  Arena arena;
  for (StateRow& row : rows) {
    arena.reset();
    old_layout.write(bytes.data(), row);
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
    row = concatenated(converter.layout().read(converted), {row.back()});
  }
}

bool has_same_columns(const Schema& a, const Schema& b) {
  return plan::fingerprint_of(a) == plan::fingerprint_of(b);
}

std::optional<plan::InputId> same_input(const Machine& before, plan::InputId input, const Machine& after) {
  for (plan::InputId id = 0; id < after.plan().inputs.size(); ++id) {
    if (after.owner_of(after.port(id)).name == before.owner_of(before.port(input)).name &&
        has_same_columns(after.port(id).layout.schema(), before.port(input).layout.schema()))
      return id;
  }
  return std::nullopt;
}

}  // namespace

bool can_carry_waiting_rows(const Machine& before, const Machine& after) {
  for (plan::InputId id = 0; id < before.plan().inputs.size(); ++id) {
    if (!same_input(before, id, after)) return false;
  }
  return after.options().max_delay != 0;
}

CarryOver::CarryOver(const Machine& before, const Machine& after, const std::vector<std::string>& drops) {
  Losses losses(drops);
  for (const plan::Table& table : after.plan().tables) new_tables.insert(table.name);
  for (const plan::Table& old : before.plan().tables) {
    if (check_table(old, table_called(old.name, after.plan()), losses)) new_tables.erase(old.name);
  }
  losses.refuse_any();
  idle_drops = std::move(losses.idle);

  SavedState saved = before.save();
  state = after.save();
  move_tables(saved, kProjectOwner.name, state, kProjectOwner.name);
  for (plan::InputId id = 0; id < before.plan().inputs.size(); ++id) {
    const std::string owner = before.owner_of(before.port(id)).name;
    if (same_input(before, id, after)) move_tables(saved, owner, state, owner);
  }

  changed_tables = new_tables;
  for (const plan::Table& table : after.plan().tables) {
    if (new_tables.contains(table.name)) continue;
    const plan::Table& old = *table_called(table.name, before.plan());
    const std::string owner = owner_of(table, after);
    move_tables(saved, owner_of(old, before), state, owner);
    if (has_same_columns(old.schema, table.schema)) continue;
    convert_rows(old, table, state.at(owner + ":rows").rows);
    changed_tables.insert(table.name);
  }

  const auto same = plan::unchanged_nodes(before.plan(), after.plan(), changed_tables);
  const auto old_owners = before.graph().state_owners();
  for (const auto& [id, owner] : after.graph().state_owners()) {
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
