// A log that collects the warnings of one request, so that its response can include them.
#pragma once

#include <boost/json/array.hpp>

#include "base/log.hpp"
#include "formats/utf8.hpp"

namespace weir::server {

class RequestLog final : public Log {
 public:
  void write(Level level, std::string_view message) override {
    if (level >= Level::Warning) messages.emplace_back(as_utf8(message));
  }

  boost::json::array messages;
};

}  // namespace weir::server
