#include "base/log.hpp"

#include <spdlog/logger.h>
#include <spdlog/sinks/stdout_color_sinks.h>

namespace weir {
namespace {

class StandardErrorLog final : public Log {
 public:
  StandardErrorLog() {
    logger_.set_pattern("%^%l%$: %v");
    logger_.set_level(spdlog::level::debug);
    bare_logger_.set_pattern("%v");
  }

  void write(Level level, std::string_view message) override {
    switch (level) {
      case Level::Debug: return logger_.log(spdlog::level::debug, message);
      case Level::Info: return logger_.log(spdlog::level::info, message);
      case Level::Warning: return logger_.log(spdlog::level::warn, message);
      case Level::Error: return logger_.log(spdlog::level::err, message);
      case Level::Diagnostic: return bare_logger_.log(spdlog::level::err, message);
    }
  }

 private:
  spdlog::logger logger_{"weir", std::make_shared<spdlog::sinks::stderr_color_sink_mt>()};
  spdlog::logger bare_logger_{"weir", std::make_shared<spdlog::sinks::stderr_color_sink_mt>()};
};

}  // namespace

std::unique_ptr<Log> standard_error_log() { return std::make_unique<StandardErrorLog>(); }

}  // namespace weir
