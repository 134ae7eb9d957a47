#include "cluster/streams.hpp"

#include <cstdlib>

#include <fmt/core.h>

#include "base/text.hpp"
#include "cluster/messages.hpp"
#include "runtime/admission/request_deduplicator.hpp"

namespace weir::cluster {
namespace {

constexpr std::string_view kCodeKey = "code=";

void read_description(PartitionedProject& project, const nats::StreamSpec& wanted,
                      const nats::StreamSpec& found) {
  const std::vector<std::string> own = words_of(wanted.description);
  const std::vector<std::string> other = words_of(found.description);
  const std::string_view hint = "go back to what it had, or give [cluster] another name to start anew";
  const Location& where = project.compiled.settings.partitioning->where;
  if (other.size() != own.size() || other[0] != own[0] || other[1] != own[1] ||
      !other[3].starts_with(kCodeKey))
    fail_at(where, fmt::format("the stream {} is not in this version's format: it says '{}'", found.name,
                               excerpt(found.description)));
  if (other[2] != own[2])
    fail_at(where,
            fmt::format("project '{}' has {} in the cluster, and {} here", project.name(), other[2], own[2]),
            hint);
  project.first_code_hash = std::strtoull(other[3].c_str() + kCodeKey.size(), nullptr, 16);
}

nats::StreamState open(PartitionedProject& project, const nats::StreamSpec& wanted,
                       nats::JetStream& jet_stream) {
  try {
    nats::StreamState found = jet_stream.state_of(wanted.name);
    read_description(project, wanted, found.spec);
    return found;
  } catch (const nats::NatsError& error) {
    if (error.code != nats::NatsError::kNoStream) throw;
  }
  try {
    jet_stream.create(wanted);
  } catch (const nats::NatsError& error) {
    throw nats::NatsError(fmt::format("cannot make the stream {}, with replicas = {}: {}", wanted.name,
                                      wanted.replicas, error.what()),
                          error.code, error.is_lasting() && error.code == nats::NatsError::kNone);
  }
  return {.spec = wanted, .max_message_size = jet_stream.connection().max_message_size()};
}

/// The streams of the commit logs, then the input's stream, then that of the Idempotency-Keys.
std::vector<nats::StreamSpec> streams_of(const PartitionedProject& project) {
  const ClusterSettings& settings = project.cluster;
  const std::string description = fmt::format("Weir format={} partitions={} code={:016x}", kFormat,
                                              project.partitions(), project.code_hash);
  std::vector<nats::StreamSpec> streams;
  for (std::size_t i = 0; i < project.partitions(); ++i)
    streams.push_back({project.log_stream(i), project.log_subject(i, "*"), description, settings.replicas});
  streams.push_back(
      {project.input_stream(), project.input_subject("*"), description, settings.replicas, settings.keep});
  // A claim outlasts what the partitions remember of its key.
  streams.push_back({project.key_stream(), project.key_subject("*"), description, settings.replicas,
                     RequestDeduplicator::kKeyLifetime + kHour});
  return streams;
}

}  // namespace

std::vector<std::uint64_t> open_streams(PartitionedProject& project, nats::JetStream& jet_stream) {
  std::vector<std::uint64_t> ends;
  project.max_message_size = kMaxMessageBytes;
  for (const nats::StreamSpec& wanted : streams_of(project)) {
    const nats::StreamState found = open(project, wanted, jet_stream);
    if (found.max_message_size < kMinMessageBytes)
      throw Error(
          fmt::format("the stream {} takes no message over {}, and a cluster needs {}: raise the servers' "
                      "max_payload, or the stream's max_msg_size",
                      wanted.name, size_text(found.max_message_size), size_text(kMinMessageBytes)));
    project.max_message_size = std::min(project.max_message_size, found.max_message_size);
    ends.push_back(found.last);
  }
  ends.resize(project.partitions());
  return ends;
}

void adjust_streams(const PartitionedProject& project, nats::JetStream& jet_stream) {
  for (const nats::StreamSpec& wanted : streams_of(project)) {
    const nats::StreamSpec found = jet_stream.state_of(wanted.name).spec;
    if (found.replicas != wanted.replicas || found.max_age != wanted.max_age) jet_stream.update(wanted);
  }
}

}  // namespace weir::cluster
