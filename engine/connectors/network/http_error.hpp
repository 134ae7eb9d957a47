// The HTTP errors and limits that the daemon and its clients share.
#pragma once

#include <string>
#include <string_view>

#include "weir/error.hpp"

namespace weir::net {

/// The start of the error with which a daemon that has no journal refuses an Idempotency-Key. `weir send`
/// recognizes such a daemon by these words.
constexpr std::string_view kKeyNeedsJournal = "Idempotency-Key needs data_dir";
constexpr std::size_t kMaxIdempotencyKeyLength = 255;

/// An error that has an HTTP status code.
class HttpError : public Error {
 public:
  HttpError(int code, const std::string& message) : Error(message), status(code) {}
  int status;
};

}  // namespace weir::net
