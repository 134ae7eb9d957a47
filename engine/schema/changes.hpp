// The schema of CHANGES(table), the stream of a table's inserts, updates and removals.
#pragma once

#include <algorithm>

#include "schema/schema.hpp"

namespace weir {

enum class ChangeType : std::int32_t { Insert = 1, Remove = 2, Update = 3 };

enum ChangeColumn : std::size_t { kChangeType, kStoreName, kTableName, kChangedKey, kOldRow, kNewRow };

inline Schema changes_schema(const Schema& table) {
  Schema members;
  std::ranges::transform(table, std::back_inserter(members), unconstrained);
  const Type row = Type::tuple(std::move(members));
  return {{"changeType", Type::Int},
          {"storeName", Type::String},
          {"tableName", Type::String},
          {"key", Type::String},
          {"old", row},
          {"new", row}};
}

}  // namespace weir
