#include "api/callbacks.hpp"

#include "formats/json/json_row.hpp"
#include "runtime/channel/batch_state.hpp"
#include "schema/binding_rules.hpp"
#include "schema/row_mapper.hpp"
#include "schema/struct_match.hpp"

namespace weir::detail {

void CallGate::close() {
  is_closed_ = true;
  call_ends_.wait_until([this] {
    const std::thread::id caller = caller_;
    return caller == std::thread::id() || caller == std::this_thread::get_id();
  });
}

/// Takes a stream's rows for one listener, from one version of the code.
class Callbacks::Tap final : public Subscriber {
 public:
  Tap(Callbacks& callbacks, std::shared_ptr<Listener> listener, const RowLayout& layout)
      : callbacks_(callbacks),
        listener_(std::move(listener)),
        mapper_(layout, *listener_->layout,
                map_columns(layout.schema(), listener_->layout->schema()).sources),
        needs_mapping_(listener_->plan != callbacks.project_.executor().shared_plan()),
        always_holds_(listener_->on_batch || callbacks.project_.instance().journal() != nullptr) {}

  MatchTarget target() override { return listener_->on_row->target(); }

  void receive(const std::byte* row) override {
    if (has_ended()) return;
    if (always_holds_ || callbacks_.has_late_calls_ ||
        callbacks_.deploying_thread_ == std::this_thread::get_id())
      return hold(row);
    if (needs_mapping_) mapped_.reset();
    listener_->gate->pass([&] {
      try {
        if (const Place* null =
                listener_->on_row->call_with(needs_mapping_ ? mapper_.map(row, mapped_) : row))
          report_null(*null, row);
      } catch (...) {
        keep_exception();
      }
    });
  }

 private:
  void hold(const std::byte* row) const {
    HeldRows& held = *callbacks_.held_;
    held.rows.emplace_back(listener_, mapper_.map(row, held.arena));
    callbacks_.has_late_calls_ |= listener_->on_row != nullptr;
  }

  Callbacks& callbacks_;
  std::shared_ptr<Listener> listener_;
  RowMapper mapper_;
  Arena mapped_;
  bool needs_mapping_;
  bool always_holds_;
};

Subscription Callbacks::attach(const std::shared_ptr<Listener>& listener) {
  const std::optional<plan::StreamId> stream = project_.plan().find_stream(listener->stream);
  // A deploy may have removed the stream of a subscription that has been dropped, and is about to be removed.
  if (!stream) return {};
  return session().subscribe(
      *stream, std::make_unique<Tap>(*this, listener, project_.executor().graph().stream(*stream).layout()));
}

void Callbacks::add(const std::shared_ptr<Listener>& listener) {
  attached_[listener->gate.get()] = {listener, attach(listener)};
}

void Callbacks::reattach() {
  for (auto& [gate, attached] : attached_) attached.subscription = attach(attached.listener);
}

// The callbacks run as posted work, so that their pushes wait until all the held rows are delivered. A flush
// within such work leaves its rows to the flush that follows the work.
bool Callbacks::deliver() {
  if (held_->rows.empty() || session().is_running() || deploying_thread_ == std::this_thread::get_id())
    return false;
  held_.swap(delivered_);
  held_->rows.clear();
  held_->arena.reset();
  session().post([this] {
    for (const auto& [listener, row] : delivered_->rows) deliver_row(*listener, row);
    for (const auto& [listener, row] : delivered_->rows) {
      if (listener->batch) deliver_batch(*listener);
    }
    delivered_->rows.clear();
    has_late_calls_ = has_late_calls_ && !held_->rows.empty();
  });
  // These go through the journal, as a replay has no callbacks that would find them again.
  for (const journal::SinkErrorEvent& error : std::exchange(row_errors_, {}))
    project_.has_ended() ? project_.instance().log().error(error.message) : project_.instance().report(error);
  return true;
}

void Callbacks::deliver_row(Listener& listener, const std::byte* row) {
  if (listener.batch) {
    batch_of(*listener.batch).add_row(row, kNoTime);
    if (listener.batch->is_full()) deliver_batch(listener);
    return;
  }
  listener.gate->pass([&] {
    try {
      if (const Place* null = listener.on_row->call_with(row))
        row_errors_.push_back({listener.stream,
                               null_member_message(std::get<StructShape>(listener.on_row->target()), *null),
                               json_row(*listener.layout, row)});
    } catch (...) {
      session().keep_exception();
    }
  });
}

void Callbacks::deliver_batch(Listener& listener) const {
  RowBatch& batch = *listener.batch;
  if (batch.empty()) return;
  listener.gate->pass([&] {
    try {
      listener.on_batch(batch);
    } catch (...) {
      session().keep_exception();
    }
  });
  batch.clear();
}

}  // namespace weir::detail
