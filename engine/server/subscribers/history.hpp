#pragma once

#include <optional>

#include "runtime/durability/output_backfill.hpp"
#include "server/query/query_thread.hpp"
#include "server/routes.hpp"
#include "server/subscribers/row_response.hpp"

namespace weir::server {

/// The rows that a stream has had, for one subscriber. It runs a copy of the project from a checkpoint, and
/// counts as a query meanwhile.
class History {
 public:
  /// Throws an HttpError at max_queries.
  History(const Exchange& exchange, const StreamRef& stream_ref, Encoding encoding, ServerContext& context);

  Task<> open(std::uint64_t after);
  /// The number of the last row that was written. It starts above `after` if the journal has been trimmed.
  std::uint64_t position() const { return backfill_->position(0); }
  /// Up to that row. Throws an Error.
  Task<> write(std::uint64_t until, RowResponse& writer);
  /// Freeing a large state would hold up the network's thread.
  Task<> close();

 private:
  const StreamRef& named_;
  QueryThread thread_;
  ChannelTarget target_;
  RowEncoder encoder_;
  std::optional<OutputBackfill> backfill_;
};

}  // namespace weir::server
