#include "journal/retention.hpp"

#include <algorithm>

namespace weir::journal {

std::shared_ptr<RetentionPin> Retention::pin(std::string stream, std::uint64_t rows, Numbering numbering) {
  auto pin = std::make_shared<RetentionPin>();
  pin->stream = std::move(stream);
  pin->numbering = numbering;
  pin->rows = rows;
  const std::scoped_lock lock(mutex_);
  std::erase_if(pins_, [](const auto& each) { return each.expired(); });
  pins_.push_back(pin);
  return pin;
}

bool Retention::allows_start_at(const Marks& marks) const {
  const std::scoped_lock lock(mutex_);
  return std::ranges::all_of(pins_, [&](const auto& weak) {
    const std::shared_ptr pin = weak.lock();
    return !pin ||
           (!pin->stream.empty() && stream_rows_in(marks, pin->stream).in(pin->numbering) <= pin->rows);
  });
}

}  // namespace weir::journal
