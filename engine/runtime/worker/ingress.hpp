// Turns each row that reaches a worker into an input step of its project: checks max_ahead, journals the row,
// and runs it.
#pragma once

#include "runtime/admission/input_route.hpp"
#include "runtime/worker/live_clock.hpp"
#include "runtime/worker/mailbox.hpp"

namespace weir {

class Ingress final : public Mailbox::Reader {
 public:
  Ingress(ProjectInstance& instance, LiveClock& clock) : instance_(instance), clock_(clock) {}

  /// Prepares the channel's routes. Call it before the first row, and after a deploy. Returns false if the
  /// code lacks one of the channel's inputs.
  bool open(InputChannel& input) const;
  void take(const Batch::Entry& entry, InputChannel& from, InputMode mode);
  void take(const PushedRow& row) override;
  /// Passes a watermark to the project's event clock.
  void observe(Nanos watermark);

 private:
  void run(const Batch::Entry& entry, const Rejection* rejection, InputChannel& from, InputMode mode);

  ProjectInstance& instance_;
  LiveClock& clock_;
};

}  // namespace weir
