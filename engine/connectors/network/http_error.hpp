#pragma once

#include <string>
#include <string_view>

#include "weir/error.hpp"

namespace weir::net {

/// How a daemon with no journal begins its refusal of a key. `weir send` knows such a daemon by these words.
constexpr std::string_view kKeyNeedsJournal = "Idempotency-Key needs data_dir";
constexpr std::size_t kLongestIdempotencyKey = 255;

/// What has a status of its own as an answer.
class HttpError : public Error {
 public:
  HttpError(int code, const std::string& message) : Error(message), status(code) {}
  int status;
};

}  // namespace weir::net
