#include "server/subscribers/history.hpp"

namespace weir::server {

History::History(const Exchange& exchange, const StreamRef& stream_ref, const Encoding& encoding,
                 ServerContext& context)
    : stream_ref_(stream_ref),
      thread_(exchange, context),
      target_(whole_stream(stream_ref.plan(), stream_ref.stream())),
      encoder_(encoding, stream_ref.path, target_.layout) {
  target_.follows_columns = encoding.is_json();
}

Task<> History::open(std::uint64_t after) {
  target_.after = after;
  const std::function<void()> start = [this] {
    backfill_.emplace(*stream_ref_.worker->journal_handle(),
                      std::vector<OutputBackfill::Stream>{{target_, channel_within_thread()}});
  };
  co_await thread_.run(start);
}

Task<> History::write(std::uint64_t until, RowResponse& writer) {
  OutputBackfill::Stream& stream = backfill_->stream(0);
  stream.until = until;
  bool has_more = true;
  std::vector<std::string> pieces;
  const std::function<void()> run = [&] {
    has_more = backfill_->run_some();
    read_batches(*stream.channel, [&](const Batch& batch) {
      if (const ControlMessage* control_message = batch.control_message())
        return encoder_.change_columns(*control_message);
      pieces.push_back(encoder_.encoded(batch.entries()));
    });
  };
  while (has_more) {
    co_await thread_.run(run);
    for (const std::string& piece : pieces) co_await writer.write(piece);
    pieces.clear();
  }
}

Task<> History::close() {
  const std::function<void()> free = [this] { backfill_.reset(); };
  co_await thread_.clean_up(free);
}

}  // namespace weir::server
