// How inputs reach a machine. A worker and a replay both go through here, and so give the same results.
#pragma once

#include <optional>
#include <vector>

#include "formats/row_converter.hpp"
#include "journal/events.hpp"
#include "project/executor.hpp"
#include "runtime/channel/publish_ack.hpp"

namespace weir {

/// For the rows that come one way. They may have the columns of earlier code.
class Gateway {
 public:
  /// `unchecked` are the columns whose constraints a row may break, if that is known.
  Gateway(const Machine& machine, plan::InputId input, const journal::Way& way,
          std::optional<std::vector<Column>> unchecked = {});

  void run(Machine& machine, const journal::RowEvent& event, Receipt& receipt);

 private:
  void admit(Machine& machine, const journal::RowEvent& event, Receipt& receipt);
  void reject(Machine& machine, const journal::RowEvent& event, const Rejection& why, Receipt& receipt) const;
  void push_live(Machine& machine, const std::byte* row, Arrival arrival, Receipt& receipt) const;

  const Machine::Port& port_;
  std::string name_;
  bool brings_times_;
  /// The upper half of the tags of this gateway's rows. The lower half is a row's number.
  std::uint64_t own_tags_;
  std::vector<Column> unchecked_;
  std::optional<RowConverter> converter_;
  Arena converted_;
};

std::optional<plan::InputId> find_input(const plan::Plan& plan, const std::string& path);

void move_clock(Machine& machine, const journal::ClockEvent& event);
/// False only if that would change nothing.
bool moves_clock(const Machine& machine, const journal::ClockEvent& event);

}  // namespace weir
