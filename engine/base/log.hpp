// The logging interface.
#pragma once

#include <memory>
#include <string_view>

namespace weir {

/// A destination of messages for people. Any thread may write to it.
class Log {
 public:
  /// A Diagnostic message already has its severity in its text, so it gets no prefix.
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
