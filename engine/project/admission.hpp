// The one way into a project. Pushes, requests, files, bindings, replay, partitions and tests all use it,
// and so get the same results.
#pragma once

#include <functional>
#include <optional>
#include <span>
#include <vector>

#include "formats/row_converter.hpp"
#include "project/input_pipeline.hpp"
#include "project/publish_ack.hpp"

namespace weir {

/// Admits the rows of one SourceDescriptor to one input. For each row, in this order, it converts the columns
/// of earlier code, computes columns, checks max_ahead, drops a repeat, journals the row, checks its
/// constraints and its lateness, and runs or rejects it. Rows that pass all of that unchanged run many at a
/// time in the input's pipeline, and are journalled afterwards: nothing leaves the project before the
/// journal's next commit.
class Admission {
 public:
  /// Returns why a row with this time is too far ahead of the wall clock, or null. The result is valid until
  /// the next call.
  using AheadCheck = std::function<const Rejection*(Nanos time)>;

  /// Keeps the record of the rows that a project has had.
  class Ledger {
   public:
    /// Records a row that is about to run. Returns false instead if it is a repeat.
    virtual bool record(const InputRow& row, Delivery delivery, PublishAck& ack) = 0;
    /// Whether any of the next rows may be a repeat.
    virtual bool expects_repeats(const PublishAck& ack) const = 0;
    /// Records rows that have just run, none of which is a repeat.
    virtual void record_all(std::span<const InputRow> rows, Delivery delivery) = 0;
    /// Records that the latest row was rejected or late, or that rows have caused row errors.
    virtual void record_faults(std::uint64_t rejected, std::uint64_t failed, std::uint64_t late) = 0;

   protected:
    ~Ledger() = default;
  };

  struct Options {
    /// The columns whose constraints any row may break. Without it, those are all that have constraints.
    std::optional<std::vector<Column>> unchecked = {};
    /// Not set where the check was made earlier, as for a journal's rows.
    AheadCheck check_ahead = {};
    Ledger* ledger = nullptr;
    /// Whether to tell a live row's errors from those of other rows, as a client's acknowledgement needs.
    bool counts_failures = false;
  };

  Admission(const Executor& executor, plan::InputId input, const SourceDescriptor& source, Options options);

  /// The layout of the rows that it is given.
  const RowLayout& layout() const { return layout_; }

  /// Each row is one input step. Returns how many have run, which is all unless the executor has deferred
  /// work.
  std::size_t run(Executor& executor, std::span<const InputRow> rows, Delivery delivery, PublishAck& ack);

 private:
  /// How many of the leading rows pass the checks that the pipeline does not make itself.
  std::size_t count_passing(std::span<const InputRow> rows, const PublishAck& ack);
  /// Runs the leading rows that the pipeline takes, and returns their number.
  std::size_t run_usual_rows(Executor& executor, std::span<const InputRow> rows, Delivery delivery,
                             PublishAck& ack);
  void admit(Executor& executor, InputRow row, Delivery delivery, PublishAck& ack);
  /// Makes `row` point to the whole row. Returns why that must be rejected, or null.
  const Rejection* compute_columns(const Executor& executor, InputRow& row) const;
  void check_and_run(Executor& executor, const InputRow& row, const Rejection* computing_fault,
                     Delivery delivery, PublishAck& ack);
  /// The time that the row carries, else that of its TIME column, else kNoTime.
  Nanos time_of(const InputRow& row) const;
  void reject(Executor& executor, const InputRow& row, Delivery delivery, const Rejection& why,
              PublishAck& ack) const;
  void push_counting_failures(Executor& executor, const std::byte* row, RowMetadata metadata,
                              PublishAck& ack) const;

  const Executor::Port& port_;
  RowLayout layout_;
  std::string name_;
  /// The path of the input.
  std::string path_;
  bool carries_times_;
  Options options_;
  /// The upper 32 bits of RowMetadata::tag, unique to this object. The lower 32 bits are the row's number.
  std::uint64_t tag_prefix_;
  /// All the columns that have constraints.
  std::vector<Column> constrained_;
  std::optional<RowConverter> converter_;
  Arena converted_;
  bool can_use_pipeline_;
  InputPipeline* pipeline_ = nullptr;
};

std::optional<plan::InputId> find_input(const plan::Plan& plan, const std::string& path);

}  // namespace weir
