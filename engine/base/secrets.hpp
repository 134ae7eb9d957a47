// Masks tokens, passwords and parameters' values in text that goes into a message.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace weir {

/// What a message shows in place of a secret, whatever the secret's length.
constexpr std::string_view kMask = "***";

/// The bytes of a text that hold a secret, from `begin` up to `end`.
struct SecretRange {
  std::size_t begin;
  std::size_t end;
};

/// The part of `text` from `begin` up to `end`, with a mask for each secret in it. `secrets` is in order.
std::string masked(std::string_view text, std::span<const SecretRange> secrets, std::size_t begin = 0,
                   std::size_t end = std::string_view::npos);

/// The credentials and the query of a URL, and the path of a web URL, where exchanges put keys. The URL may
/// be malformed or lack its scheme; what cannot be told from a password counts as one.
std::vector<SecretRange> secrets_in_url(std::string_view url);
std::string masked_url(std::string_view url);

/// Masks `secret` where a message quotes it. A secret too long to occur by chance is masked anywhere.
void mask_value(std::string& message, std::string_view secret);

}  // namespace weir
