// Reads the subject of a source or a sink, and relates it to the subjects of a JetStream stream.
#pragma once

#include "connectors/nats/jet_stream.hpp"

namespace weir::nats {

enum class Wildcards { Allowed, Forbidden };

/// Reads the key `subject`. Throws a diagnostic, which points at the key `nats` if `subject` is missing.
std::string subject_of(const Settings& settings, Wildcards wildcards);

/// Whether `subject` matches every message that the stream takes.
bool has_only(const StreamState& stream, const std::string& subject);
/// Returns the filter that finds the messages which were published to `subject`, after the stream's
/// `subject_transform`. Throws a lasting NatsError if there is no telling.
std::string stored_subject(const StreamState& stream, const std::string& subject);

}  // namespace weir::nats
