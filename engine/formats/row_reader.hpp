#pragma once

#include <string>

#include "base/arena.hpp"
#include "schema/rejection.hpp"

namespace weir {

/// Reads a text file as the rows of a stream.
class RowReader {
 public:
  RowReader(const RowReader&) = delete;
  RowReader& operator=(const RowReader&) = delete;
  virtual ~RowReader() = default;

  /// The next row, which is in `arena` with its strings. Null if the bytes at hand hold no more.
  virtual const std::byte* next(Arena& arena) = 0;
  /// Why the latest row does not fit, if it does not. Then what could not be read is NULL in it.
  const ColumnFaults& faults() const { return faults_; }
  /// Of the latest row, and valid until the next call of any other function.
  RowOrigin origin();

  /// Reads until it has what comes before the rows. Otherwise `next` sees to that, and may throw for it.
  virtual void await_header() {}
  /// Gives whether there is text that is no whole row yet. That is then the latest row, and unreadable.
  bool give_up_rest();

  /// Reads from the file once. Call it only after `next` has given null, and not at the end.
  virtual void fill() = 0;
  virtual bool at_end() const = 0;

 protected:
  explicit RowReader(std::string name) : name_(std::move(name)) {}

  const std::string& name() const { return name_; }

  void start_row(std::uint64_t line, std::string_view raw) {
    line_ = line;
    raw_ = raw;
    faults_.clear();
  }

  ColumnFaults& row_faults() { return faults_; }

 private:
  /// That text, and its line.
  virtual std::pair<std::string_view, std::uint64_t> rest() = 0;

  std::string name_;
  std::uint64_t line_ = 0;
  std::string_view raw_;
  ColumnFaults faults_;
  std::string origin_source_;
  std::string origin_raw_;
};

}  // namespace weir
