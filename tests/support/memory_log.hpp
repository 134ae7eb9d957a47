// A thread-safe Log that keeps its messages for a test to check.
#pragma once

#include <mutex>
#include <string>
#include <vector>

#include "base/log.hpp"
#include "base/text.hpp"

namespace weir::testing {

class MemoryLog final : public Log {
 public:
  void write(Level level, std::string_view message) override {
    std::string line = level == Level::Info ? "info: " : level == Level::Warning ? "warning: " : "error: ";
    const std::scoped_lock lock(mutex_);
    messages_.push_back(line.append(message));
  }

  /// Each message starts with its level: "warning: ...".
  std::vector<std::string> messages() const {
    const std::scoped_lock lock(mutex_);
    return messages_;
  }

  std::string text() const { return joined(messages(), "\n"); }

 private:
  mutable std::mutex mutex_;
  std::vector<std::string> messages_;
};

}  // namespace weir::testing
