// The operators that only pass rows on: a graph's inputs, and its named streams.
#pragma once

#include "operators/core/operator.hpp"
#include "operators/core/stream_counts.hpp"

namespace weir {

/// Where rows from outside enter the graph.
class InputOperator final : public Operator {
 public:
  explicit InputOperator(const OperatorSetup& setup) : Operator(setup, Outlet::Validity::UntilInputIsDone) {}
  void receive(const std::byte* row) override { outlet().publish(row); }
};

/// A subscriber that also gets the rows of a warm-up, and is told when the project's clock enters and leaves
/// one.
class WarmUpReceiver : public RowReceiver {
 public:
  virtual void on_warm_up(bool is_warming_up) = 0;
};

/// A stream. It merges the rows of its writers, and delivers them to its subscribers.
///
/// The readers of a stream with one writer go straight to the writer. Such a stream then costs nothing
/// while nobody subscribes.
class StreamOperator final : public Operator {
 public:
  explicit StreamOperator(const OperatorSetup& setup) : Operator(setup) { outlet().count_rows(); }

  void add_writer(Outlet& writer, bool may_call);
  const RowLayout& layout() const { return sole_writer_ != nullptr ? input() : outlet().layout(); }
  /// The number of the stream's last row, counting from 1.
  std::uint64_t rows() const { return published() + row_offset_; }
  StreamCounts counts() const { return {rows(), muted_at_.value_or(rows()) - muted_rows_}; }
  void restore_counts(const StreamCounts& counts);

  /// While the stream is muted, only WarmUpReceivers get its rows.
  void set_muted(bool is_muted);
  bool is_muted() const { return muted_at_.has_value(); }
  void announce_warm_up(bool is_warming_up) const;

  // Subscribers change only between input steps.
  void subscribe(RowReceiver& subscriber);
  void subscribe_with_warm_up(WarmUpReceiver& subscriber);
  void unsubscribe(RowReceiver& subscriber);
  bool has_subscribers() const { return !subscribers_.empty(); }

  void receive(const std::byte* row) override;
  bool can_inline(std::size_t /*port*/) const override { return sole_writer_ == nullptr; }
  Outlet* inline_outlet(std::size_t /*port*/) override {
    return sole_writer_ == nullptr ? &outlet() : nullptr;
  }
  /// What gets the rows for the subscribers.
  const std::vector<RowReceiver*>& receivers() const { return receivers_; }
  /// Delivers a row to the subscribers only, and not to the statements that read the stream.
  void publish_to_subscribers(const std::byte* row);

 private:
  /// Stands before the subscribers once the stream has been muted, so that other projects pay for no test.
  class Gate final : public RowReceiver {
   public:
    explicit Gate(const StreamOperator& stream) : stream_(stream) {}
    void receive(const std::byte* row) override;

   private:
    const StreamOperator& stream_;
  };

  std::uint64_t published() const { return (sole_writer_ != nullptr ? *sole_writer_ : outlet()).rows(); }
  void reattach();

  std::vector<RowReceiver*> subscribers_;
  /// Those of the subscribers that get the rows of a warm-up.
  std::vector<WarmUpReceiver*> warm_up_receivers_;
  std::optional<Gate> gate_;
  std::vector<RowReceiver*> receivers_;
  /// While the stream is muted, the number of its last row before that.
  std::optional<std::uint64_t> muted_at_;
  /// The rows of the earlier times when it was muted.
  std::uint64_t muted_rows_ = 0;
  Outlet* sole_writer_ = nullptr;
  bool may_be_called_ = false;
  /// Added to the writer's count of rows. Streams that only pass rows on share that count, but each may have
  /// had a different number of rows under earlier code.
  std::uint64_t row_offset_ = 0;
};

}  // namespace weir
