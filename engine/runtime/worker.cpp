#include "runtime/worker.hpp"

#include <fmt/core.h>

#include "base/text.hpp"
#include "weir/error.hpp"

namespace weir {

Worker::Worker(std::shared_ptr<const plan::Plan> plan, const ProjectSettings& settings, Log& log,
               const void* runtime)
    : settings_(settings),
      runtime_(runtime),
      host_(std::make_shared<detail::Host>(std::move(plan), settings.machine, log)),
      clock_(*host_, settings),
      intake_(*host_, clock_),
      outputs_(host_->machine()) {
  host_->check_times_by([this](Nanos time) { return clock_.fault_of(time); });
  machine().for_each_store_link([&](StoreLink& link) {
    *has_store_news_ = true;
    link.connect(log, [has_news = has_store_news_, bell = bell_] {
      *has_news = true;
      bell->ring();
    });
  });
  publish_stats(false);
}

void Worker::post(Inbox::Command command) {
  if (current == this) return host_->post(std::move(command));
  const std::scoped_lock lock(handover_);
  has_thread_ ? inbox_.post(std::move(command)) : command();
}

void Worker::add_input(InputChannel input) {
  post([this, input = std::move(input)] { inputs_.add(input); });
}

void Worker::add_output(OutputChannel output) {
  post([this, output = std::move(output)] { outputs_.add(output); });
}

void Worker::request_end(Ending ending) {
  requested_end_ = ending;
  bell_->ring();
}

void Worker::hurry() const {
  machine().for_each_store_link([](StoreLink& link) { link.hurry(); });
}

void Worker::request_stats() {
  wants_stats_ = true;
  bell_->ring();
}

ProjectStats Worker::stats() const {
  const std::scoped_lock lock(stats_mutex_);
  return stats_;
}

void Worker::note_connector_failure(std::string message) {
  const std::scoped_lock lock(stats_mutex_);
  connector_failures_.push_back(std::move(message));
}

std::vector<std::string> Worker::connector_failures() const {
  const std::scoped_lock lock(stats_mutex_);
  return connector_failures_;
}

void Worker::publish_stats(bool has_ended, std::string failure) {
  ProjectStats stats{{},
                     {},
                     machine().faults(),
                     machine().late_rows_accepted(),
                     machine().now(),
                     machine().state_bytes(),
                     inputs_.waiting_rows() + inbox_.accepted() - inbox_.done(),
                     inputs_.latency(),
                     has_ended,
                     std::move(failure)};
  for (plan::StreamId id = 0; id < plan().streams.size(); ++id)
    stats.stream_rows.push_back(machine().graph().stream(id).rows());
  for (plan::TableId id = 0; id < plan().tables.size(); ++id)
    stats.table_rows.push_back(machine().table(id).size());
  const std::scoped_lock lock(stats_mutex_);
  stats_ = std::move(stats);
  wants_stats_ = false;
}

void Worker::expect_thread(Mode mode) {
  const std::scoped_lock lock(handover_);
  has_thread_ = true;
  mode_ = mode;
  inbox_.move_on_to(mode == Mode::Recorded ? Inbox::Access::NoLonger : Inbox::Access::Anyone);
}

void Worker::leave_thread() {
  const std::scoped_lock lock(handover_);
  has_thread_ = false;
  for (const Inbox::Command& command : inbox_.abandon()) command();
  if (current == this) current = nullptr;
}

std::shared_ptr<Conduit> Worker::full_output() const {
  if (auto full = outputs_.full()) return full;
  const auto full = std::ranges::find_if(push_channels_, &PushChannel::is_full);
  return full == push_channels_.end() ? nullptr : *full;
}

std::optional<Worker::Pause> Worker::work() {
  if (wants_stats_) publish_stats(false);
  // Once every reader has failed, going on would only delay the report, perhaps for ever.
  if (!outputs_.drop_abandoned() && mode_ == Mode::Recorded) {
    end(Ending::Broken);
    return std::nullopt;
  }
  if (auto full = full_output(); full && requested_end_ == Ending::None) {
    inbox_.run(nullptr);
    return Pause{std::move(full)};
  }
  if (*has_store_news_ && has_store_news_->exchange(false))
    host_->run_input([](Machine& machine) { machine.poll_stores(); });
  std::optional<Pause> pause = take_inputs();
  if (has_ended_) return std::nullopt;
  outputs_.send();
  check_memory();
  done_.store(inputs_.done() + inbox_.done(), std::memory_order_release);
  return pause;
}

// Commands run after the batches are received. A subscription that was made before a push to another project
// is then in force when that push's rows come.
std::optional<Worker::Pause> Worker::take_inputs() {
  const Ending ending = requested_end_;
  if (ending != Ending::None) inbox_.move_on_to(Inbox::Access::NoLonger);
  inputs_.receive();
  if (has_read_recorded_) return take_live(ending);
  inbox_.run(nullptr);
  const auto [awaited, recorded_end] = inputs_.run_recorded(mode_ != Mode::Recorded);
  if (recorded_end == Ending::None && ending == Ending::None) {
    if (!awaited) return std::nullopt;
    if (mode_ != Mode::Paced) return Pause{awaited};
    std::optional<Pause> pause = take_live(ending);
    if (pause) pause->conduit = awaited;
    return pause;
  }
  has_read_recorded_ = true;
  mode_ == Mode::Recorded ? end(ending == Ending::None ? recorded_end : ending) : outputs_.go_live();
  return std::nullopt;
}

std::optional<Worker::Pause> Worker::take_live(Ending ending) {
  if (clock_.is_arrival()) clock_.tick();
  const bool has_more_pushes = inbox_.run(&intake_);
  const bool had_batches = inputs_.run_live();
  const Nanos until = clock_.tick(outputs_.carries_clock());
  if (clock_.is_frozen()) host_->run_waiting_rows();
  if (ending != Ending::None && inbox_.done() == inbox_.accepted()) end(ending);
  if (had_batches || has_more_pushes) return std::nullopt;
  return Pause{.until = until};
}

void Worker::check_memory() const {
  if (!settings_.max_memory || machine().state_bytes() <= *settings_.max_memory) return;
  throw Error(
      fmt::format("project '{}' has stopped, as its state has passed max_memory, which is {}; the largest "
                  "part is that of {}",
                  plan().project, size_text(*settings_.max_memory), machine().largest_state()));
}

void Worker::end(Ending ending) {
  ending == Ending::Complete ? host_->finish() : host_->stop();
  outputs_.send();
  disconnect(ending, {});
}

void Worker::give_up(std::string failure) {
  host_->note_failure();
  disconnect(Ending::Broken, std::move(failure));
}

void Worker::disconnect(Ending ending, std::string failure) {
  inbox_.move_on_to(Inbox::Access::NoLonger);
  publish_stats(true, std::move(failure));
  inputs_.abandon();
  outputs_.close(ending);
  has_ended_ = true;
}

}  // namespace weir
