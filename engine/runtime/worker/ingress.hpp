#pragma once

#include "runtime/admission/input_channel.hpp"
#include "runtime/worker/live_clock.hpp"
#include "runtime/worker/mailbox.hpp"

namespace weir {

/// Makes each row that reaches a worker an input of its project.
class Ingress final : public Mailbox::Reader {
 public:
  Ingress(ProjectInstance& instance, LiveClock& clock) : instance_(instance), clock_(clock) {}

  /// Before its first row, and after a deploy. Gives false if the code lacks one of its inputs.
  bool open(InputChannel& input) const;
  void take(const Batch::Entry& entry, InputChannel& from, InputMode mode);
  void take(const PushedRow& row) override;
  /// Notes that no earlier row will come.
  void observe(Nanos watermark);

 private:
  void run(const Batch::Entry& entry, const Rejection* rejection, InputChannel& from, InputMode mode);

  ProjectInstance& instance_;
  LiveClock& clock_;
};

}  // namespace weir
