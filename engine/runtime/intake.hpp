#pragma once

#include "runtime/inbox.hpp"
#include "runtime/input_channel.hpp"
#include "runtime/live_clock.hpp"

namespace weir {

/// Makes each row that reaches a worker an input of its project.
class Intake final : public Inbox::Reader {
 public:
  Intake(detail::Host& host, LiveClock& clock) : host_(host), clock_(clock) {}

  void take(const Batch::Entry& entry, InputChannel& from, bool is_live);
  void take(const PushedRow& row) override;
  /// Notes that no earlier row will come.
  void observe(Nanos promise);

 private:
  void run(Machine& machine, const Batch::Entry& entry, InputChannel& from, bool is_live);

  detail::Host& host_;
  LiveClock& clock_;
};

}  // namespace weir
