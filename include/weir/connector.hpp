// The contracts of sources and sinks, which bring rows into a runtime and take them out.
#pragma once

#include <map>
#include <optional>
#include <stop_token>
#include <string>
#include <string_view>

#include "weir/format.hpp"
#include "weir/options.hpp"
#include "weir/status.hpp"

namespace weir {
namespace detail {
struct ConnectorRequest;
}

/// What the config says about one source or sink. It is valid only while that is being made. A key of the
/// config that neither the connector nor its format has asked for is an error.
class ConnectorSetup {
 public:
  explicit ConnectorSetup(const detail::ConnectorRequest& request) : request_(request) {}

  const std::string& stream() const;
  Schema schema() const;
  /// The value of a key, as text. The keys of a nested table are dotted: "retry.limit".
  std::optional<std::string> option(const std::string& key) const;
  /// The value of a key that names a file, relative to the config's folder. Throws if the key is missing.
  std::string path(const std::string& key) const;
  /// Throws an error that points at the key in the config.
  [[noreturn]] void refuse(const std::string& key, std::string_view message) const;

  // These use the format that the key `format` names, or else `default_format`.
  std::unique_ptr<Decoder> decoder(const std::string& default_format) const;
  std::unique_ptr<Encoder> encoder(const std::string& default_format) const;

 private:
  friend struct detail::ConnectorRequest;

  const detail::ConnectorRequest& request_;
};

/// What a source or a sink can tell the runtime, and ask it. It outlives all calls to that source or sink.
class ConnectorContext {
 public:
  /// Counts and logs a loss, or a possible loss, of rows. `rows` is how many are known to be lost.
  virtual void report_gap(std::uint64_t rows, std::string_view what) = 0;
  /// For a source: counts messages that were for no stream, such as heartbeats.
  virtual void count_unmatched(std::uint64_t /*messages*/) {}
  /// Makes the status `Failed` until `report_recovery`, for a connector that goes on without moving rows.
  virtual void report_failure(std::string_view reason) = 0;
  virtual void report_recovery() = 0;
  /// For a sink: sends rows that it can never write to the project's ERRORS.
  virtual void report_row_errors(const RowBatch& rows, std::string_view message) = 0;
  /// For a sink that must record what it is about to do: like a commit that returns `offset`, after the row
  /// with the number `rows`.
  virtual void store_position(std::uint64_t rows, std::string_view offset) = 0;
  /// For a sink with a SendPolicy, during `write`: the time after which these rows must no longer leave this
  /// machine. It is `Timestamp::max()` if they never expire.
  virtual Timestamp write_deadline() const = 0;
  virtual void log(LogLevel level, std::string_view message) = 0;
  /// A stop is requested when the runtime is stopping. A source should then return at once, and a sink should
  /// give its peer only a few more seconds.
  virtual std::stop_token stop_token() const = 0;

 protected:
  ~ConnectorContext() = default;
};

/// What sources and sinks share. Each has a thread to itself, so its calls may block. They come one at a
/// time, though not all from that thread. A constructor only checks its settings, and `open` is the first
/// call to touch the outside world.
///
/// If a call throws Unavailable, the runtime calls `abort`, pauses, and calls `open` again.
class Connector {
 public:
  virtual ~Connector() = default;

  /// The name for logs and the status, which must contain no secret.
  virtual std::string name() const = 0;
  /// Tells it from the stream's other sources or sinks after a restart, as its offset is stored under this
  /// text. One that cannot resume returns nothing.
  virtual std::optional<std::string> id() const { return name(); }
  /// The file that it reads or writes, if any, which no other sink may then overwrite.
  virtual std::optional<std::string> path() const { return std::nullopt; }
  /// Whether it has no end of its own, and so no place in a backtest. Unless a live connector has a `path`,
  /// the runtime starts without waiting for its `open`.
  virtual bool is_live() const { return false; }

  /// Releases what `open` has taken, after a call has thrown. A sink may also undo what it has not committed.
  virtual void abort() noexcept {}
};

/// Where a project stands in one part of a source.
struct Offset {
  /// What the source gave to RowBatch::set_offset or start_part. The runtime does not look inside.
  std::string bytes;
  /// How many rows after that offset the journal has. The runtime drops them when they come again.
  std::uint64_t rows = 0;
};

/// The offsets of a source's parts, by name. A source that starts no part has only the part "".
struct Offsets {
  std::map<std::string, Offset> parts;

