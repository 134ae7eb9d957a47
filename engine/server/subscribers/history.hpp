// Recomputes a stream's earlier rows from the journal, for one subscriber that catches up.
#pragma once

#include <optional>

#include "runtime/durability/output_backfill.hpp"
#include "server/query/query_thread.hpp"
#include "server/routes.hpp"
#include "server/subscribers/row_response.hpp"

namespace weir::server {

/// A History runs a copy of the project from a checkpoint, and counts towards max_queries while it exists.
class History {
 public:
  /// Throws an HttpError at max_queries.
  History(const Exchange& exchange, const StreamRef& stream_ref, const Encoding& encoding,
          ServerContext& context);

  Task<> open(std::uint64_t after);
  /// The number of the last row that was written. It starts above `after` if the journal has been trimmed.
  std::uint64_t position() const { return backfill_->position(0); }
  /// Writes the rows up to row number `until`. Throws an Error if the replay fails.
  Task<> write(std::uint64_t until, RowResponse& writer);
  /// Frees the project's copy on the query thread, because freeing a large state would stall the network
  /// thread.
  Task<> close();

 private:
  const StreamRef& stream_ref_;
  QueryThread thread_;
  ChannelTarget target_;
  RowEncoder encoder_;
  std::optional<OutputBackfill> backfill_;
};

}  // namespace weir::server
