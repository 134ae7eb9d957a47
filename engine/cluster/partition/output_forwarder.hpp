// Delivers a partition's committed rows to its `nats` sinks, and to the partitioned projects downstream.
#pragma once

#include <deque>

#include "cluster/ingest/partitioner.hpp"
#include "schema/row_mapper.hpp"

namespace weir::cluster {

/// Both kinds of destination deduplicate rows, so a record may be delivered again.
class OutputForwarder {
 public:
  /// `run` is the commit log's id, CommitLog::run.
  OutputForwarder(const PartitionedProject& project, std::size_t partition, std::uint64_t run,
                  nats::Connection& connection, nats::Retrier& retrier, Log& log);

  void deliver(const OutputRows& record);

 private:
  struct Sink {
    Sink(const PartitionedProject::Sink& sink, const std::string& subject, std::uint64_t id, Log& log);

    plan::StreamId stream;
    nats::Connection connection;
    nats::SubjectWriter writer;
  };

  struct Binding {
    Binding(const PartitionedProject& publisher, const PartitionedProject::Downstream& its_ends);

    const PartitionedProject::Downstream& ends;
    journal::SourceDescriptor descriptor;
    RowMapper mapper;
  };

  /// A downstream project. All its bindings share one series, which keeps the order of rows across streams.
  struct Subscriber {
    Partitioner partitioner;
    Partitioner::Series series;
    std::deque<Binding> bindings = {};
  };

  void deliver_to(Subscriber& subscriber, const std::vector<OutputRows::Row>& rows);

  nats::Retrier& retrier_;
  std::vector<RowLayout> layouts_;
  std::deque<Sink> sinks_;
  std::map<std::string, Subscriber> subscribers_;
  Arena arena_;
};

}  // namespace weir::cluster
