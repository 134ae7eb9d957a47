#include "schema/rejection.hpp"

#include <fmt/core.h>

#include "base/text.hpp"

namespace weir {

Schema reject_schema(const Schema& stream) {
  Schema schema;
  for (const Field& field : stream) schema.push_back(unconstrained(field));
  for (const std::string_view name : kRejectColumns) {
    // A stream that reads a file of rejects has these names itself, so its own column is renamed.
    if (auto own = find_field(schema, name)) {
      std::string renamed(name);
      while (find_field(schema, renamed)) renamed += '_';
      schema[*own].name = renamed;
    }
    schema.push_back({std::string(name), Type::String});
  }
  return schema;
}

void ColumnFaults::add(RejectCode code, std::string_view message) {
  code_ = empty() ? code : RejectCode::SeveralColumns;
  if (count_++ != 0) message_ += "; ";
  message_ += message;
}

void ColumnFaults::add_null(const Column& column) {
  add(RejectCode::Null, fmt::format("column '{}' must not be NULL", column.path));
}

void ColumnFaults::add_too_long(const Column& column, std::string_view text) {
  add(RejectCode::TooLong,
      fmt::format("column '{}' is {}, but '{}' has too many {}", column.path, column.type.name(),
                  excerpt(text), column.type == Type::String ? "characters" : "digits"));
}

}  // namespace weir
