// What a Field records about its declaration: its default value, location and lineage. Not part of the API.
#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

namespace weir {

class SourceFile;

/// A range of a source file. `file` is null for what came from the command line or the API.
struct Location {
  std::shared_ptr<const SourceFile> file;
  std::uint32_t offset = 0;
  std::uint32_t length = 0;

  std::string_view text() const;
  std::string file_and_line() const;
};

struct DecimalValue {
  __int128_t units = 0;

  bool operator==(const DecimalValue&) const = default;
};

struct TupleValue;

/// One value that owns its bytes, for literals, defaults and saved state. Rows in flight never hold one. It
/// does not record its SQL type: a blob or a packed list is a string, and bools and times are integers.
using Value = std::variant<std::monostate, std::int64_t, DecimalValue, double, std::string, TupleValue>;

struct TupleValue {
  std::vector<Value> members;

  bool operator==(const TupleValue& other) const;
};

inline bool TupleValue::operator==(const TupleValue& other) const { return members == other.members; }

inline bool is_null(const Value& value) { return std::holds_alternative<std::monostate>(value); }

/// Whether a timestamp stands for what some zone's clocks show, or for an instant. A Date is a wall time that
/// is written without its time of day. A timestamp that is computed from several has the last of their kinds.
enum class TimeKind : std::uint8_t { Date, WallTime, Instant, Unknown };

/// Where a field comes from, through schema inheritance or through a query.
struct Lineage {
  /// Every schema that the field is inherited from, directly or not.
  std::vector<std::string> parents;
  /// A description of each declaration of the field, oldest first.
  std::vector<std::string> history;
  /// What a query has put in a timestamp column. Only the planner reads it.
  TimeKind time_kind = TimeKind::Instant;
};

}  // namespace weir
