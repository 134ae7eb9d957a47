#pragma once

#include <memory>
#include <string_view>

namespace weir {

/// Where messages for people go. Any thread may write.
class Log {
 public:
  enum class Level { Info, Warning, Error };

  virtual ~Log() = default;
  virtual void write(Level level, std::string_view message) = 0;

  void info(std::string_view message) { write(Level::Info, message); }
  void warning(std::string_view message) { write(Level::Warning, message); }
  void error(std::string_view message) { write(Level::Error, message); }
};

std::unique_ptr<Log> standard_error_log();

}  // namespace weir
