#include "server/routes/publication.hpp"

#include <optional>

namespace weir::server {

struct Publication::Outcome {
  explicit Outcome(const net::Executor& executor) : news(executor) {}

  net::Signal news;
  std::optional<Receipt> receipt;
  std::weak_ptr<net::Socket> to_close;
};

Publication::Publication(Worker& worker, Inflow inflow, Sender sender, const net::Executor& executor)
    : publisher_(executor), outcome_(std::make_shared<Outcome>(executor)) {
  InputChannel channel = open(worker.archive() != nullptr ? kJournalledChannels : ChannelSize{},
                              worker.bell(), std::move(inflow), executor);
  channel.carries_clock = sender == Sender::Project;
  worker.add_input(std::move(channel));
}

Publication::Publication(const cluster::Cluster& cluster, Inflow inflow, plan::InputId input,
                         std::optional<std::string> key, const net::Executor& executor)
    : publisher_(executor), outcome_(std::make_shared<Outcome>(executor)) {
  const std::string project = inflow.plan->project;
  cluster.add_input(project, input,
                    open(kJournalledChannels, cluster.bell_of(project), std::move(inflow), executor),
                    std::move(key));
}

InputChannel Publication::open(const ChannelSize& size, std::shared_ptr<Bell> consumer, Inflow inflow,
                               const net::Executor& executor) {
  const auto channel = std::make_shared<Channel>(size, publisher_.bell(), std::move(consumer));
  publisher_.attach(channel);
  const auto on_end = [executor, outcome = outcome_](const Receipt& receipt) {
    net::post(executor, [outcome, receipt] {
      outcome->receipt = receipt;
      outcome->news.notify();
      if (const auto socket = outcome->to_close.lock(); socket && !receipt.is_complete) socket->close();
    });
  };
  return {.channel = channel,
          .by_binding = {std::move(inflow)},
          .starts_live = true,
          .checks_max_ahead = true,
          .on_end = on_end};
}

void Publication::close_at_end_of_project(const std::shared_ptr<net::Socket>& socket) const {
  outcome_->to_close = socket;
}

net::Task<Receipt> Publication::end() {
  publisher_.channel().close(Ending::Complete);
  while (!outcome_->receipt) co_await outcome_->news.wait();
  co_return *outcome_->receipt;
}

}  // namespace weir::server
