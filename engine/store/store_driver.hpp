// How a table is kept somewhere that other projects and programs also write to.
//
// A project reads only its own replica, and a replica changes only when its store says so. So the store puts
// all commits, local and remote, in one order, and every replica sees them in that order. The default store,
// `memory`, has no driver: its replica is the table.
#pragma once

#include <functional>
#include <map>
#include <memory>
#include <span>

#include "base/log.hpp"
#include "schema/row_layout.hpp"

namespace weir {

/// The number of the commit that wrote a row, counting from 1 in each table.
using Version = std::uint64_t;
/// That of a row that is not there.
constexpr Version kNoVersion = 0;

/// Its row has the table's layout, and is borrowed for the call. Of one that is removed, only the key counts.
struct StoreChange {
  const std::byte* row;
  bool removes = false;
  Version version;
};

/// A compare-and-set.
struct StoreWrite {
  const std::byte* row;
  bool removes;
  /// What the writer has seen of that key.
  Version expected;
  /// Counts the writer's attempts from 1. With the writer's id, it lets a store apply a write once, however
  /// often it is sent.
  std::uint64_t number;
};

class Replica {
 public:
  virtual void apply(const StoreChange& change) = 0;
  /// At the start, and after a gap in the store's changes: these are all the rows. The differences become
  /// changes.
  virtual void reload(std::span<const StoreChange> rows) = 0;

 protected:
  ~Replica() = default;
};

/// Whether a link that resumes another writes under that link's id, or under its own.
enum class WriterIdentity { Same, New };

/// One project's link to one table of a store. It commits and polls only within that project's inputs, so a
/// journal can wrap it, record what it says, and stand in for it on replay.
class StoreLink {
 public:
  virtual ~StoreLink() = default;

  /// Who this writer is and what it has seen, as text.
  virtual std::string position() const { return ""; }
  /// Before `connect`: goes on from the link that gave that position, whose replica this one has. As the same
  /// writer, it can learn what became of that link's last write.
  virtual void resume(const std::string& /*position*/, WriterIdentity /*writer*/) {}

  /// Before the calls below, and throws an Error if the store cannot be reached or has the table with another
  /// schema. From then on, any thread may call `on_news` to say that there is something to poll.
  virtual void connect(Log& log, std::function<void()> on_news) = 0;
  /// For any thread: a commit is to give up soon if the store is out of reach.
  virtual void hurry() = 0;

  /// Blocks until the store has decided, and gives whether the write was applied. By then the replica has
  /// been given all changes up to that write, or up to the one that it conflicts with. Throws an Error if it
  /// gives up.
  virtual bool commit(const StoreWrite& write, Replica& replica) = 0;
  /// Gives the replica the changes that have arrived, and does not wait for more.
  virtual void poll(Replica& replica) = 0;
};

class StoreDriver {
 public:
  virtual ~StoreDriver() = default;

  /// Does not touch the store. The layout and the key outlive the link.
  virtual std::unique_ptr<StoreLink> open(const std::string& table, const RowLayout& layout,
                                          std::span<const std::size_t> key_columns) = 0;
};

/// By the name that STORE gives.
using StoreDrivers = std::map<std::string, std::shared_ptr<StoreDriver>>;

}  // namespace weir
