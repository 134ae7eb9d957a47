// Describes a worker's input channels, and the input of the project that each row goes to.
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
  /// A route for rows that already fit the input's constraints, and take their times from its TIME column.
  static InputRoute of_source(const std::shared_ptr<const plan::Plan>& plan, plan::InputId input,
                              std::string name);
  /// A route for rows from another project. `published` is the publisher's schema, or null if the publisher
  /// is in another daemon.
  static InputRoute of_binding(const std::shared_ptr<const plan::Plan>& plan, plan::InputId input,
                               std::string name, const Schema* published);

  journal::SourceDescriptor source;
  /// `unchecked` lists the columns whose constraints have not been checked yet. It is valid only while the
  /// project runs `plan`.
  std::shared_ptr<const plan::Plan> plan = {};
  std::optional<std::vector<Column>> unchecked = {};
  /// Set if the input is a copy of another project's table, and the rows are that table's CHANGES.
  std::optional<plan::TableId> copied_table = {};
  /// Set if the project runs in partitions, and the rows are the partitions' output for this stream.
  std::optional<plan::StreamId> shown_stream = {};
  /// Set only if the project has a journal.
  std::optional<Deduplicator> deduplicator = {};

  // The worker sets the fields below.
  std::shared_ptr<RowAdmission> admission = {};
  std::uint64_t source_number = 0;
  /// The journal segment in which `source_number` is valid.
  std::uint64_t segment = 0;
};

/// A channel, with what the worker that reads it needs to know.
struct InputChannel {
  std::shared_ptr<Channel> channel;
  /// Indexed by Batch::Entry::binding.
  std::vector<InputRoute> routes;
  /// If false, the channel is merged by time until its producer calls `go_live`.
  bool starts_live = false;
  /// Whether the channel's watermarks are another project's clock.
  bool carries_clock = false;
  bool checks_max_ahead = false;
  /// Called once, with exclusive access to the project, when all the channel's rows have run and are on disk,
  /// or never will be.
  std::function<void(const PublishAck&)> on_end = {};
  /// The name of the publishing project, or empty if the producer is not a project.
  std::string publisher = {};

  // The worker sets the fields below.
  /// Breaks ties between rows with the same time: the lowest goes first.
  std::uint32_t priority = 0;
  PublishAck ack = {};
  /// The counts of accepted, rejected and failed rows in `ack`, as of the last commit.
  std::tuple<std::uint64_t, std::uint64_t, std::uint64_t> confirmed = {};
};

}  // namespace weir
