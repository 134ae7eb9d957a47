#pragma once

#include <exception>
#include <functional>

#include "project/fused_filter.hpp"
#include "weir/detail/ports.hpp"
#include "weir/subscription.hpp"

namespace weir::detail {

/// Stands between a machine and a program whose callbacks may do anything: push, subscribe, unsubscribe or
/// throw. Whatever they ask for waits until the current input is done.
class Host : public std::enable_shared_from_this<Host> {
 public:
  Host(std::shared_ptr<const plan::Plan> plan, const MachineOptions& options);

  const Machine& machine() const { return machine_; }

  void push(const Machine::Port& port, const std::byte* row, bool may_break_constraints);

  /// The quick way, for a row that is known to fit a port with a TIME column.
  void push_at(Nanos time, const Machine::Port& port, const std::byte* row) {
    if (phase_ != Phase::Idle || !machine_.runs_at_once(time)) [[unlikely]]
      return push(port, row, false);
    run([&] { machine_.run_at(time, port, row, time); });
  }

  /// Null if the port has none.
  FusedFilter* fused_filter(const Machine::Port& port);
  void conclude(FusedFilter& filter, lower::Status status, const std::byte* row) {
    run([&] { filter.conclude(status, row); });
  }

  void advance_to(Nanos time);
  void finish();

  /// What it throws comes out as a callback's does.
  void post(std::function<void()> work);

  using TableChange = std::function<void(StoredTable&)>;
  /// Whether a stream's callback is running.
  bool is_inside_input() const { return phase_ == Phase::Running && !is_running_post_; }
  /// Throws inside an input.
  void change_table(plan::TableId table, const TableChange& change);
  void change_table_or_wait(plan::TableId table, TableChange change);
  Slot find_in_table(plan::TableId table, const std::byte* key_row);
  /// It may outlive the host.
  const std::shared_ptr<const RowLayout>& layout_of(plan::TableId table) const {
    return table_layouts_[table];
  }

  Subscription subscribe(plan::StreamId stream, std::unique_ptr<Subscriber> subscriber);
  void unsubscribe(Subscriber& subscriber);

  // For subscribers, while they have a row.
  void report_null(Subscriber& subscriber, const Place& place, const std::byte* row);
  void keep_exception();

 private:
  enum class Phase : std::uint8_t { Idle, Running, Ended };
  using Action = std::function<void(Host&)>;

  static constexpr Arrival kPushed{.is_live = true, .source = "push"};

  void run_row(const Machine::Port& port, const std::byte* row, bool may_break_constraints) {
    if (!may_break_constraints || machine_.screen(port, row, kPushed.source))
      machine_.push(port, row, kPushed);
  }

  template <class Work>
  void run(const Work& work) {
    phase_ = Phase::Running;
    try {
      work();
    } catch (...) {
      note_failure();
      throw;
    }
    if (has_loose_ends_) [[unlikely]]
      return tie_loose_ends();
    phase_ = Phase::Idle;
  }

  void between_inputs(Action action);
  void tie_loose_ends();
  void refuse_if_ended() const;
  void note_failure();

  Phase phase_ = Phase::Idle;
  /// Whether there are actions, an exception or the end to see to.
  bool has_loose_ends_ = false;
  bool is_finished_ = false;
  bool has_failed_ = false;
  bool is_running_post_ = false;
  std::unique_ptr<Log> log_;
  Machine machine_;
  std::map<plan::InputId, std::unique_ptr<FusedFilter>> fused_filters_;
  std::vector<std::shared_ptr<const RowLayout>> table_layouts_;
  std::vector<Action> waiting_actions_;
  std::vector<Action> running_actions_;
  Pool waiting_rows_;
  std::exception_ptr callback_exception_;
  std::map<const Subscriber*, std::unique_ptr<Subscriber>> subscribers_;
};

}  // namespace weir::detail
