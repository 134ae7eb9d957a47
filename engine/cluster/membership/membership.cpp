#include "cluster/membership/membership.hpp"

#include <fmt/core.h>

#include "base/random_id.hpp"
#include "base/text.hpp"
#include "cluster/membership/assignment.hpp"
#include "runtime/thread.hpp"

namespace weir::cluster {
namespace {

using Phase = Heartbeat::Phase;

constexpr int kBeatsInLease = 10;
constexpr Nanos kMembershipPollPeriod = 50 * kMillisecond;
/// How long a joining daemon waits for the others to answer.
constexpr Nanos kJoinWait = 300 * kMillisecond;

std::string as_token(std::string name) {
  for (char& c : name) c = is_plain_name({&c, 1}) ? c : '_';
  return name;
}

}  // namespace

Membership::Membership(const PartitionedProjects& projects, const ClusterSettings& settings, std::string name,
                       nats::Connection& connection, Log& log)
    : projects_(projects),
      period_(settings.lease / kBeatsInLease),
      subject_(fmt::format("{}.daemons.{}", settings.name, as_token(name))),
      connection_(connection),
      subscription_(connection, settings.name + ".daemons.*"),
      log_(log),
      own_{random_id(), std::move(name), fingerprint_of(projects)} {
  for (const auto& project : projects)
    links_.push_back(project->new_link(fmt::format("the heartbeats for project '{}'", project->name())));
  for (const Nanos deadline = steady_time() + settings.timeout; answered_ == 0; run_round()) {
    if (steady_time() > deadline)
      throw Error(fmt::format(
          "this daemon does not hear itself on {}; it must be allowed to publish and subscribe there",
          subject_));
  }
  for (const Nanos end = steady_time() + kJoinWait; steady_time() < end;) run_round();
}

void Membership::start() {
  own_.phase = Phase::Member;
  thread_ = start_thread([this](const std::stop_token& stop) {
    name_this_thread("membership");
    // Announce this daemon and pause, so that daemons that start together see each other before they claim.
    send_heartbeat(Beat::Regular);
    pause_for(kMembershipPollPeriod, stop);
    while (!stop.stop_requested()) run_round();
    // Keep reporting the partitions until their checkpoints are stored, so that no other daemon claims them.
    own_.phase = Phase::Leaving;
    for (auto& [key, owner] : owners_) owner.release();
    while (!owners_.empty()) run_round();
    own_.phase = Phase::Gone;
    send_heartbeat(Beat::Early);
  });
}

void Membership::send_heartbeat(Beat kind) {
  own_.is_regular = kind == Beat::Regular;
  own_.reports.clear();
  for (const auto& [key, owner] : owners_) own_.reports.push_back(owner.report());
  if (kind == Beat::Regular) {
    next_beat_ = steady_time() + period_;
    ++unanswered_;
  }
  {
    const std::scoped_lock lock(mutex_);
    peers_[own_.id].latest = own_;
  }
  try {
    if (unanswered_ > 1) connection_.check_permitted(subject_);
    subscription_.open();
    connection_.publish({subject_, own_.encoded()});
    if (unanswered_ > 2 && is_connected_)
      report_out_of_reach(Unavailable("this daemon does not hear itself"));
  } catch (const nats::NatsError& error) {
    report_out_of_reach(error);
  }
}

void Membership::report_out_of_reach(const Unavailable& why) {
  is_connected_ = false;
  for (const std::shared_ptr<Health>& link : links_) link->report_retry(why);
}

void Membership::on_heartbeat(Heartbeat received) {
  if (received.config != own_.config) {
    if (own_.phase == Phase::Joining && received.phase != Phase::Gone)
      throw Error(fmt::format(
          "the daemon {} runs this cluster with other code or partitioned projects, nats sources or sinks, "
          "bindings or settings; to change those, stop all its daemons first",
          printable(received.name)));
    return received.phase == Phase::Joining ? send_heartbeat(Beat::Early) : void();
  }
  if (received.phase == Phase::Joining && received.id != own_.id)
    return own_.phase == Phase::Joining ? void() : send_heartbeat(Beat::Early);
  const std::scoped_lock lock(mutex_);
  if (received.id != own_.id) {
    if (!peers_.contains(received.id))
      log_.info(fmt::format("the daemon {} is in the cluster", printable(received.name)));
    auto& peer = peers_[received.id];
    peer = {std::move(received)};
  } else if (received.is_regular) {
    unanswered_ = 0;
    ++answered_;
    is_connected_ = true;
    for (const std::shared_ptr<Health>& link : links_) link->report_running();
    for (auto& [id, peer] : peers_) peer.missed_beats += id == own_.id ? 0 : 1;
  }
  std::erase_if(peers_, [this](const auto& member) {
    const Peer& peer = member.second;
    const bool has_left = peer.latest.phase == Phase::Gone;
    if (has_left) log_.info(fmt::format("the daemon {} has left", printable(peer.latest.name)));
    if (peer.missed_beats > kBeatsInLease)
      log_.warning(fmt::format("the daemon {} has been silent past its lease", printable(peer.latest.name)));
    return has_left || peer.missed_beats > kBeatsInLease;
  });
}

void Membership::run_round() {
  if (steady_time() >= next_beat_) send_heartbeat(Beat::Regular);
  try {
    subscription_.open();
    const Nanos wait = std::min(next_beat_ - steady_time(), kMembershipPollPeriod);
    for (auto message = subscription_.next(wait); message; message = subscription_.next(0)) {
      if (auto received = Heartbeat::decode(message->bytes)) on_heartbeat(std::move(*received));
    }
  } catch (const nats::NatsError&) {
    pause_for(kMembershipPollPeriod, {});
  }
  const bool has_dropped = drop_ended();
  if (has_dropped) send_heartbeat(Beat::Early);
  if (own_.phase == Phase::Member && is_connected_ && rebalance()) send_heartbeat(Beat::Early);
}

// A failed owner is kept, or its partition would be claimed and fail again without end.
bool Membership::drop_ended() {
  return std::erase_if(owners_, [this](const auto& held) {
           const auto& [key, owner] = held;
           if (!owner.has_ended() || (owner.report().has_failed && !owner.is_released())) return false;
           if (!owner.is_released())
             claim_backoffs_[key] = steady_time() + 2 * period_ + static_cast<Nanos>(random_id() % period_);
           return true;
         }) != 0;
}

std::map<Membership::Key, std::pair<std::uint64_t, const PartitionReport*>> Membership::holders() const {
  std::map<Key, std::pair<std::uint64_t, const PartitionReport*>> all;
  for (const auto& [id, peer] : peers_) {
    for (const PartitionReport& report : peer.latest.reports) {
      auto& [holder, latest] = all[{report.project, report.partition}];
      if (latest == nullptr || latest->epoch < report.epoch)
        std::tie(holder, latest) = std::pair(id, &report);
    }
  }
  return all;
}

bool Membership::rebalance() {
  bool has_changed = false;
  for (std::size_t project = 0, earlier = 0; project < projects_.size();
       earlier += projects_[project++]->partitions())
    has_changed |= rebalance_project(project, earlier);
  return has_changed;
}

bool Membership::rebalance_project(std::size_t project, std::size_t favoured) {
  std::map<std::uint64_t, std::size_t> numbers;
  for (const auto& [id, peer] : peers_) {
    if (peer.latest.phase == Phase::Member) numbers.emplace(id, numbers.size());
  }
  const auto held = holders();
  std::vector<std::optional<std::size_t>> now(projects_[project]->partitions());
  for (const auto& [key, holder] : held) {
    if (key.first == project && numbers.contains(holder.first)) now.at(key.second) = numbers[holder.first];
  }
  const std::vector<std::size_t> wanted = assign(now, numbers.size(), favoured);
  bool has_claimed = false;
  for (std::size_t partition = 0; partition < wanted.size(); ++partition) {
    const Key key{project, partition};
    const bool is_wanted = wanted[partition] == numbers.at(own_.id);
    if (const auto owner = owners_.find(key); owner != owners_.end()) {
      if (!is_wanted || held.at(key).first != own_.id) owner->second.release();
    } else if (is_wanted && !held.contains(key) && steady_time() >= claim_backoffs_[key]) {
      owners_.try_emplace(key, *projects_[project], project, partition, connection_, log_);
      has_claimed = true;
    }
  }
  return has_claimed;
}

Membership::Holdings Membership::holdings() const {
  const std::scoped_lock lock(mutex_);
  Holdings holdings;
  for (const auto& [key, holder] : holders())
    holdings[key] = {peers_.at(holder.first).latest.name, *holder.second};
  return holdings;
}

std::size_t Membership::members() const {
  const std::scoped_lock lock(mutex_);
  return peers_.size();
}

}  // namespace weir::cluster
