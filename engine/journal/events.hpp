// The events that a journal records, which are a project's input steps, and their binary encoding.
#pragma once

#include <map>
#include <variant>

#include "base/time/nanos.hpp"
#include "formats/binary/binary_codec.hpp"
#include "project/input_row.hpp"

namespace weir::journal {

struct RowEvent {
  /// The number that a SourceEvent has assigned to the row's SourceDescriptor.
  std::uint64_t source_number = 0;
  Delivery delivery;
  InputRow row;
};

/// Assigns a number to a SourceDescriptor, for the rest of the segment.
struct SourceEvent {
  std::uint64_t number;
  SourceDescriptor source;
};

/// A move of the project's clock. What the wall clock decided is recorded, so a replay needs no wall clock.
struct ClockEvent {
  enum class Kind { Observe, Advance, RunWaitingRows, ObserveHistory, EndWarmUp, ExpectHistory };

  Kind kind;
  Nanos time;
};

/// A store's reply to one write, or to a poll.
struct StoreEvent {
  struct Change {
    std::string row;
    bool removes;
    std::uint64_t version;
  };
  /// One change, or all the rows of the table.
  struct Step {
    bool is_reload;
    std::vector<Change> changes;
  };

  std::string table;
  Schema schema;
  /// The write that was sent. It is empty for a poll.
  std::optional<Change> write = {};
  bool is_applied = false;
  std::vector<Step> steps = {};
};

/// A change of code. `code` is an encoded ProjectCode, and `drops` are the tables and columns that may be
/// lost.
struct DeployEvent {
  std::string code;
  std::vector<std::string> drops;
  /// StateMigration::additions, so that a replay need not rebuild them.
  std::string state = {};
};

/// A sink's report that it cannot write a row of the stream with this path. `row` is JSON.
struct SinkErrorEvent {
  std::string stream;
  std::string message;
  std::string row;
};

using Event = std::variant<RowEvent, SourceEvent, ClockEvent, StoreEvent, DeployEvent, SinkErrorEvent>;

/// Encodes the events of one frame.
class EventWriter {
 public:
  /// The SourceEvent for `source` must have been written earlier in the segment.
  void add(const RowEvent& event, const SourceDescriptor& source) {
    add_rows(event.source_number, event.delivery, {&event.row, 1}, source);
  }
  /// Adds a RowEvent for each row.
  void add_rows(std::uint64_t source_number, Delivery delivery, std::span<const InputRow> rows,
                const SourceDescriptor& source);
  void add(const SourceEvent& event);
  void add(const ClockEvent& event);
  void add(const StoreEvent& event);
  void add(const DeployEvent& event);
  void add(const SinkErrorEvent& event);

  const std::string& bytes() const { return bytes_; }
  void clear();

 private:
  void add_time(Nanos time);
  void add_row(const InputRow& row, const SourceDescriptor& source);

  std::string bytes_;
  BinaryWriter out_{bytes_};
  Nanos latest_time_ = 0;
  /// The source number, priority and flags of the last row. They are written only when they change.
  std::optional<std::tuple<std::uint64_t, std::uint32_t, std::uint64_t>> latest_context_;
};

/// Decodes events, frame by frame. It must read a segment from its start, to know the segment's sources.
class EventReader {
 public:
  /// The bytes must last as long as their events are used.
  void start_frame(std::string_view bytes);
  bool is_at_end() const { return in_.is_at_end(); }
  bool is_before_store_event() const;
  /// The pointers in a RowEvent are valid until the next row is read.
  Event next();
  /// Appends the rows that follow the latest one with its source and delivery, and with no origin or
  /// rejection, until there are `max_rows`. They are valid for as long as that row.
  void read_more_rows(std::vector<InputRow>& rows, std::size_t max_rows);

 private:
  RowEvent read_row(std::uint64_t tag);
  Nanos read_time();
  StoreEvent read_store_event();

  BinaryReader in_{""};
  std::map<std::uint64_t, SourceDescriptor> sources_;
  Nanos latest_time_ = 0;
  RowEvent row_{};
  const SourceDescriptor* source_ = nullptr;
  RowOrigin origin_;
  Rejection rejection_{};
  Arena arena_;
};

}  // namespace weir::journal
