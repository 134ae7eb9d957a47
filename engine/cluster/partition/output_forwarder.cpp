#include "cluster/partition/output_forwarder.hpp"

#include <fmt/core.h>

#include "formats/json/json_row.hpp"
#include "runtime/channel/batch_state.hpp"

namespace weir::cluster {

OutputForwarder::Binding::Binding(const PartitionedProject& publisher,
                                  const PartitionedProject::Downstream& its_ends)
    : ends(its_ends),
      descriptor{.input = ends.project->plan().streams[ends.project->plan().inputs[ends.input].stream].path,
                 .name = publisher.plan().uri_of(ends.stream),
                 .carries_times = true,
                 .layout = RowLayout(
                     ends.project->plan().stored_schema_of(ends.project->plan().inputs[ends.input].stream))},
      mapper(RowLayout(publisher.plan().schema_of(ends.stream)), descriptor.layout, ends.columns.sources) {}

OutputForwarder::OutputForwarder(const PartitionedProject& project, std::size_t partition, std::uint64_t run,
                                 nats::Connection& connection, Retrier& retrier,
                                 const std::vector<std::shared_ptr<Health>>& sink_links,
                                 const std::stop_token& stop)
    : project_(project), partition_(partition), run_(run), jet_stream_(connection), retrier_(retrier) {
  const plan::Plan& plan = project.plan();
  for (plan::StreamId id = 0; id < plan.streams.size(); ++id) layouts_.emplace_back(plan.schema_of(id));
  for (std::size_t i = 0; i < project.sinks.size(); ++i) {
    const plan::StreamId stream = project.sinks[i].stream;
    Sink& sink = sinks_.emplace_back(Sink{stream,
                                          *project.sinks[i].connectors[partition],
                                          {sink_links[i], stop},
                                          {sink_links[i], stop},
                                          BatchState::handle(layouts_[stream])});
    sink.context.on_row_errors = std::bind_front(&OutputForwarder::report_row_errors, this, std::cref(sink));
  }
  for (const PartitionedProject::Downstream& ends : project.downstream) {
    Subscriber first{{*ends.project, connection, retrier}, {fmt::format("partition:{:016x}", run)}};
    subscribers_.try_emplace(ends.project->name(), std::move(first))
        .first->second.bindings.emplace_back(project, ends);
  }
}

OutputForwarder::~OutputForwarder() {
  for (const Sink& sink : sinks_) sink.connector.close();
}

// The sink needs no stored position, as only the last record is ever delivered again.
void OutputForwarder::attempt(Sink& sink, const std::function<void()>& work) const try {
  if (!sink.is_open)
    sink.connector.open(sink.context, {.run = run_, .has_journal = true, .max_rows = UINT64_MAX});
  sink.is_open = true;
  work();
} catch (const Unavailable&) {
  sink.connector.abort();
  sink.is_open = false;
  throw;
}

void OutputForwarder::poll() {
  for (Sink& sink : sinks_) {
    if (steady_time() < sink.next_poll) continue;
    try {
      attempt(sink, [&] { sink.connector.poll(); });
      sink.context.health().report_running();
      sink.backoff.reset();
    } catch (const Unavailable& error) {
      sink.context.health().report_retry(error);
    }
    sink.next_poll = steady_time() + sink.backoff.next_pause();
  }
}

// An error goes through the partition's input, so that a replay has it at the same place. Its serial is the
// row's number, so that it counts once.
void OutputForwarder::report_row_errors(const Sink& sink, const RowBatch& rows, std::string_view message) {
  const std::string& path = project_.plan().streams[sink.stream].path;
  const std::string series = fmt::format("errors:{}:{}", path, *sink.connector.id());
  for (const InputRow& entry : BatchState::entries_of(rows)) {
    std::string row = json_row(layouts_[sink.stream], entry.row);
    if (row.size() > scaled(kMaxInputRowBytes, project_.max_message_size)) row = "{}";
    journal::EventWriter events;
    events.add(
        journal::SinkErrorEvent{path, fmt::format("{}: {}", sink.connector.name(), message), std::move(row)});
    std::string bytes = InputHeader{wall_time()}.encoded();
    BinaryWriter out(bytes);
    InputPart{
        .series = series, .first = {numbers_[&entry - batch_.entries().data()], 0}, .events = events.bytes()}
        .write(out);
    retrier_([&] { jet_stream_.publish({project_.input_subject(std::to_string(partition_)), bytes}); });
  }
}

void OutputForwarder::deliver_to(Sink& sink, std::uint64_t before, const std::vector<OutputRows::Row>& rows) {
  batch_.clear();
  numbers_.clear();
  for (std::size_t i = 0; i < rows.size(); ++i) {
    if (rows[i].stream != sink.stream) continue;
    batch_.add_row(rows[i].bytes, rows[i].time);
    numbers_.push_back(before + i + 1);
  }
  if (numbers_.empty()) return;
  sink.retrier(
      [&] { attempt(sink, [&] { sink.connector.write_numbered(point(sink.rows, batch_), numbers_); }); });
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
  for (Sink& sink : sinks_) deliver_to(sink, record.before, rows);
}

}  // namespace weir::cluster
