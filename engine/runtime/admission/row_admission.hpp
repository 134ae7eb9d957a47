// How input steps are run on an executor. A live worker and a replay both use this code, and so get the same
// results.
#pragma once

#include <optional>
#include <vector>

#include "formats/row_converter.hpp"
#include "journal/events.hpp"
#include "project/executor.hpp"
#include "runtime/channel/publish_ack.hpp"

namespace weir {

/// Checks the rows of one SourceDescriptor, and pushes or rejects each. Rows that have the columns of earlier
/// code are converted first.
class RowAdmission {
 public:
  /// `unchecked` lists the columns whose constraints a row may break. Without it, all constraints are
  /// checked.
  RowAdmission(const Executor& executor, plan::InputId input, const journal::SourceDescriptor& source,
               std::optional<std::vector<Column>> unchecked = {});

  void run(Executor& executor, const journal::RowEvent& event, PublishAck& ack);

 private:
  void admit(Executor& executor, const journal::RowEvent& event, PublishAck& ack);
  void reject(Executor& executor, const journal::RowEvent& event, const Rejection& why,
              PublishAck& ack) const;
  void push_live(Executor& executor, const std::byte* row, RowMetadata metadata, PublishAck& ack) const;

  const Executor::Port& port_;
  std::string name_;
  bool carries_times_;
  /// The upper 32 bits of RowMetadata::tag, unique to this object. The lower 32 bits are the row's number.
  std::uint64_t tag_prefix_;
  std::vector<Column> unchecked_;
  std::optional<RowConverter> converter_;
  Arena converted_;
};

std::optional<plan::InputId> find_input(const plan::Plan& plan, const std::string& path);

void move_clock(Executor& executor, const journal::ClockEvent& event);
/// Whether the event may move the clock. Returns false only if `move_clock` would change nothing.
bool moves_clock(const Executor& executor, const journal::ClockEvent& event);

}  // namespace weir
