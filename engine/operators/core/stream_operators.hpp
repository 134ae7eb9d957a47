// The operators that only pass rows on: a graph's inputs, and its named streams.
#pragma once

#include "operators/core/operator.hpp"

namespace weir {

/// Where rows from outside enter the graph.
class InputOperator final : public Operator {
 public:
  explicit InputOperator(const OperatorSetup& setup) : Operator(setup, Outlet::Validity::UntilInputIsDone) {}
  void receive(const std::byte* row) override { outlet().publish(row); }
};

/// A stream. It merges the rows of its writers, and delivers them to its subscribers.
///
/// The readers of a stream with one writer go straight to the writer. Such a stream then costs nothing
/// while nobody subscribes.
class StreamOperator final : public Operator {
 public:
  explicit StreamOperator(const OperatorSetup& setup) : Operator(setup) {}

  void add_writer(Outlet& writer, bool may_call);
  const RowLayout& layout() const { return sole_writer_ != nullptr ? input() : outlet().layout(); }
  /// The number of the stream's last row, counting from 1.
  std::uint64_t rows() const { return published() + row_offset_; }
  void restore_rows(std::uint64_t rows) { row_offset_ = rows - published(); }

  // Subscribers change only between input steps.
  void subscribe(RowReceiver& subscriber);
  void unsubscribe(RowReceiver& subscriber);
  bool has_subscribers() const { return !subscribers_.empty(); }

  void receive(const std::byte* row) override;
  /// Delivers a row to the subscribers only, and not to the statements that read the stream.
  void publish_to_subscribers(const std::byte* row);

 private:
  std::uint64_t published() const { return (sole_writer_ != nullptr ? *sole_writer_ : outlet()).rows(); }
  void reattach();

  std::vector<RowReceiver*> subscribers_;
  Outlet* sole_writer_ = nullptr;
  bool may_be_called_ = false;
  /// Added to the writer's count of rows. Streams that only pass rows on share that count, but each may have
  /// had a different number of rows under earlier code.
  std::uint64_t row_offset_ = 0;
};

}  // namespace weir
