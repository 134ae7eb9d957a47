// Delivers a partition's committed rows to its `nats` sinks, and to the partitioned projects downstream.
#pragma once

#include <deque>

#include "cluster/ingest/partitioner.hpp"
#include "runtime/endpoints/health_context.hpp"
#include "schema/row_mapper.hpp"

namespace weir::cluster {

/// Both kinds of destination deduplicate rows, so a record may be delivered again.
class OutputForwarder {
 public:
  /// `run` is the commit log's id, CommitLog::run. `sink_links` has the Health of each of the project's
  /// sinks.
  OutputForwarder(const PartitionedProject& project, std::size_t partition, std::uint64_t run,
                  nats::Connection& connection, Retrier& retrier,
                  const std::vector<std::shared_ptr<Health>>& sink_links, const std::stop_token& stop);
  OutputForwarder(const OutputForwarder&) = delete;
  OutputForwarder& operator=(const OutputForwarder&) = delete;
  ~OutputForwarder();

  /// Returns once every destination has the rows.
  void deliver(const OutputRows& record);
  /// Tries each sink's connection now and then, so that its status is true while it has no rows.
  void poll();

 private:
  struct Sink {
    plan::StreamId stream;
    nats::NatsSink& connector;
    HealthContext context;
    Retrier retrier;
    RowBatch rows;
    bool is_open = false;
    Backoff backoff{};
    /// A steady time.
    Nanos next_poll = 0;
  };

  struct Binding {
    Binding(const PartitionedProject& publisher, const PartitionedProject::Downstream& its_ends);

    const PartitionedProject::Downstream& ends;
    SourceDescriptor descriptor;
    RowMapper mapper;
  };

  /// A downstream project. All its bindings share one series, which keeps the order of rows across streams.
  struct Subscriber {
    Partitioner partitioner;
    Partitioner::Series series;
    std::deque<Binding> bindings = {};
  };

  void deliver_to(Subscriber& subscriber, const std::vector<OutputRows::Row>& rows);
  void deliver_to(Sink& sink, std::uint64_t before, const std::vector<OutputRows::Row>& rows);
  /// Opens the sink if necessary, and calls `work`. Aborts the sink if that throws Unavailable.
  void attempt(Sink& sink, const std::function<void()>& work) const;
  void report_row_errors(const Sink& sink, const RowBatch& rows, std::string_view message);

  const PartitionedProject& project_;
  std::size_t partition_;
  std::uint64_t run_;
  nats::JetStream jet_stream_;
  Retrier& retrier_;
  std::vector<RowLayout> layouts_;
  std::deque<Sink> sinks_;
  std::map<std::string, Subscriber> subscribers_;
  Arena arena_;
  /// The rows that a sink is writing, and their numbers among the partition's outputs.
  Batch batch_{1};
  std::vector<std::uint64_t> numbers_;
};

}  // namespace weir::cluster
