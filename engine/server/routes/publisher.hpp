// Passes rows from a coroutine on the network thread to a project, with backpressure.
#pragma once

#include <deque>

#include "connectors/common/pushed_input.hpp"
#include "connectors/common/row_sorter.hpp"
#include "connectors/network/async.hpp"

namespace weir::server {

using net::Task;

/// The producer's end of one connection's channel. While the channel is full, the connection is not read, so
/// TCP slows the sender down.
class Publisher {
 public:
  explicit Publisher(const net::IoExecutor& executor);
  Publisher(const Publisher&) = delete;
  Publisher& operator=(const Publisher&) = delete;

  const std::shared_ptr<net::AsioWaker>& waker() const { return waker_; }
  void attach(std::shared_ptr<Channel> channel) { channel_ = std::move(channel); }
  Channel& channel() const { return *channel_; }

  /// Sends the batch, and waits until the channel has room. Throws an Error if the project has ended.
  Task<> send();

 private:
  std::shared_ptr<net::Signal> room_;
  std::shared_ptr<net::AsioWaker> waker_;
  std::shared_ptr<Channel> channel_;
};

/// Publishes the body of one request as it arrives. Its methods throw an Error if the rest of the body cannot
/// be read.
///
/// For a table, any line of JSON with a misspelt name causes the whole body to be refused. The rows are then
/// held back until the body has ended, or until they take 256 MiB.
class BodyPublisher {
 public:
  /// Throws a diagnostic for a bad key among the request's settings.
  BodyPublisher(const Format& format, const ConnectorRequest& request, const std::string& name);

  void attach(Publisher& publisher) { publisher_ = &publisher; }

  /// Called with each batch before it is sent.
  std::function<void(Batch&)> watch = [](Batch& /*batch*/) {};

  /// Call this before the first `write`, for a text that may never end.
  void never_hold_rows() { is_holding_ = false; }
  Task<> write(std::string_view bytes);
  /// Ends the text normally. Its last line needs no line end.
  Task<> end();
  /// Ends a text that was cut short. An unterminated last line is rejected.
  void break_off();
  std::uint64_t skipped() { return input_.decoder().skipped(); }

 private:
  Task<> publish_some();
  Task<> send();
  bool hold_rows();
  RowBatch& filling() { return point(rows_, publisher_->channel().filling()); }
  Task<> release_rows();

  Publisher* publisher_ = nullptr;
  std::string name_;
  RowBatch rows_;
  PushedInput input_;
  std::optional<RowSorter> sorter_;
  bool is_holding_;
  std::deque<Batch> held_;
  /// The size of the full batches in `held_`.
  std::size_t held_bytes_ = 0;
};

}  // namespace weir::server
