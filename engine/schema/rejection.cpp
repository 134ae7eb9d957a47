#include "schema/rejection.hpp"

#include <fmt/core.h>

namespace weir {

Schema reject_schema(const Schema& stream) {
  Schema schema;
  for (const Field& field : stream) schema.push_back({field.name, field.type});
  for (const std::string name : {"errorCode", "errorMessage", "errorSource", "errorRaw"}) {
    // A stream that reads a file of rejects has these names itself.
    if (auto own = find_field(schema, name)) {
      std::string renamed = name;
      while (find_field(schema, renamed)) renamed += '_';
      schema[*own].name = renamed;
    }
    schema.push_back({name, Type::String});
  }
  return schema;
}

void ColumnFaults::add(RejectCode code, std::string_view message) {
  code_ = empty() ? code : RejectCode::SeveralColumns;
  if (!empty()) message_ += "; ";
  message_ += message;
}

void ColumnFaults::add_null(const Field& field) {
  add(RejectCode::Null, fmt::format("column '{}' must not be NULL", field.name));
}

}  // namespace weir
