// Why an input row is rejected, and the schema of the REJECT stream that reports it.
#pragma once

#include <array>
#include <string>
#include <string_view>

#include "schema/row_layout.hpp"

namespace weir {

enum class RejectCode { Unreadable = 2, Null = 4, TooLong = 8, SeveralColumns = 16, Late = 32 };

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

constexpr std::array<std::string_view, 4> kRejectColumns{"errorCode", "errorMessage", "errorSource",
                                                         "errorRaw"};

/// The schema of a REJECT stream: the input stream's columns without their constraints, then kRejectColumns.
Schema reject_schema(const Schema& stream);

/// Collects the errors in the columns of one row.
class ColumnFaults {
 public:
  void add(RejectCode code, std::string_view message);
  void add_null(const Column& column);
  /// For a string with too many characters, or a decimal with too many digits.
  void add_too_long(const Column& column, std::string_view text);
  void clear() {
    message_.clear();
    count_ = 0;
  }

  bool empty() const { return count_ == 0; }
  std::size_t count() const { return count_; }
  /// The message is valid until this object changes.
  Rejection rejection() const { return {code_, message_}; }

 private:
  RejectCode code_{};
  std::size_t count_ = 0;
  std::string message_;
};

}  // namespace weir
