// Journals the replies of shared tables' stores, and replays them. A store's reply is recorded like any
// input step.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>

#include "journal/writer.hpp"
#include "store/store_driver.hpp"

namespace weir::journal {

/// The journal ends in the middle of an input step, whose write to a store has no outcome yet.
class IncompleteInput : public Error {
 public:
  IncompleteInput() : Error("the journal ends in the middle of an input") {}
};

/// The state that all the store links of one project share.
struct StoreLog {
  /// Set only during replay. Returns the next recorded reply, if it is for this table.
  std::function<std::optional<StoreEvent>(const std::string& table)> next_recorded = {};
  /// False if the replay runs other code than was recorded. That code's writes are then simulated, among the
  /// recorded writes of other projects.
  bool is_same_code = true;

  /// If set, the real stores take over at the end of the journal, and their replies are recorded here.
  Writer* writer = nullptr;
  HealthBoard* health = nullptr;
  std::function<void()> on_changes = {};
};

/// Wraps each driver so that its links go through `store_log`. A driver may be null if its store is never
/// contacted.
StoreDrivers with_store_log(const StoreDrivers& drivers, const std::shared_ptr<StoreLog>& store_log);

/// The name of the mark whose `text` is the position of the table's StoreLink.
inline std::string store_mark(const std::string& table) { return "store:" + table; }

}  // namespace weir::journal
