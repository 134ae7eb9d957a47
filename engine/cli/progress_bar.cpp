#include "cli/progress_bar.hpp"

#include <iostream>

#include <fmt/core.h>

#include "base/text.hpp"

namespace weir::cli {
namespace {

constexpr std::uint64_t kWidth = 30;
constexpr std::string_view kClearLine = "\r\x1B[K";

}  // namespace

void ProgressBar::draw(const Progress& progress, std::uint64_t rows) {
  std::string bar;
  if (progress.total.value_or(0) != 0) {
    bar = fmt::format("[{:.<{}}] {:3}%  ", std::string(progress.done * kWidth / *progress.total, '#'), kWidth,
                      progress.done * 100 / *progress.total);
  }
  const std::scoped_lock lock(mutex_);
  std::cerr << fmt::format("{}{}{}", kClearLine, bar, counted(rows, "row"));
  is_drawn_ = true;
}

void ProgressBar::erase() {
  const std::scoped_lock lock(mutex_);
  if (is_drawn_) std::cerr << kClearLine;
  is_drawn_ = false;
}

void ProgressBar::write(Level level, std::string_view message) {
  const std::scoped_lock lock(mutex_);
  erase();
  log_.write(level, message);
}

}  // namespace weir::cli
