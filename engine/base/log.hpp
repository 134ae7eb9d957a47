#pragma once

#include <memory>
#include <string_view>

namespace weir {

/// Where messages for people go. Any thread may write.
class Log {
 public:
  /// A diagnostic has its severity in its text.
  enum class Level { Debug, Info, Warning, Error, Diagnostic };

  virtual ~Log() = default;
  virtual void write(Level level, std::string_view message) = 0;

  void debug(std::string_view message) { write(Level::Debug, message); }
  void info(std::string_view message) { write(Level::Info, message); }
  void warning(std::string_view message) { write(Level::Warning, message); }
  void error(std::string_view message) { write(Level::Error, message); }
  void diagnostic(std::string_view text) { write(Level::Diagnostic, text); }
};

std::unique_ptr<Log> standard_error_log();

}  // namespace weir
