#include "cluster/key_claims.hpp"

#include <fmt/core.h>

#include "base/hash.hpp"

namespace weir::cluster {

// JetStream's check of a subject's last sequence lets several racing writers win, so the winner is read back.
bool KeyClaims::claim(plan::InputId input, const std::string& key, std::uint64_t block,
                      const std::string& digest) {
  const std::string stream = project_.key_stream();
  const std::string subject =
      project_.key_subject(fmt::format("{:016x}-{}", Fingerprint().add(input).add(key).value(), block));
  const auto is_won_after = [&](std::uint64_t sequence) {
    const auto first = retrier_([&] { return jet_stream_.first_after(stream, subject, sequence); });
    return !first || first->bytes == digest;
  };
  // Unlike a search for a subject's first message, this takes the server no time.
  const bool is_claimed = retrier_([&] { return jet_stream_.last_of(stream, subject); }).has_value();
  if (is_claimed && !is_won_after(0)) return false;
  // A retry renews the claim, as it does the partitions' memory of the key.
  const std::uint64_t sequence = retrier_([&] { return jet_stream_.publish({subject, digest}); }).sequence;
  const std::uint64_t before = std::exchange(latest_sequence_, sequence);
  return is_claimed || is_won_after(before < sequence ? before : 0);
}

}  // namespace weir::cluster
