// What a source, a sink or a format is made from. weir::ConnectorSetup is its public face.
#pragma once

#include <memory>
#include <set>

#include "base/io/disk.hpp"
#include "base/io/file.hpp"
#include "base/log.hpp"
#include "project/computed_input.hpp"
#include "runtime/config/settings.hpp"
#include "schema/row_layout.hpp"
#include "weir/connector.hpp"

namespace weir {

/// What carries the bytes that a decoder reads.
enum class Carrier {
  File,
  FollowedFile,
  /// The body of an HTTP request.
  Request,
  /// A socket, which has no end.
  Connection,
  /// The JSON of a WebSocket, which has no end. Its source reports the messages that give no row.
  Feed,
  /// One of many messages, each of which is a whole input.
  Message,
};

/// The file system and the log outlive the connector; the rest may not.
struct detail::ConnectorRequest {
  static const ConnectorRequest& of(const ConnectorSetup& setup) { return setup.request_; }

  /// Adds to the keys that are known.
  void allow(const std::vector<std::string>& keys) const { known_keys->insert(keys.begin(), keys.end()); }
  /// Like `allow`, and then throws a diagnostic for any key that is still unknown.
  void allow_only(const std::vector<std::string>& keys) const;

  /// All the connector's keys except `stream`.
  const Settings& settings;
  /// What relative paths start from; empty for the working folder.
  std::string folder;
  std::string stream_name;
  /// A TIME column is NOT NULL here.
  RowLayout layout;
  std::optional<std::size_t> time_column;
  FileSystem& files;
  Log& log;
  const Registry& registry;
  /// For a sink: whether it gets all the rows of a table, at the end. For a source: whether it fills a table.
  bool is_table = false;
  /// For a sink: whether it runs in a daemon, whose start must not truncate a file.
  bool is_served = false;
  /// The disk of the project's journal, or null if it has none.
  std::shared_ptr<Disk> journal_disk = {};
  Carrier carrier = Carrier::File;
  std::shared_ptr<std::set<std::string>> known_keys = std::make_shared<std::set<std::string>>();
  /// For the source of a `[connections]` table: the requests of the config's sources that name it.
  std::vector<ConnectorRequest> members = {};
  /// For a source: what its input will compute from the stored columns, which are all that `layout` has.
  RowPreview preview = {};
};

using detail::ConnectorRequest;

/// A source that reads the rows of all its request's `members`. A row's binding is its member's index.
class SharedSource : public Source {
 public:
  /// Creates a sink that writes on the source's connection.
  virtual std::unique_ptr<Sink> make_sink(const ConnectorRequest& request) = 0;
};

}  // namespace weir
