// How sources, sinks and stores report trouble, and the status that follows from it.
#pragma once

#include <cstdint>
#include <string>

#include "weir/error.hpp"
#include "weir/time.hpp"

namespace weir {

/// Thrown by a source or a sink for a fault that may pass, such as a lost connection. The runtime tries
/// again after a pause. Any other exception ends the source or sink for good.
class Unavailable : public Error {
 public:
  explicit Unavailable(const std::string& message) : Error(message) {}

  /// Whether the fault lasts until a person mends it.
  bool is_lasting() const { return is_lasting_; }

 protected:
  Unavailable(const std::string& message, bool is_lasting) : Error(message), is_lasting_(is_lasting) {}

 private:
  bool is_lasting_ = false;
};

/// Thrown for a refusal that cannot pass by itself, such as a wrong password. The status is `Failed` at once.
/// The runtime still tries a live source or sink again, so that mending the peer needs no restart.
class Refused : public Unavailable {
 public:
  explicit Refused(const std::string& message) : Unavailable(message, /*is_lasting=*/true) {}
};

struct ConnectorStatus {
  enum class Kind { Source, Sink, Store, Cluster };
  /// `Ended` is the state of a source that has been read to its end, and of anything that has been stopped.
  enum class State { Running, Retrying, Failed, Ended };

  std::string project;
  Kind kind = Kind::Source;
  /// The stream, or for a store the table.
  std::string stream;
  /// The file or the address at the other end. It contains no secret.
  std::string peer;
  /// Whether the peer is reached through a connection, and is not a file.
  bool is_remote = false;

  State state = State::Retrying;
  /// Why the state is `Retrying` or `Failed`.
  std::string reason = {};
  /// When the state began.
  Timestamp since = {};
  /// False if it has failed, or has been unable to move rows for 10 seconds.
  bool is_healthy = true;

  std::uint64_t connections = 0;
  /// How often rows were or may have been lost, and how many rows are known to be lost.
  std::uint64_t gaps = 0;
  std::uint64_t missed_rows = 0;
  /// For a TCP or WebSocket source: how many messages were for no stream.
  std::uint64_t unmatched = 0;
};

}  // namespace weir
