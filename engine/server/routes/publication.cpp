#include "server/routes/publication.hpp"

#include <optional>

namespace weir::server {

struct Publication::Outcome {
  explicit Outcome(const net::IoExecutor& executor) : ack_arrived(executor) {}

  net::Signal ack_arrived;
  std::optional<PublishAck> ack;
  std::weak_ptr<net::Socket> to_close;
};

Publication::Publication(Worker& worker, InputRoute route, Sender sender, const net::IoExecutor& executor)
    : publisher_(executor), outcome_(std::make_shared<Outcome>(executor)) {
  InputChannel channel = open(worker.journal_handle() != nullptr ? kJournalledChannels : ChannelSize{},
                              worker.waker(), std::move(route), executor);
  channel.carries_clock = sender == Sender::Project;
  worker.add_input(std::move(channel));
}

Publication::Publication(const cluster::Cluster& cluster, InputRoute route, plan::InputId input,
                         std::optional<std::string> key, const net::IoExecutor& executor)
    : publisher_(executor), outcome_(std::make_shared<Outcome>(executor)) {
  const std::string project = route.plan->project;
  cluster.add_input(project, input,
                    open(kJournalledChannels, cluster.waker_of(project), std::move(route), executor),
                    std::move(key));
}

InputChannel Publication::open(const ChannelSize& size, std::shared_ptr<Waker> consumer, InputRoute route,
                               const net::IoExecutor& executor) {
  const auto channel = std::make_shared<Channel>(size, publisher_.waker(), std::move(consumer));
  publisher_.attach(channel);
  const auto on_end = [executor, outcome = outcome_](const PublishAck& ack) {
    net::post(executor, [outcome, ack] {
      outcome->ack = ack;
      outcome->ack_arrived.notify();
      if (const auto socket = outcome->to_close.lock(); socket && !ack.is_complete) socket->close();
    });
  };
  return {.channel = channel,
          .routes = {std::move(route)},
          .starts_live = true,
          .checks_max_ahead = true,
          .on_end = on_end};
}

void Publication::close_at_end_of_project(const std::shared_ptr<net::Socket>& socket) const {
  outcome_->to_close = socket;
}

net::Task<PublishAck> Publication::end() {
  publisher_.channel().close(EndReason::Complete);
  while (!outcome_->ack) co_await outcome_->ack_arrived.wait();
  co_return *outcome_->ack;
}

}  // namespace weir::server
