// The progress bar that `weir run` redraws on standard error.
#pragma once

#include <mutex>

#include "base/io/file.hpp"
#include "base/log.hpp"

namespace weir::cli {

/// The bar is also a Log that wraps another: it erases itself before each message. Any thread may use it.
class ProgressBar final : public Log {
 public:
  explicit ProgressBar(Log& log) : log_(log) {}

  void draw(const Progress& progress, std::uint64_t rows);
  void erase();
  void write(Level level, std::string_view message) override;

 private:
  Log& log_;
  std::recursive_mutex mutex_;
  bool is_drawn_ = false;
};

}  // namespace weir::cli
