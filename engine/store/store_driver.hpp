// The interface of shared stores, such as Redis, which keep tables that other projects and programs also
// write.
//
// A project reads only its own replica, and a replica changes only when its store says so. So the store puts
// all commits, local and remote, in one order, and every replica sees them in that order. The default store,
// `memory`, has no driver: its replica is the table.
#pragma once

#include <functional>
#include <map>
#include <memory>
#include <span>
#include <vector>

#include "base/health/health_board.hpp"
#include "schema/row_layout.hpp"

namespace weir {

/// The number of the commit that wrote a row. In each table the numbers rise from 1, and may skip.
using Version = std::uint64_t;
/// The version of a row that does not exist.
constexpr Version kNoVersion = 0;

/// One commit that a store reports. `row` has the table's layout, and is borrowed for the call. For a
/// removal, only its key columns are meaningful.
struct StoreChange {
  const std::byte* row;
  bool removes = false;
  Version version;
};

/// A write to a store, as a compare-and-set on one key.
struct StoreWrite {
  const std::byte* row;
  bool removes;
  /// The version of the key's row that the writer has seen.
  Version expected;
  /// Counts the writer's attempts from 1. Together with the writer's id, it lets a store deduplicate a write
  /// that is sent again.
  std::uint64_t number;
};

/// A project's local copy of a shared table, to which a StoreLink delivers changes.
class Replica {
 public:
  virtual void apply(const StoreChange& change) = 0;
  /// Delivers a full snapshot, at the start and after a gap in the store's changes. The replica applies the
  /// differences from its own rows as changes.
  virtual void reload(std::span<const StoreChange> rows) = 0;
  /// The replica's rows, in no particular order and valid until it changes. A store that has lost rows gets
  /// them back from these.
  virtual std::vector<StoreChange> snapshot() const = 0;

 protected:
  ~Replica() = default;
};

/// Whether a link that resumes another writes under that link's id, or under its own.
enum class WriterIdentity { Same, New };

/// One project's link to one table of a store. It commits and polls only while that project runs an input
/// step, so a journal can wrap it, record its replies, and stand in for it on replay.
class StoreLink {
 public:
  virtual ~StoreLink() = default;

  /// The writer's id and how far it has read the store's changes, as text for `resume`.
  virtual std::string position() const { return ""; }
  /// Continues from the link that returned `position`, whose replica this link takes over. Call it before
  /// `connect`. With WriterIdentity::Same, this link can learn whether that link's last write was applied.
  virtual void resume(const std::string& /*position*/, WriterIdentity /*writer*/) {}

  /// Must precede the calls below. Throws an Error if the store cannot be reached, or has the table with
  /// another schema. From then on, any thread may call `on_changes` to say that there is something to poll.
  /// The link adds its own Health to the board.
  virtual void connect(HealthBoard& health, std::function<void()> on_changes) = 0;
  /// Makes commits give up soon if the store is unreachable. Any thread may call it.
  virtual void begin_shutdown() = 0;

  /// Blocks until the store has decided, and returns whether the write was applied. By then the replica has
  /// received all changes up to that write, or up to the one that it conflicts with. Throws an Error if it
  /// gives up.
  virtual bool commit(const StoreWrite& write, Replica& replica) = 0;
  /// Delivers the changes that have arrived to the replica, and does not wait for more. Only a replica that
  /// has never been loaded waits for an unreachable store, as in `commit`.
  virtual void poll(Replica& replica) = 0;
};

/// Opens links to the tables of one store.
class StoreDriver {
 public:
  virtual ~StoreDriver() = default;

  /// Does not contact the store. The layout and the key columns must outlive the link.
  virtual std::unique_ptr<StoreLink> open(const std::string& table, const RowLayout& layout,
                                          std::span<const std::size_t> key_columns) = 0;
};

/// Drivers by the name that a table's STORE clause uses.
using StoreDrivers = std::map<std::string, std::shared_ptr<StoreDriver>>;

}  // namespace weir
