#pragma once

#include <optional>
#include <string>

#include "project/executor.hpp"
#include "runtime/channel/channel.hpp"
#include "schema/row_mapper.hpp"

namespace weir {

/// How the rows of a stream are to arrive at the other end of a channel. Columns match as across projects,
/// whatever code the project has by then.
struct ChannelTarget {
  /// Its path.
  std::string stream;
  RowLayout layout;
  /// The number of the binding within the channel.
  std::uint32_t binding = 0;
  /// The target's TIME column, for rows that have no time of their own.
  std::optional<Place> time = {};
  /// How many of the stream's rows the reader has had, if the journal is to give it the rest.
  std::optional<std::uint64_t> after = {};
  /// Whether the reader takes the columns of new code instead.
  bool follows_columns = false;
};

inline ChannelTarget whole_stream(const plan::Plan& plan, plan::StreamId stream, std::uint32_t binding = 0) {
  return {plan.streams[stream].path, RowLayout(plan.schema_of(stream)), binding};
}

/// The first column that both have by name, but with different types.
std::optional<std::string> retyped_column(const Schema& published, const Schema& wanted);

/// Gives the target the stream's columns if it follows them, and tells the channel of a change.
void follow_columns(ChannelTarget& target, const Schema& published, Channel& channel);

/// Subscribes to a stream for as long as it lives, and copies its rows into a channel.
class ChannelWriter : public RowReceiver {
 public:
  /// With `Hold`, no row leaves before the channel's next `send`.
  enum class FullBatch { Send, Hold };

  ChannelWriter(const Executor& executor, plan::StreamId stream, const ChannelTarget& target,
                Channel& channel, FullBatch full_batch);
  ~ChannelWriter() override { stream_.unsubscribe(*this); }

  void receive(const std::byte* row) override;

 private:
  const Executor& executor_;
  StreamOperator& stream_;
  RowMapper mapper_;
  std::uint32_t binding_;
  std::optional<Place> time_;
  Channel& channel_;
  bool holds_rows_;
};

}  // namespace weir
