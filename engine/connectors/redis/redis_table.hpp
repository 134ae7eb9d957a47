// One table in Redis, as the operations of its script. Rows and keys are opaque bytes here.
#pragma once

#include <optional>

#include "connectors/redis/redis_connection.hpp"
#include "store/store_driver.hpp"

namespace weir::net {

/// A place in a table's history.
struct FeedPosition {
  Version commit = kNoVersion;
  /// Distinguishes the commit from another of the same number, in a store that has lost some of its history.
  std::string stamp;
  /// Changes whenever the store loses rows.
  std::string epoch;
};

struct FeedEntry {
  Version version;
  std::string stamp;
  bool removes;
  std::string row;
};

struct TableReply {
  /// Whether the feed continues from the caller's position. If not, `Lost` says that the store has lost rows
  /// since then, and `Gap` that only the feed is too short.
  enum class Kind { Follows, Gap, Lost };

  Kind kind;
  FeedPosition head;
  /// Whether this very call has found a loss.
  bool has_found_loss;
  /// Whether the write has been applied, now or in an earlier attempt.
  bool is_applied;
  /// The next commits after the caller's position, up to a limit.
  std::vector<FeedEntry> changes = {};
  /// A scan's rows, and the cursor of its next page.
  std::vector<std::pair<Version, std::string>> rows = {};
  std::string cursor = {};
};

/// What every connection to one table has in common.
struct RedisTableSpec {
  RedisSettings settings;
  std::string name;
  /// All that two users of the table must agree on.
  std::string schema;
  std::string writer_id;
};

/// Connects when it must, and refuses a server that can lose writes. Each call blocks Redis only briefly, may
/// be repeated safely, and throws Unavailable or Refused. It is for one thread.
class RedisTable {
 public:
  /// The cursor that starts a scan, and that its last page returns.
  static constexpr std::string_view kScanStart = "0";

  /// The spec must outlive the table. Once a stop is requested, a call waits for at most `grace`.
  RedisTable(const RedisTableSpec& spec, std::stop_token stop, Duration grace);

  TableReply head();
  TableReply read(const std::optional<FeedPosition>& seen);
  /// Like `read`, with a page of the rows. A scan's first call has no position.
  TableReply scan(const std::optional<FeedPosition>& seen, const std::string& cursor);
  /// Like `read`, and attempts the write if the feed follows.
  TableReply write(const std::optional<FeedPosition>& seen, const StoreWrite& write, std::string key,
                   std::string row);
  /// Puts back those rows that the store lacks. `add_row` builds the argument.
  TableReply restore(RedisCommand rows);
  static void add_row(RedisCommand& rows, std::string key, Version version, std::string_view row);

  /// Returns some of the commits after the given one. Waits up to half a second for the first.
  std::vector<FeedEntry> wait_for_changes(Version after);
  /// Repeats the check of the server's settings that each new connection makes.
  void check_server();
  void disconnect() { connection_.reset(); }

 private:
  void connect();
  /// Calls `use` with a connection, which is discarded if that throws.
  RedisReply with_connection(const std::function<RedisReply()>& use);
  TableReply run(std::string operation, const std::optional<FeedPosition>& seen, RedisCommand arguments);

  const RedisTableSpec& spec_;
  std::string key_prefix_;
  std::stop_token stop_;
  Duration grace_;
  std::optional<RedisConnection> connection_;
  std::string script_hash_;
};

}  // namespace weir::net
