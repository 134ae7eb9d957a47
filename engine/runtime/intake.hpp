#pragma once

#include "runtime/batch.hpp"
#include "runtime/inbox.hpp"
#include "runtime/live_clock.hpp"

namespace weir {

/// Where the rows of one source or binding enter a project.
struct Inflow {
  plan::InputId input;
  /// What a reject names as their source.
  std::string name;
  /// The columns whose constraints nothing has checked yet.
  std::vector<Column> unchecked = {};
};

/// Makes each row that reaches a worker an input of its project.
class Intake final : public Inbox::Reader {
 public:
  Intake(detail::Host& host, LiveClock& clock) : host_(host), clock_(clock) {}

  /// The channel's rank is the number of those added before it.
  void add_channel(std::vector<Inflow> by_binding) { inflows_.push_back(std::move(by_binding)); }

  void take(const Batch::Entry& entry, std::uint32_t rank, bool is_live);
  void take(const PushedRow& row) override;
  /// Notes that no earlier row will come.
  void observe(Nanos promise);

 private:
  detail::Host& host_;
  LiveClock& clock_;
  /// By rank, then by binding.
  std::vector<std::vector<Inflow>> inflows_;
};

}  // namespace weir
