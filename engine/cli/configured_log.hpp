// The program's log on standard error, filtered by --log-level and formatted by --log-format.
#pragma once

#include <string>

#include "base/log.hpp"

namespace weir::cli {

/// The level and the format must be set before other threads start.
class ConfiguredLog final : public Log {
 public:
  void write(Level level, std::string_view message) override;

  std::string min_level = "info";
  std::string format = "text";

 private:
  std::unique_ptr<Log> out_ = standard_error_log();
};

}  // namespace weir::cli
