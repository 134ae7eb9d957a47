// The interfaces of sources and sinks, which bring rows into a runtime and take them out.
#pragma once

#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <thread>

#include "base/io/disk.hpp"
#include "base/io/file.hpp"
#include "base/log.hpp"
#include "journal/retention.hpp"
#include "runtime/channel/channel.hpp"
#include "runtime/config/settings.hpp"
#include "schema/row_layout.hpp"
#include "store/store_driver.hpp"
#include "weir/detail/ports.hpp"

namespace weir {
namespace net {
class NetworkThread;
}

/// The base of Source and Sink. Constructing one only checks its settings; `open` is the first call to touch
/// the outside world. Calls come from any thread, but one at a time.
class Connector {
 public:
  virtual ~Connector() = default;

  /// The name to use in error messages.
  virtual std::string name() const = 0;
  /// The file that it reads or writes, if any.
  virtual std::optional<std::string> path() const = 0;
  virtual void open() = 0;
};

class Source : public Connector {
 public:
  /// Adds rows until the batch is full or reading would block. Returns false if there will be no more rows.
  /// Rows that are not marked as rejected fit the stream's constraints. If it throws, the rows already in the
  /// batch still count.
  virtual bool read(Batch& batch) = 0;
  virtual Progress progress() const = 0;
  /// A lower bound on the time of the next row.
  virtual Nanos watermark() const { return kNoTime; }
  /// Whether its rows are taken as they come, and it has no end of its own.
  virtual bool is_live() const { return false; }

  /// What the journal knows of the files that this source has read before.
  struct Resumption {
    struct File {
      std::uint64_t rows = 0;
      FileFingerprint read = {};
      /// The text of the file's Whole message, if there has been one.
      std::string stamp = {};
    };
    /// By the file names in the Start messages.
    std::map<std::string, File> files;
    /// Whether the input is a table, where duplicate rows do no harm.
    bool is_table = false;
  };
  /// Called before `open` if the project has a journal. Returns whether the source can be read again, in
  /// which case it puts control messages around the rows of each file. Throws an Error if it cannot tell
  /// where to resume.
  virtual bool resume(const Resumption& /*resumption*/) { return false; }
};

/// How far a sink or a bound project has read a stream.
struct ReaderProgress {
  std::string name;
  /// The offset that the reader has stored, from which it would resume.
  std::uint64_t stored_rows;
  /// The rows that it is known to have received, which may be more.
  std::uint64_t received_rows;
};

class Sink : public Connector {
 public:
  virtual void write(const Batch& batch) = 0;
  virtual void close() = 0;
  /// Called instead of `close` if the project has failed.
  virtual void abort() { close(); }
  /// Called to clean up after the sink has thrown.
  virtual void discard() noexcept {}

  struct Resumption {
    Disk& disk;
    /// The project's folder under data_dir.
    std::string folder;
    /// The stream's current offset. It is empty for a table, whose sink gets all the rows at the end.
    std::optional<StreamOffset> now;
    /// Compares the sink with the journal, and returns where it resumes. See InputJournal::check_reader.
    std::function<std::optional<std::uint64_t>(const ReaderProgress&)> check;
    /// A resumable sink keeps this pin, and advances it as it stores rows durably.
    std::shared_ptr<journal::RetentionPin> pin;
  };
  /// Called instead of `open` if the project has a journal. Returns how many of the stream's rows the sink
  /// has, if it can tell. The sink then receives the remaining rows, and control messages.
  virtual std::optional<std::uint64_t> resume(const Resumption& /*resumption*/) {
    open();
    return std::nullopt;
  }
  virtual void on_control_message(const ControlMessage& /*control_message*/) {}
};

/// A source or a sink that keeps a connection, and fills or empties its channel on a thread of its own. Any
/// thread may call it.
class LiveConnector {
 public:
  struct Counts {
    std::atomic<bool> is_connected = false;
    std::atomic<std::uint64_t> connections = 0;
    /// How often rows were or may have been lost, and how many rows are known to be lost.
    std::atomic<std::uint64_t> gaps = 0;
    std::atomic<std::uint64_t> missed_rows = 0;
    /// Whether a sink has ended before it could send all its rows, which the journal keeps for the next
    /// start.
    std::atomic<bool> has_postponed_rows = false;
  };

  virtual ~LiveConnector() = default;

  virtual std::string name() const = 0;
  virtual const Counts& counts() const = 0;

  virtual std::shared_ptr<Waker> waker() = 0;
  virtual void attach(std::shared_ptr<Channel> channel) = 0;
  /// Returns a new channel with the stream's rows, except the first `after`.
  using Reopen = std::function<std::shared_ptr<Channel>(std::uint64_t after)>;
  /// Called before `start`, for a binding of a project with a journal. For a subscribing connector, the
  /// project has the rows up to `position`, and the connector must send a Start or Restart message each time
  /// it connects. For a publishing connector, `position` is where the binding began.
  virtual void resume(StreamOffset /*position*/, const Reopen& /*reopen*/) {}
  /// Set for a source that is not a binding, but is resumed like one. It distinguishes the source from others
  /// of the same input.
  virtual std::optional<std::string> deduplication_id() const { return std::nullopt; }
  /// Like Sink::resume. Called for a sink of a stream, but not for a binding.
  virtual std::optional<std::uint64_t> resume_sink(const Sink::Resumption& /*resumption*/) {
    return std::nullopt;
  }
  /// Starts the connector, and returns its thread unless it runs on a shared one. The thread must end before
  /// the program exits, which frees OpenSSL's per-thread data.
  virtual std::jthread start(std::function<void()> on_end) = 0;
  /// Ends a source. A sink still ends only with its channel, but no longer waits long for its peer.
  virtual void stop() = 0;
};

/// The arguments for creating a source or sink. The file system and the log outlive the connector; the rest
/// may not.
struct ConnectorRequest {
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
  /// For a sink: whether it gets all the rows of a table, at the end.
  bool is_table = false;
  /// For a sink: whether it runs in a daemon, whose start must not truncate a file.
  bool is_served = false;
};

/// The kinds of sources, sinks and stores, each under the key that chooses it: `file`, `tcp`, `redis`.
struct detail::ConnectorKinds {
  template <class Made>
  using Factories = std::map<std::string, std::function<Made(const ConnectorRequest&)>>;
  using LiveFactory = std::function<std::shared_ptr<LiveConnector>(const ConnectorRequest&)>;

  Factories<std::unique_ptr<Source>> sources;
  Factories<std::unique_ptr<Sink>> sinks;
  Factories<std::shared_ptr<LiveConnector>> live_sources = {};
  Factories<std::shared_ptr<LiveConnector>> live_sinks = {};
  /// Factories for bindings to other daemons. In their requests, the settings are `uri`, `strict_bindings`
  /// and the peer's keys, and `stream_name` is the local stream's URI.
  LiveFactory remote_input = {};
  LiveFactory remote_output = {};
  std::map<std::string, std::function<std::shared_ptr<StoreDriver>(const Settings&)>> stores = {};
  /// The thread that live connectors run on. It must outlive them.
  std::shared_ptr<net::NetworkThread> thread = {};
};

using detail::ConnectorKinds;
using detail::file_connectors;

}  // namespace weir
