// Retention pins, which stop keep_journal from trimming rows that a reader still needs.
#pragma once

#include <atomic>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "journal/marks.hpp"

namespace weir::journal {

/// While a pin lives, the journal can reproduce all of `stream` after its first `rows` rows. The reader
/// advances `rows` as it stores them durably.
struct RetentionPin {
  /// Empty for a pin that keeps the whole journal.
  std::string stream;
  Numbering numbering = Numbering::Live;
  std::atomic<std::uint64_t> rows;
};

/// The pins on one journal. Any thread may call it.
class Retention {
 public:
  std::shared_ptr<RetentionPin> pin(std::string stream, std::uint64_t rows,
                                    Numbering numbering = Numbering::Live);
  std::shared_ptr<RetentionPin> pin_all() { return pin({}, 0); }
  /// Whether a journal that began at a checkpoint with these marks would have all the pinned rows.
  bool allows_start_at(const Marks& marks) const;

 private:
  mutable std::mutex mutex_;
  std::vector<std::weak_ptr<const RetentionPin>> pins_;
};

}  // namespace weir::journal
