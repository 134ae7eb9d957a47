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

/// The part of `text` from `begin` up to `end`, with a mask for each secret in it. `secrets` must be sorted.
std::string masked(std::string_view text, std::span<const SecretRange> secrets, std::size_t begin = 0,
                   std::size_t end = std::string_view::npos);

/// Finds a URL's credentials and query, and also the path of an HTTP or WebSocket URL, where exchanges put
/// API keys. The URL may be malformed or lack its scheme; anything that could be a password counts as one.
std::vector<SecretRange> secrets_in_url(std::string_view url);
std::string masked_url(std::string_view url);

/// Masks `secret` where a message quotes it. A secret too long to occur by chance is masked anywhere.
void mask_value(std::string& message, std::string_view secret);

}  // namespace weir
