// Copies the rows of a project's stream into a channel, in the layout that the reader wants.
#pragma once

#include <optional>
#include <string>

#include "base/time/clocks.hpp"
#include "project/computed_input.hpp"
#include "project/executor.hpp"
#include "runtime/channel/channel.hpp"
#include "schema/row_mapper.hpp"

namespace weir {

/// Says how the rows of a stream must arrive at the other end of a channel. Columns are matched by name and
/// type, as between projects, so a target stays valid after a deploy.
struct ChannelTarget {
  /// The stream's path.
  std::string stream;
  RowLayout layout;
  /// The number of the binding within the channel.
  std::uint32_t binding = 0;
  /// The target's TIME column, for rows that have no time of their own.
  std::optional<Place> time = {};
  /// If set, the reader already has this many of the stream's rows, and the rest are backfilled from the
  /// journal.
  std::optional<std::uint64_t> after = {};
  /// Whether the reader switches to the stream's new columns after a deploy, instead of keeping `layout`.
  bool follows_columns = false;
  /// With All, the reader also gets the rows of warm-ups, marked as such.
  Numbering numbering = Numbering::Live;
  /// Whether each entry's `time` is the wall time at which its row was made, or kNoTime if that is unknown.
  bool has_wall_times = false;
  /// Takes the place of `time` if the target has computed columns.
  RowPreview preview = {};
};

inline ChannelTarget whole_stream(const plan::Plan& plan, plan::StreamId stream, std::uint32_t binding = 0) {
  return {plan.streams[stream].path, RowLayout(plan.schema_of(stream)), binding};
}

/// Returns the name of the first column that both schemas have, but with different types.
std::optional<std::string> retyped_column(const Schema& published, const Schema& wanted);

/// If the target follows columns and they have changed, updates its layout and sends a Columns message.
void follow_columns(ChannelTarget& target, const Schema& published, Channel& channel);

/// Subscribes to a stream for as long as it lives, and copies its rows into a channel.
class ChannelWriter : public WarmUpReceiver {
 public:
  /// With `Hold`, no row leaves before the channel's next `send`.
  enum class FullBatch { Send, Hold };

  ChannelWriter(const Executor& executor, plan::StreamId stream, const ChannelTarget& target,
                Channel& channel, FullBatch full_batch);
  ~ChannelWriter() override { stream_.unsubscribe(*this); }

  void receive(const std::byte* row) override;
  void on_warm_up(bool is_warming_up) final;
  /// Whether it follows a table, which a warm-up has changed without its knowledge.
  bool has_missed_changes() const { return follows_table_ && muted_rows() != muted_at_start_; }

 private:
  std::uint64_t muted_rows() const { return stream_.rows() - stream_.counts().live; }
  /// The wall time at which the current row was made.
  virtual Nanos made_at() { return wall_time(); }

  const Executor& executor_;
  StreamOperator& stream_;
  RowMapper mapper_;
  std::uint32_t binding_;
  std::optional<Place> time_;
  RowPreview preview_;
  Channel& channel_;
  bool holds_rows_;
  bool follows_table_;
  std::uint64_t muted_at_start_ = muted_rows();
  bool has_wall_times_;
};

}  // namespace weir
