#include "cluster/partition/output_forwarder.hpp"

#include <fmt/core.h>

#include "base/hash.hpp"

namespace weir::cluster {

OutputForwarder::Sink::Sink(const PartitionedProject::Sink& sink, const std::string& subject,
                            std::uint64_t id, Log& log)
    : stream(sink.stream),
      connection(sink.settings.servers),
      writer(sink.settings, connection, subject, id,
             [&log, subject](const std::string& what) { log.error(fmt::format("{}: {}", subject, what)); }) {}

OutputForwarder::Binding::Binding(const PartitionedProject& publisher,
                                  const PartitionedProject::Downstream& its_ends)
    : ends(its_ends),
      descriptor{.input = ends.project->plan().streams[ends.project->plan().inputs[ends.input].stream].path,
                 .name = publisher.plan().uri_of(ends.stream),
                 .carries_times = true,
                 .layout = RowLayout(
                     ends.project->plan().schema_of(ends.project->plan().inputs[ends.input].stream))},
      mapper(RowLayout(publisher.plan().schema_of(ends.stream)), descriptor.layout, ends.columns.sources) {}

OutputForwarder::OutputForwarder(const PartitionedProject& project, std::size_t partition, std::uint64_t run,
                                 nats::Connection& connection, nats::Retrier& retrier, Log& log)
    : retrier_(retrier) {
  const plan::Plan& plan = project.plan();
  for (plan::StreamId id = 0; id < plan.streams.size(); ++id) layouts_.emplace_back(plan.schema_of(id));
  for (const PartitionedProject::Sink& sink : project.sinks) {
    const std::string subject = fmt::format("{}.{}", sink.settings.subject, partition);
    sinks_.emplace_back(sink, subject,
                        Fingerprint().add(run).add(plan.streams[sink.stream].path).add(subject).value(), log);
  }
  for (const PartitionedProject::Downstream& ends : project.downstream) {
    Subscriber first{{*ends.project, connection, retrier}, {fmt::format("partition:{:016x}", run)}};
    subscribers_.try_emplace(ends.project->name(), std::move(first))
        .first->second.bindings.emplace_back(project, ends);
  }
}

void OutputForwarder::deliver_to(Subscriber& subscriber, const std::vector<OutputRows::Row>& rows) {
  for (const OutputRows::Row& row : rows) {
    for (const Binding& binding : subscriber.bindings) {
      if (binding.ends.stream == row.stream)
        subscriber.partitioner.add(subscriber.series, binding.ends.input, binding.descriptor,
                                   {binding.mapper.map(row.bytes, arena_), row.time, row.claimed_time});
    }
  }
  subscriber.partitioner.flush();
}

void OutputForwarder::deliver(const OutputRows& record) {
  if (sinks_.empty() && subscribers_.empty()) return;
  arena_.reset();
  const std::vector<OutputRows::Row> rows = record.rows(layouts_, arena_);
  for (auto& [name, subscriber] : subscribers_) {
    subscriber.series.serial = record.before;
    deliver_to(subscriber, rows);
  }
  for (Sink& sink : sinks_) {
    std::vector<nats::SubjectWriter::Row> own;
    for (std::size_t i = 0; i < rows.size(); ++i) {
      if (rows[i].stream == sink.stream) own.push_back({record.before + i + 1, rows[i].bytes});
    }
    retrier_([&] { sink.writer.write(own); });
  }
}

}  // namespace weir::cluster
