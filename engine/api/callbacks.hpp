// Passes the rows of a running project to the callbacks of a host program.
#pragma once

#include <map>
#include <thread>

#include "base/notifier.hpp"
#include "runtime/worker/running_project.hpp"
#include "weir/detail/row_callback.hpp"
#include "weir/row_batch.hpp"

namespace weir::detail {

/// What a subscription's handle shares with the project's thread. That thread sets `caller` and then reads
/// `is_closed`, and the closing thread does the reverse. So either the callback is not called, or the closing
/// thread waits for it.
class CallGate {
 public:
  /// Runs `call`, which must not throw, unless the gate is closed.
  template <class Call>
  void pass(const Call& call) {
    caller_ = std::this_thread::get_id();
    if (!is_closed_) call();
    caller_ = std::thread::id();
    if (is_closed_) call_ends_.notify();
  }
  /// Waits for any call that another thread is making.
  void close();

 private:
  std::atomic<std::thread::id> caller_;
  std::atomic<bool> is_closed_ = false;
  Notifier call_ends_;
};

/// One subscription. It has either `on_row` or `on_batch`.
struct Listener {
  /// The stream's path.
  std::string stream;
  /// The layout that the callback reads, which no deploy changes.
  std::shared_ptr<const RowLayout> layout = {};
  /// Set if `layout` is the one in which this code's operators pass the rows on.
  std::shared_ptr<const plan::Plan> plan = {};
  std::unique_ptr<RowCallback> on_row = {};
  BatchCallback on_batch = {};
  /// What `on_batch` is called with.
  std::optional<RowBatch> batch = {};
  std::shared_ptr<CallGate> gate = std::make_shared<CallGate>();
};

/// A row's callback runs within the row's input step, where that is allowed. Otherwise the row is held until
/// `deliver`: under a journal, for a batch callback, and while a deploy runs the project on another thread.
///
/// It needs exclusive access to the project.
class Callbacks {
 public:
  explicit Callbacks(RunningProject& project) : project_(project) {}

  void add(const std::shared_ptr<Listener>& listener);
  void remove(const CallGate& gate) { attached_.extract(&gate); }
  std::size_t size() const { return attached_.size(); }

  /// Calls the callbacks with the held rows, in the order in which the project produced those. Returns
  /// whether there were any. See RunningProject::deliver_with.
  bool deliver();

  /// Says that the calling thread is a deploy's, and so must call no callback.
  void exclude_this_thread() { deploying_thread_ = std::this_thread::get_id(); }
  /// Subscribes to the new code's streams after a deploy.
  void reattach();

 private:
  class Tap;

  struct Attached {
    std::shared_ptr<Listener> listener;
    Subscription subscription;
  };
  struct HeldRows {
    std::vector<std::pair<std::shared_ptr<Listener>, const std::byte*>> rows;
    Arena arena;
  };

  ExecutorSession& session() const { return *project_.instance().session(); }
  Subscription attach(const std::shared_ptr<Listener>& listener);
  void deliver_row(Listener& listener, const std::byte* row);
  void deliver_batch(Listener& listener) const;

  RunningProject& project_;
  std::map<const CallGate*, Attached> attached_;
  /// The rows being held and those being delivered swap places, as a callback may cause more rows.
  std::unique_ptr<HeldRows> held_ = std::make_unique<HeldRows>();
  std::unique_ptr<HeldRows> delivered_ = std::make_unique<HeldRows>();
  /// Whether a row callback has held rows, which no later row may overtake.
  bool has_late_calls_ = false;
  std::thread::id deploying_thread_;
  /// The held rows that had a NULL which their callback's struct cannot hold.
  std::vector<journal::SinkErrorEvent> row_errors_;
};

}  // namespace weir::detail
