#pragma once

#include "weir/error.hpp"

namespace weir::net {

/// What has a status of its own as an answer.
class HttpError : public Error {
 public:
  HttpError(int code, const std::string& message) : Error(message), status(code) {}
  int status;
};

}  // namespace weir::net
