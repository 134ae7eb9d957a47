// Passes rows from a coroutine on the network thread to a project, with backpressure.
#pragma once

#include <deque>

#include "connectors/common/text_rows.hpp"
#include "connectors/network/async.hpp"

namespace weir::net {

/// The producer's end of one connection's channel. While the channel is full, the connection is not read, so
/// TCP slows the sender down.
class Publisher {
 public:
  explicit Publisher(const IoExecutor& executor);
  Publisher(const Publisher&) = delete;
  Publisher& operator=(const Publisher&) = delete;

  const std::shared_ptr<AsioWaker>& waker() const { return waker_; }
  void attach(std::shared_ptr<Channel> channel) { channel_ = std::move(channel); }
  Channel& channel() const { return *channel_; }

  /// Sends the batch, and waits until the channel has room. Throws an Error if the project has ended.
  Task<> send();

 private:
  std::shared_ptr<Signal> room_;
  std::shared_ptr<AsioWaker> waker_;
  std::shared_ptr<Channel> channel_;
};

/// Publishes one text of CSV or JSON Lines as it arrives. Its methods throw an Error if the rest of the text
/// cannot be read.
///
/// With `refuses_misspellings`, any line of JSON can cause the whole text to be refused. The rows are then
/// held back until the text has ended, or until they take 256 MiB.
class TextPublisher {
 public:
  TextPublisher(Publisher& publisher, const std::string& name, FileFormat format, const TextTarget& target,
                Log& log);

  /// Called with each batch before it is sent.
  std::function<void(Batch&)> watch = [](Batch& /*batch*/) {};

  /// Call this before the first `write`, for a text that may never end.
  void never_hold_rows() { is_holding_ = false; }
  Task<> write(std::string_view bytes);
  /// Ends the text normally. Its last line needs no line end.
  Task<> end();
  /// Ends a text that was cut short. An unterminated last line is rejected.
  void break_off();
  std::uint64_t skipped() { return rows_.reader().skipped(); }

 private:
  Task<> publish_some();
  Task<> send();
  void hold_rows();
  Task<> release_rows();

  Publisher& publisher_;
  const RowLayout& layout_;
  ArrivingBytes bytes_;
  TextRows rows_;
  bool is_holding_;
  std::deque<Batch> held_;
  /// The size of the full batches in `held_`.
  std::size_t held_bytes_ = 0;
};

}  // namespace weir::net
