// The inputs of a project, as a journal has them.
#pragma once

#include <map>
#include <variant>

#include "base/time/nanos.hpp"
#include "formats/binary/binary_codec.hpp"
#include "schema/rejection.hpp"

namespace weir::journal {

/// Where some rows come from, and their columns.
struct SourceDescriptor {
  /// The path of the input stream.
  std::string input = {};
  /// What a reject names as their source.
  std::string name = {};
  /// Whether they have times of their own, as those of another project have.
  bool brings_times = false;
  RowLayout layout = {};
};

struct RowEvent {
  /// Stands for a Way.
  std::uint64_t way = 0;
  std::uint32_t rank = 0;
  bool is_live = false;
  const std::byte* row;
  Nanos time;
  Nanos claimed_time;
  const RowOrigin* origin;
  const Rejection* rejection;
};

struct SourceEvent {
  std::uint64_t number;
  SourceDescriptor way;
};

struct ClockEvent {
  enum class Kind { Observe, Advance, RunWaitingRows };

  Kind kind;
  Nanos time;
};

/// What a store has said to one write, or to a poll.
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
  std::optional<Change> write = {};
  bool is_applied = false;
  std::vector<Step> steps = {};
};

struct DeployEvent {
  std::string code;
  std::vector<std::string> drops;
};

using Event = std::variant<RowEvent, SourceEvent, ClockEvent, StoreEvent, DeployEvent>;

/// Makes the events of one frame.
class EventWriter {
 public:
  /// Its way must have been written earlier in the segment.
  void add(const RowEvent& event, const SourceDescriptor& way);
  void add(const SourceEvent& event);
  void add(const ClockEvent& event);
  void add(const StoreEvent& event);
  void add(const DeployEvent& event);

  const std::string& bytes() const { return bytes_; }
  void clear();

 private:
  void add_time(Nanos time);

  std::string bytes_;
  BinaryWriter out_{bytes_};
  Nanos latest_time_ = 0;
  std::optional<std::tuple<std::uint64_t, std::uint32_t, bool>> latest_choice_;
};

class EventReader {
 public:
  /// The bytes must last as long as their events are used.
  void start_frame(std::string_view bytes);
  bool is_at_end() const { return in_.is_at_end(); }
  bool is_before_store_event() const;
  /// What a row points to is valid until the next row.
  Event next();

 private:
  RowEvent read_row(std::uint64_t tag);
  Nanos read_time();
  StoreEvent read_store_event();

  BinaryReader in_{""};
  std::map<std::uint64_t, SourceDescriptor> ways_;
  Nanos latest_time_ = 0;
  RowEvent row_{};
  const SourceDescriptor* way_ = nullptr;
  RowOrigin origin_;
  Rejection rejection_{};
  Arena arena_;
};

}  // namespace weir::journal
