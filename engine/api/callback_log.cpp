#include "api/callback_log.hpp"

#include <mutex>

namespace weir::detail {
namespace {

class CallbackLog final : public Log {
 public:
  explicit CallbackLog(LogCallback callback) : callback_(std::move(callback)) {}

  // Compile errors are thrown, so the diagnostics that reach the log are warnings.
  void write(Level level, std::string_view message) override {
    const std::scoped_lock lock(mutex_);
    try {
      callback_(level == Level::Info    ? LogLevel::Info
                : level == Level::Error ? LogLevel::Error
                                        : LogLevel::Warning,
                message);
    } catch (...) {  // NOLINT(bugprone-empty-catch): there is nowhere left to report it.
    }
  }

 private:
  std::mutex mutex_;
  LogCallback callback_;
};

class LogWithoutDebug final : public Log {
 public:
  explicit LogWithoutDebug(std::unique_ptr<Log> inner) : inner_(std::move(inner)) {}

  void write(Level level, std::string_view message) override {
    if (level != Level::Debug) inner_->write(level, message);
  }

 private:
  std::unique_ptr<Log> inner_;
};

}  // namespace

std::unique_ptr<Log> log_for(LogCallback callback) {
  return std::make_unique<LogWithoutDebug>(callback ? std::make_unique<CallbackLog>(std::move(callback))
                                                    : standard_error_log());
}

}  // namespace weir::detail
