#pragma once

#include <functional>

#include "plan/plan.hpp"
#include "runtime/channel.hpp"

namespace weir {

/// Where the rows of one source or binding enter a project.
struct Inflow {
  plan::InputId input;
  /// What a reject names as their source.
  std::string name;
  /// The columns whose constraints nothing has checked yet.
  std::vector<Column> unchecked = {};
  /// Set if the input is a copy of another project's table, and the rows are that table's CHANGES.
  std::optional<plan::TableId> copied_table = {};
  RowLayout changes = {};
};

/// What has become of a channel's rows.
struct Receipt {
  struct Fault {
    /// Among the channel's rows, from 1.
    std::uint64_t row;
    std::string source;
    RejectCode code;
    std::string message;
  };
  static constexpr std::size_t kMostFaults = 20;

  std::uint64_t accepted = 0;
  std::uint64_t rejected = 0;
  /// The first few.
  std::vector<Fault> faults;
  /// False if the project ended before the channel did.
  bool is_complete = false;
};

/// A channel as the worker that reads it sees it.
struct InputChannel {
  std::shared_ptr<Channel> channel;
  std::vector<Inflow> by_binding;
  /// Otherwise it is merged by time, until it says that it has gone live.
  bool starts_live = false;
  /// Whether its promises are another project's clock.
  bool carries_clock = false;
  /// Whether max_ahead applies.
  bool is_from_network = false;
  /// Called once, on the worker's thread, when all its rows have run or never will.
  std::function<void(const Receipt&)> on_end = {};

  // The worker's.
  std::uint32_t rank = 0;
  Receipt receipt = {};
};

}  // namespace weir
