#pragma once

#include <mutex>

#include "base/io/file.hpp"
#include "base/log.hpp"

namespace weir::cli {

/// A line on standard error that is drawn again and again. As a log, it steps aside for each message.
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
