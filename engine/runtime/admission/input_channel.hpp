#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "runtime/admission/deduplicator.hpp"
#include "runtime/admission/row_admission.hpp"
#include "runtime/channel/channel.hpp"

namespace weir {

/// Where the rows of one source or binding enter a project.
struct InputRoute {
  /// For rows that fit the input's constraints, and take their times from its TIME column.
  static InputRoute of_source(const std::shared_ptr<const plan::Plan>& plan, plan::InputId input,
                              std::string name);
  /// For the rows of another project. `published` are its columns, unless it is in another daemon.
  static InputRoute of_binding(const std::shared_ptr<const plan::Plan>& plan, plan::InputId input,
                               std::string name, const Schema* published);

  journal::SourceDescriptor way;
  /// The columns whose constraints nothing has checked yet, for as long as this plan runs.
  std::shared_ptr<const plan::Plan> plan = {};
  std::optional<std::vector<Column>> unchecked = {};
  /// Set if the input is a copy of another project's table, and the rows are that table's CHANGES.
  std::optional<plan::TableId> copied_table = {};
  /// Set if the project runs in partitions, and the rows are what those have given this stream.
  std::optional<plan::StreamId> shown_stream = {};
  /// Only under a journal.
  std::optional<Deduplicator> series = {};

  // The worker's.
  std::shared_ptr<RowAdmission> admission = {};
  std::uint64_t way_number = 0;
  /// The journal's segment that has that number.
  std::uint64_t segment = 0;
};

/// A channel as the worker that reads it sees it.
struct InputChannel {
  std::shared_ptr<Channel> channel;
  std::vector<InputRoute> by_binding;
  /// Otherwise it is merged by time, until it says that it has gone live.
  bool starts_live = false;
  /// Whether its promises are another project's clock.
  bool carries_clock = false;
  bool checks_max_ahead = false;
  /// Called once, with the project to itself, when all its rows have run and are on disk, or never will be.
  std::function<void(const PublishAck&)> on_end = {};
  /// Its name, if it is a project.
  std::string publisher = {};

  // The worker's.
  std::uint32_t rank = 0;
  PublishAck ack = {};
  /// Its counts of accepted, rejected and failed rows, when they were last on disk.
  std::tuple<std::uint64_t, std::uint64_t, std::uint64_t> confirmed = {};
};

}  // namespace weir
