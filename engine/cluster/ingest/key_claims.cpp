#include "cluster/ingest/key_claims.hpp"

#include <utility>

#include <fmt/core.h>

#include "base/hash.hpp"
#include "cluster/messages.hpp"

namespace weir::cluster {
namespace {

std::string encoded(const KeyClaim& claim) {
  std::string bytes;
  BinaryWriter out(bytes);
  for (const std::uint64_t number : {kFormat, claim.rows, std::uint64_t{claim.is_last ? 1U : 0U}})
    out.number(number);
  out.text(claim.digest);
  return bytes;
}

KeyClaim claim_in(std::string_view bytes) {
  BinaryReader in(bytes);
  if (const std::uint64_t format = in.number(); format != kFormat)
    throw Error(
        fmt::format("the claim on an Idempotency-Key has format {}, which this version cannot read", format));
  return {in.number(), in.number() != 0, std::string(in.text())};
}

}  // namespace

// JetStream's check of a subject's last sequence lets several racing writers win, so the winner is read back.
KeyClaim KeyClaims::claim(plan::InputId input, const std::string& key, std::uint64_t block,
                          const std::function<KeyClaim()>& propose) {
  const std::string stream = project_.key_stream();
  const std::string subject =
      project_.key_subject(fmt::format("{:016x}-{}", Fingerprint().add(input).add(key).value(), block));
  const auto first_after = [&](std::uint64_t sequence) {
    const auto first = retrier_([&] { return jet_stream_.first_after(stream, subject, sequence); });
    return first ? first->bytes : encoded(propose());
  };
  // Asking for a subject's last message is cheap for the server, unlike searching for its first.
  const bool is_claimed = retrier_([&] { return jet_stream_.last_of(stream, subject); }).has_value();
  const std::string bytes = is_claimed ? first_after(0) : encoded(propose());
  // A retry renews the claim, as it does the partitions' memory of the key.
  const std::uint64_t sequence = retrier_([&] { return jet_stream_.publish({subject, bytes}); }).sequence;
  const std::uint64_t before = std::exchange(latest_sequence_, sequence);
  return claim_in(is_claimed ? bytes : first_after(before < sequence ? before : 0));
}

}  // namespace weir::cluster
