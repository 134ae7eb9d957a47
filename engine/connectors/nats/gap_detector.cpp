#include "connectors/nats/gap_detector.hpp"

#include <algorithm>

#include "base/time/clocks.hpp"
#include "connectors/nats/subjects.hpp"

namespace weir::nats {
namespace {

constexpr std::uint64_t kMaxListedDeletes = 50'000;

}  // namespace

GapDetector::GapDetector(JetStream& jet_stream, StreamState stream, std::string subject,
                         std::uint64_t held_after)
    : jet_stream_(jet_stream), subject_(std::move(subject)), held_after_(held_after) {
  adopt(std::move(stream));
}

void GapDetector::adopt(StreamState stream) {
  stream_ = std::move(stream);
  has_other_subjects_ = !has_only(stream_, subject_);
  deleted_.clear();
  if (has_other_subjects_ && stream_.deleted != 0 && stream_.deleted <= kMaxListedDeletes)
    deleted_ = jet_stream_.deleted_in(stream_.spec.name);
  seen_at_ = steady_time();
}

bool GapDetector::has_lost(std::uint64_t after, std::uint64_t next, std::uint64_t pending) {
  const Nanos now = steady_time();
  const bool has_skipped = next > after + 1;
  const bool is_behind = now - std::max(caught_up_at_, seen_at_) >= kSecond;
  const bool has_shrunk = pending + 1 < pending_;
  // The stream may have been given other subjects since it was last seen.
  const bool is_in_doubt = !has_other_subjects_ && now - seen_at_ >= kSecond;
  if (is_behind || (has_skipped && (has_shrunk || is_in_doubt)))
    adopt(jet_stream_.state_of(stream_.spec.name));
  pending_ = pending;
  if (pending == 0) caught_up_at_ = now;

  if (!has_skipped || !has_other_subjects_) return has_skipped;
  if (after >= held_after_ && !stream_.has_limits) return false;
  if (after + 1 < stream_.first) return true;
  if (stream_.deleted > kMaxListedDeletes) return after < stream_.last;
  const auto deleted = std::ranges::upper_bound(deleted_, after);
  return deleted != deleted_.end() && *deleted < next;
}

}  // namespace weir::nats
