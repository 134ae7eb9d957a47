#pragma once

#include <string>

#include "base/log.hpp"

namespace weir::cli {

/// Standard error, as --log-level and --log-format have it. They are set before other threads start.
class StderrLog final : public Log {
 public:
  void write(Level level, std::string_view message) override;

  std::string least_level = "info";
  std::string format = "text";

 private:
  std::unique_ptr<Log> out_ = standard_error_log();
};

}  // namespace weir::cli
