#pragma once

#include <deque>

#include "runtime/feed.hpp"
#include "runtime/merge.hpp"

namespace weir {

/// One project between its channels. It has no thread of its own: a runner calls `work`.
class Worker {
 public:
  /// Where the rows of one source or binding enter.
  struct Intake {
    plan::InputId input;
    /// What a reject names as their source.
    std::string name;
    /// The columns whose constraints nothing has checked yet.
    std::vector<Column> unchecked = {};
  };

  Worker(std::shared_ptr<const plan::Plan> plan, const MachineOptions& options, Log& log)
      : machine_(std::move(plan), options, log) {}

  const Machine& machine() const { return machine_; }
  Doorbell& bell() { return bell_; }

  /// Of rows with the same time, those of the channel added first go first.
  void add_input(Channel& channel, std::vector<Intake> by_binding);
  void add_output(Channel& channel, plan::StreamId stream, const FeedTarget& target);

  /// Runs up to a batch of rows, and sends on what came of them. Gives the channel that it then has to wait
  /// for, if any.
  Channel* work();
  bool has_ended() const { return has_ended_; }
  /// Ends without touching the project again, after `work` has thrown.
  void give_up() { disconnect(Ending::Broken); }

 private:
  Channel* take_inputs();
  void take(const Batch::Entry& entry, std::uint32_t rank);
  void end(Ending ending);
  void send_outputs();
  void disconnect(Ending ending);

  Doorbell bell_;
  Machine machine_;
  Merge merge_;
  /// By rank, then by binding.
  std::vector<std::vector<Intake>> intakes_;
  std::deque<Feed> feeds_;
  std::vector<Channel*> outputs_;
  bool has_ended_ = false;
};

}  // namespace weir