  /// The bytes of a part's offset, which are empty if it has none yet.
  std::string of(const std::string& part = {}) const {
    return parts.contains(part) ? parts.at(part).bytes : "";
  }
};

/// A source gives each row exactly once across crashes if, from a given offset, it always gives the same rows
/// in the same order. The runtime stores each offset atomically with the rows before it.
class Source : public Connector {
 public:
  /// Prepares to read from `offsets` on. They are empty at the first start, and without a journal.
  virtual void open(ConnectorContext& context, const Offsets& offsets) = 0;
  /// Adds rows until the batch is full or more would have to be waited for. If it has none, it should wait
  /// for up to a tenth of a second. Returns false at the end of the source. If it throws, the rows that it
  /// has added still count.
  virtual bool read(RowBatch& batch) = 0;
  /// Called once the rows before these offsets are in the journal or, without one, have run. A crash may come
  /// first, so `open` must take its offsets as committed too.
  virtual void commit(const Offsets& /*offsets*/) {}
  /// Ends a source that is open and has not failed.
  virtual void close() {}

  virtual Progress progress() const { return {}; }
};

/// Where a sink stands in its stream, whose rows are numbered from 1.
struct SinkPosition {
  /// Identifies the numbering. With a journal it survives restarts, and rows then keep their numbers.
  std::uint64_t run = 0;
  bool has_journal = false;
  /// The number of the last row before the sink's last commit, or before the sink was first added.
  std::uint64_t rows = 0;
  /// What that commit returned, or empty. The runtime does not look inside.
  std::string offset = {};
  /// For a new sink: the offset of the sink of the same kind and stream that it replaces in the config, if
  /// any. `rows` is then that sink's.
  std::string replaced_offset = {};
  /// The highest row number that this sink can have been given.
  std::uint64_t max_rows = 0;
  /// Set if the journal has lost rows that the destination has, and the user has accepted that. The numbers
  /// after `rows` are then used again, for other rows.
  bool has_lost_rows = false;
};

/// How the runtime treats a live sink whose rows go stale, as orders do, and whose peer cannot say which rows
/// it has. Such a sink does not hold its project back while it is down. The runtime keeps its position, and
/// reports each row that is not sent or may not have arrived. It does not call `commit`, and ignores the
/// result of `open`.
struct SendPolicy {
  /// How long after it was made a row may be sent, unless the config has `max_age`. Empty means for ever.
  std::optional<Interval> max_age = std::chrono::seconds(10);
  /// Whether the peer recognizes a repeat, so that a row that may have arrived is written again. A row keeps
  /// its number, and SinkPosition::run stays the same.
  bool is_idempotent = false;
  /// Whether the peer answers each row. `write` then gets one row at a time, and waits for the answer.
  bool has_replies = false;
};

/// A peer's answer to one row.
struct SinkReply {
  int status = 0;
  /// Whether the peer has refused the row for good.
  bool is_refusal = false;
  std::string body = {};
  /// Why the body could not be read, or empty if it could.
  std::string body_fault = {};
};

/// How far a sink with a SendPolicy has got, in row numbers.
struct SendProgress {
  /// The last row that the peer may have.
  std::uint64_t begun = 0;
  /// The last row that has arrived.
  std::uint64_t arrived = 0;
  /// After `abort`: whether the peer is known to have read the rows that have arrived. If not, those of the
  /// last few seconds are in doubt too.
  bool is_certain = false;
  /// Under SendPolicy::has_replies: the answer to the row `arrived`.
  std::optional<SinkReply> reply = {};
};

/// A sink writes each row exactly once across crashes if `open` either undoes what came after the last
/// commit, or can tell how far the destination has got.
class Sink : public Connector {
 public:
  /// Returns the number of the last row that the destination has, and the runtime continues with the next. A
  /// sink that cannot tell returns nothing, and gets the rows that it has not been given in full.
  virtual std::optional<std::uint64_t> open(ConnectorContext& context, const SinkPosition& position) = 0;
  /// Writes rows, of which the first has the number `first`.
  virtual void write(const RowBatch& rows, std::uint64_t first) = 0;
  /// Makes the rows so far durable, and returns an offset for the runtime to store with their number. It is
  /// called after `open`, at each checkpoint, before `close`, and for a live sink each second. A table's sink
  /// is committed only once, after its last row.
  virtual std::string commit() { return {}; }
  /// Ends a sink that is open and has not failed.
  virtual void close() {}

  /// Called before the first `open`, to compare the destination with the journal. Returns the number of the
  /// last row that the destination has, or nothing if it is not the one that `position` describes. It must
  /// change nothing.
  virtual std::optional<std::uint64_t> inspect(const SinkPosition& position) { return position.rows; }
  /// Called about ten times a second while a live sink has nothing to write.
  virtual void poll() {}
  /// For a binding: passes on the project's clock, before which no later row lies.
  virtual void advance(Timestamp /*clock*/) {}

  /// Without a policy, a sink that is down holds its project back.
  virtual std::optional<SendPolicy> send_policy() const { return std::nullopt; }
  /// For a sink with a policy. It is called after `write`, `poll`, `abort` and `close`, and must not block or
  /// throw. By default a row has arrived once its `write` has returned.
  virtual std::optional<SendProgress> send_progress() { return std::nullopt; }
};

}  // namespace weir
