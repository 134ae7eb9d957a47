// What brings rows to a runtime and takes them away. Making a source or sink only checks its settings;
// `open` is the first to touch the outside. Calls come from any thread, but one at a time.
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

class Connector {
 public:
  virtual ~Connector() = default;

  /// What messages call it.
  virtual std::string name() const = 0;
  /// The file that it reads or writes, if any.
  virtual std::optional<std::string> path() const = 0;
  virtual void open() = 0;
};

class Source : public Connector {
 public:
  /// Adds rows until the batch is full or the next would have to be waited for; false means that there
  /// will be no more. Rows that are not marked as rejected fit the stream's constraints. If it throws,
  /// the rows that are in the batch still count.
  virtual bool read(Batch& batch) = 0;
  virtual Progress progress() const = 0;
  /// A time that the next row is not before.
  virtual Nanos watermark() const { return kNoTime; }
  /// Whether its rows are taken as they come, and it has no end of its own.
  virtual bool is_live() const { return false; }

  struct Resumption {
    struct File {
      std::uint64_t rows = 0;
      FileFingerprint read = {};
      /// The text of its Whole notice, if it has had one.
      std::string stamp = {};
    };
    /// By the names that their notices gave.
    std::map<std::string, File> files;
    /// Whose rows do no harm if they come twice.
    bool is_table = false;
  };
  /// Under a journal, before `open`. Gives whether it can be read again, and so puts notices round the rows
  /// of each file. Throws an Error if it cannot tell where to go on.
  virtual bool resume(const Resumption& /*resumption*/) { return false; }
};

class Sink : public Connector {
 public:
  virtual void write(const Batch& batch) = 0;
  virtual void close() = 0;
  /// In place of `close`, if the project has failed.
  virtual void abort() { close(); }
  /// After any of those has thrown.
  virtual void discard() noexcept {}

  struct Resumption {
    Disk& disk;
    /// The project's, under data_dir.
    std::string folder;
    /// Of the stream. A table has none, and gets all its rows at the end.
    std::optional<StreamOffset> now;
    /// Takes how many of the stream's rows the sink has had, and gives whether the journal has lost some of
    /// those. It throws instead, unless the loss is accepted.
    std::function<bool(std::string_view sink, std::uint64_t rows)> is_ahead;
    /// A sink that can be resumed holds this, and moves it on as it stores rows durably.
    std::shared_ptr<journal::RetentionPin> pin;
  };
  /// Under a journal, in place of `open`. Gives how many of the stream's rows it has, if it can tell. It then
  /// gets the rest, and notices.
  virtual std::optional<std::uint64_t> resume(const Resumption& /*resumption*/) {
    open();
    return std::nullopt;
  }
  virtual void hear(const ControlMessage& /*notice*/) {}
};

/// A source or a sink that keeps a connection, and fills or empties its channel on a thread of its own. Any
/// thread may call it.
class LiveConnector {
 public:
  struct Counts {
    std::atomic<bool> is_connected = false;
    std::atomic<std::uint64_t> connections = 0;
    /// How often rows were or may have been lost, and how many are known of.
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
  /// Gives a channel of the stream's rows after that many.
  using Reopen = std::function<std::shared_ptr<Channel>(std::uint64_t after)>;
  /// For a binding under a journal, before `start`. One that subscribes has had the rows up to that position,
  /// and is to give a notice each time that it connects. One that publishes was bound there.
  virtual void resume(StreamOffset /*position*/, const Reopen& /*reopen*/) {}
  /// For a source that is no binding, but is to be resumed like one: what tells it from the input's others.
  virtual std::optional<std::string> series() const { return std::nullopt; }
  /// For a sink of a stream that is no binding, as Sink::resume.
  virtual std::optional<std::uint64_t> resume_sink(const Sink::Resumption& /*resumption*/) {
    return std::nullopt;
  }
  /// Gives its thread, unless it shares one. That must end before the program does, whose exit frees what
  /// OpenSSL keeps for threads.
  virtual std::jthread start(std::function<void()> on_end) = 0;
  /// A source then ends. A sink still ends with its channel, but no longer waits long for the other side.
  virtual void stop() = 0;
};

/// What a source or sink is made for. The file system and the log outlive it; the rest may not.
struct ConnectorRequest {
  /// All its keys but `stream`.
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
  /// For a sink: whether it is a daemon's, whose start must not empty a file.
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
  /// For bindings to other daemons. Their settings are `uri`, `strict_bindings` and the peer's, and their
  /// stream's name is its URI.
  LiveFactory remote_input = {};
  LiveFactory remote_output = {};
  std::map<std::string, std::function<std::shared_ptr<StoreDriver>(const Settings&)>> stores = {};
  /// What the live ones run on. It must outlive them.
  std::shared_ptr<net::NetworkThread> thread = {};
};

using detail::ConnectorKinds;
using detail::file_connectors;

}  // namespace weir
