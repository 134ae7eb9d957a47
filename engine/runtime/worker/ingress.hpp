// One route into a worker's project: passes rows to their Admission, and keeps the journal's record of them.
#pragma once

#include <memory>

#include "runtime/admission/deduplicator.hpp"
#include "runtime/admission/input_route.hpp"
#include "runtime/worker/live_clock.hpp"

namespace weir {

/// Any thread may construct it. All else needs exclusive access to the project.
class Ingress final : private Admission::Ledger {
 public:
  struct Options {
    bool checks_max_ahead = false;
    /// Whether a client waits for an acknowledgement of the rows.
    bool is_acknowledged = false;
  };

  Ingress(InputRoute route, Options options, ProjectInstance& instance, LiveClock& clock)
      : route_(std::move(route)), options_(options), instance_(instance), clock_(clock) {}
  Ingress(const Ingress&) = delete;
  Ingress& operator=(const Ingress&) = delete;

  /// Prepares for the code that runs now. Returns false if that lacks the input.
  bool open();

  /// Runs rows, among which there is no control message. `open` must have succeeded since the last deploy.
  void take(std::span<const InputRow> rows, Delivery delivery, PublishAck& ack);
  void take(const ControlMessage& control_message, PublishAck& ack);
  /// Runs a pushed row. A callback of the project may call it.
  void push(const std::byte* row, ConstraintCheck check);

 private:
  bool record(const InputRow& row, Delivery delivery, PublishAck& ack) override;
  bool expects_repeats(const PublishAck& ack) const override;
  void record_all(std::span<const InputRow> rows, Delivery delivery) override;
  void record_faults(std::uint64_t rejected, std::uint64_t failed, std::uint64_t late) override;

  InputRoute route_;
  Options options_;
  ProjectInstance& instance_;
  LiveClock& clock_;

  /// The ProjectInstance::version that `admission_` is for.
  std::optional<std::uint64_t> version_;
  std::optional<Admission> admission_;
  std::unique_ptr<Deduplicator> deduplicator_;
  /// The number of the route's SourceDescriptor, and the journal segment in which that is valid.
  std::uint64_t source_number_ = 0;
  std::uint64_t segment_ = 0;
};

}  // namespace weir
