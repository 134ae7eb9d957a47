// Shared tables under a journal: what a store says is an input like any other.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>

#include "journal/writer.hpp"
#include "store/store_driver.hpp"

namespace weir::journal {

/// The journal ends in the middle of an input, whose write to a store has no outcome yet.
class IncompleteInput : public Error {
 public:
  IncompleteInput() : Error("the journal ends in the middle of an input") {}
};

/// What the links of one project share.
struct StoreLog {
  /// While the journal is played: what the store said next, if that was of this table.
  std::function<std::optional<StoreEvent>(const std::string& table)> play = {};
  /// Otherwise other code runs than was recorded. Its writes then all succeed, among those that other
  /// projects made.
  bool is_same_code = true;

  /// If set, the stores are asked once the journal has no more to say.
  Writer* writer = nullptr;
  Log* log = nullptr;
  std::function<void()> on_news = {};
};

/// A driver may be null, if its store is never asked.
StoreDrivers logged(const StoreDrivers& drivers, const std::shared_ptr<StoreLog>& store_log);

/// Its text is the position of the table's link.
inline std::string store_mark(const std::string& table) { return "store:" + table; }

}  // namespace weir::journal
