#pragma once

#include <string>

#include "journal/writer.hpp"
#include "runtime/notice.hpp"
#include "runtime/receipt.hpp"

namespace weir {

/// Rows that may come again after a crash or a retry. A mark in the journal says how many of them the project
/// has had, and those are dropped. Each series begins with a Start notice.
class Series {
 public:
  enum class Kind {
    /// Of a binding: the notice gives their numbers.
    Numbered,
    /// Each file comes from its first row. Its mark has a BytesRead for its run and its hashes.
    Files,
    /// Of a request with an Idempotency-Key, which must have the same rows each time.
    Request,
  };
  static constexpr Nanos kLifeOfKeys = kDay;

  /// A file's name is added to `name`.
  Series(Kind kind, std::string name) : kind_(kind), prefix_(std::move(name)) {}

  void hear(const Notice& notice, const RowLayout& layout, journal::Writer& journal, Receipt& receipt);
  /// Whether the next row is to be dropped.
  bool drops(const RowLayout& layout, const std::byte* row, journal::Writer& journal, Receipt& receipt);
  /// Otherwise it is journalled, with these bytes.
  void count(std::string_view bytes, journal::Writer& journal);
  /// That row has been rejected.
  void count_reject(journal::Writer& journal) { ++changed_mark(journal).rejected; }

 private:
  bool repeats_request(const RowLayout& layout, const std::byte* row, const journal::Mark& known);
  void start(const Notice& notice, const RowLayout& layout, journal::Writer& journal);
  void end(const Notice& notice, journal::Writer& journal, Receipt& receipt);
  const journal::Mark& mark(const journal::Writer& journal) const;
  journal::Mark& changed_mark(journal::Writer& journal);

  Kind kind_;
  std::string prefix_;
  std::string name_;
  /// A request has its columns for a run, as hashes are compared only under the same ones.
  Position position_;
  std::uint64_t first_hash_ = 0;
  std::uint64_t hash_ = 0;
  std::string scratch_;
  journal::Mark* changed_ = nullptr;
  std::uint64_t changed_in_commit_ = 0;
};

}  // namespace weir
