// Tells whether a request has the same rows as an earlier one with its Idempotency-Key.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "schema/row_layout.hpp"

namespace weir {

/// A running hash for each column of a sequence of rows. Two digests can thus be compared after a deploy has
/// added or dropped columns. Journals store the hashes, so the hash function must never change.
class RowDigest {
 public:
  explicit RowDigest(const RowLayout& layout);

  void add(const std::byte* row);

  /// For each column, a hash of its name and type, and one of its values.
  std::string_view bytes() const {
    return {reinterpret_cast<const char*>(hashes_.data()), hashes_.size() * sizeof(ColumnHash)};
  }
  enum class Match {
    Same,
    /// The columns that both have are the same, but a deploy has added, dropped or retyped others.
    SameInCommon,
    NothingInCommon,
    Different,
  };
  Match compare(std::string_view stored) const;

 private:
  struct ColumnHash {
    std::uint64_t column;
    std::uint64_t values;
  };

  std::vector<Column> columns_;
  std::vector<ColumnHash> hashes_;
  std::string scratch_;
};

/// The digest that release 0.3.0 stored: one hash of whole rows, and one hash of their schema.
class WholeRowDigest {
 public:
  /// Hashes only the leading columns of `layout` that match `schema_hash`. If none do, `matches` is always
  /// false.
  WholeRowDigest(const RowLayout& layout, std::uint64_t schema_hash);

  void add(const std::byte* row);
  bool matches(std::uint64_t stored) const { return !columns_.empty() && hash_ == stored; }

 private:
  std::vector<Column> columns_;
  std::uint64_t hash_ = 0;
  std::string scratch_;
};

}  // namespace weir
