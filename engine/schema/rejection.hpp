#pragma once

#include <string>
#include <string_view>

#include "schema/schema.hpp"

namespace weir {

enum class RejectCode { Unreadable = 2, Null = 4, SeveralColumns = 16, Late = 32 };

/// Where a row came from: `file:line` and its text there.
struct RowOrigin {
  std::string_view source;
  std::string_view raw;
};

/// Why a row does not fit its input stream.
struct Rejection {
  RejectCode code;
  std::string_view message;
};

/// The stream's columns without their constraints, then errorCode, errorMessage, errorSource and errorRaw.
Schema reject_schema(const Schema& stream);

/// Gathers what is wrong with the columns of one row.
class ColumnFaults {
 public:
  void add(RejectCode code, std::string_view message);
  void add_null(const Field& field);
  void clear() { message_.clear(); }

  bool empty() const { return message_.empty(); }
  /// Valid until this changes.
  Rejection rejection() const { return {code_, message_}; }

 private:
  RejectCode code_{};
  std::string message_;
};

}  // namespace weir
