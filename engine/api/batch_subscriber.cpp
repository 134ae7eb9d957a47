#include "api/batch_subscriber.hpp"

#include "runtime/channel/batch_state.hpp"
#include "schema/row_mapper.hpp"

namespace weir::detail {
namespace {

class BatchSubscriber final : public Subscriber {
 public:
  BatchSubscriber(ExecutorSession& session, plan::StreamId stream, BatchCallback callback)
      : session_(session),
        mapper_(session.executor().graph().stream(stream).layout(), *session.layout_of(stream),
                same_columns(session.layout_of(stream)->columns().size())),
        filling_(BatchState::owning(session.layout_of(stream))),
        delivered_(BatchState::owning(session.layout_of(stream))),
        callback_(std::move(callback)) {}

  MatchTarget target() override { return {}; }

  void receive(const std::byte* row) override {
    if (has_ended()) return;
    Batch& batch = batch_of(filling_);
    const bool was_full = batch.is_full();
    batch.add_row(mapper_.map(row, batch.arena()), kNoTime);
    if (batch.is_full() && !was_full) {
      session_.post(delivery());
    } else if (batch.rows() == 1) {
      session_.post_after_group(delivery());
    }
  }

 private:
  // The subscription may end before a group of pushes does.
  std::function<void()> delivery() const {
    return [self = std::weak_ptr(self_)] {
      if (const auto alive = self.lock()) (*alive)->deliver();
    };
  }

  // The callback may write to a table, whose rows then come at once, into the other batch.
  void deliver() {
    if (filling_.empty() || has_ended()) return;
    std::swap(filling_, delivered_);
    filling_.clear();
    callback_(delivered_);
  }

  ExecutorSession& session_;
  RowMapper mapper_;
  RowBatch filling_;
  RowBatch delivered_;
  BatchCallback callback_;
  std::shared_ptr<BatchSubscriber*> self_ = std::make_shared<BatchSubscriber*>(this);
};

}  // namespace

std::unique_ptr<Subscriber> batch_subscriber(ExecutorSession& session, plan::StreamId stream,
                                             BatchCallback callback) {
  return std::make_unique<BatchSubscriber>(session, stream, std::move(callback));
}

}  // namespace weir::detail
