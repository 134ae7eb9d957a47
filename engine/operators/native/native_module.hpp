// The operator that runs one instance of a module written in C++.
#pragma once

#include "operators/core/operator.hpp"
#include "operators/native/module_timers.hpp"
#include "operators/native/native_output.hpp"
#include "weir/module.hpp"

namespace weir {

/// The module's rows leave through the outlets of the NativeOutput nodes that follow this one.
class NativeModule final : public Operator, ModuleContext {
 public:
  /// Throws a diagnostic if the module's constructor throws, or does not fit its declarations.
  explicit NativeModule(const OperatorSetup& setup);
  ~NativeModule() override;

  void connect(std::size_t index, NativeOutput& output) { outputs_[index] = &output; }

  void receive(const std::byte* row) override;
  /// Runs the inlets' queued rows, in the order in which the inputs are declared.
  void take_waiting_rows() override;
  void on_timer() override;
  void on_end_of_input() override;
  Nanos next_rows_due() const override { return timers_.first() ? timers_.first()->due : kEndOfTime; }

  void save(const StateWriter& state) const override;
  void restore(const StateReader& state) override;

 private:
  class Port;
  class StreamWriter;
  class StatePart;
  enum class Activity { Constructing, Idle, Handling, Restoring };

  void on_timer(std::function<void(std::int64_t)> handler) override;
  Timestamp now() const override;
  void cancel_timer(std::int64_t id) override;
  const std::byte* match_parameter(std::string_view name, detail::StructShape shape) override;
  void refuse_null_parameter(std::string_view name) const override;
  void add_input(std::string_view name, std::unique_ptr<detail::RowHandler> handler) override;
  detail::OutputWriter& add_output(std::string_view name, detail::StructShape shape) override;
  detail::OutputWriter& add_state(std::string_view name, detail::StructShape shape,
                                  std::function<void()> save,
                                  std::unique_ptr<detail::RowHandler> restore) override;
  void add_timer(std::int64_t id, Timestamp due, AtEnd at_end) override;

  void check_constructing(std::string_view call) const;
  void check_complete() const;
  void follow_wiring();
  /// Calls `handler`, and returns the message of its exception if it throws.
  template <class Handler>
  std::optional<std::string> handle(const Handler& handler);
  void fire(const ModuleTimers::Timer& timer);
  void arm();
  void rearm();

  const plan::NativeInstance& instance_;
  Faults& faults_;
  Activity activity_ = Activity::Constructing;
  RowLayout parameter_layout_;
  std::vector<std::byte> parameters_;
  std::vector<std::unique_ptr<Port>> ports_;
  std::vector<NativeOutput*> outputs_;
  std::vector<std::unique_ptr<StreamWriter>> writers_;
  /// The writer whose row waits for the running handler to return, if any.
  StreamWriter* holder_ = nullptr;
  Scheduler& scheduler_;
  std::uint64_t wiring_version_ = 0;
  std::vector<std::unique_ptr<StatePart>> state_;

  std::function<void(std::int64_t)> timer_handler_;
  ModuleTimers timers_;
  std::optional<ModuleTimers::Timer> firing_;
  /// The times for which a timer is set in the scheduler. They are left to fire, as cancelling one is slow.
  std::set<Nanos> armed_;
  std::optional<Nanos> end_of_input_;

  /// The module's object. It is declared last, and so destroyed first, as it may refer to all the other
  /// members.
  std::shared_ptr<void> object_;
};

}  // namespace weir
