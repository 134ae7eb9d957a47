// Describes a worker's input channels, and the input of the project that each row goes to.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "project/admission.hpp"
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

  SourceDescriptor source;
  /// `unchecked` lists the columns whose constraints have not been checked yet. It is valid only while the
  /// project runs `plan`.
  std::shared_ptr<const plan::Plan> plan = {};
  std::optional<std::vector<Column>> unchecked = {};
  /// If set, repeats are dropped, and this is the name of the mark that counts the rows.
  std::optional<std::string> mark = {};
  /// Whether the mark is that of a request's Idempotency-Key.
  bool is_request = false;
  /// If set, the rows are for no input, and this runs each of them. It serves projects with no journal that
  /// mirror another: queries, and the outputs of partitions.
  std::function<void(Executor&, const InputRow&)> bypass = {};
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
  /// Whether a source's rows, or for now a publisher's clock, belong to a warm-up.
  bool is_warming_up = false;
  /// Called once, with exclusive access to the project, when all the channel's rows have run and are on disk,
  /// or never will be.
  std::function<void(const PublishAck&)> on_end = {};
  /// The name of the publishing project, or empty if the producer is not a project.
  std::string publisher = {};

  // The channel's reader sets these.
  PublishAck ack = {};
  /// The counts of accepted, rejected, failed and late rows in `ack`, as of the last commit.
  std::tuple<std::uint64_t, std::uint64_t, std::uint64_t, std::uint64_t> confirmed = {};
};

}  // namespace weir
