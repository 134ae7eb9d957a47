#pragma once

#include <deque>

#include "connectors/common/text_rows.hpp"
#include "connectors/network/async.hpp"

namespace weir::net {

/// The network's end of a channel to a project.
class Publisher {
 public:
  explicit Publisher(const Executor& executor);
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

/// Publishes one text of CSV or JSON Lines as it arrives. These throw an Error if the rest cannot be read.
///
/// Any line of JSON may have the text refused for a misspelling. Where that is asked for, the rows are held
/// back until the text has ended, or until they take 256 MiB.
class TextPublisher {
 public:
  TextPublisher(Publisher& publisher, const std::string& name, FileFormat format, const TextTarget& target,
                Log& log);

  /// Is shown each batch before it is sent.
  std::function<void(Batch&)> watch = [](Batch& /*batch*/) {};

  /// Before the first bytes, for text that may have no end.
  void never_hold_rows() { is_holding_ = false; }
  Task<> write(std::string_view bytes);
  /// A last line needs no line end.
  Task<> end();
  /// A last line with no end is rejected.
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
  /// Of the batches that are full.
  std::size_t held_bytes_ = 0;
};

}  // namespace weir::net
