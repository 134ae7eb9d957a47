#include "formats/row_reader.hpp"

#include <fmt/core.h>

#include <weir/error.hpp>

#include "base/text.hpp"
#include "formats/utf8.hpp"

namespace weir {
namespace {

constexpr std::size_t kMaxDamagedRows = 10;
// Fewer lines than this are read faster one by one.
constexpr std::size_t kMinBlockRows = 4;

}  // namespace

RowReader::RowReader(ByteReader& file, std::string name, const TextOptions& options, DecimalPoints points)
    : buffer_(file, std::move(name)),
      values_(faults_, options, points),
      is_live_(options.is_live),
      is_from_network_(options.is_from_network) {}

bool RowReader::wants_shape() {
  if (is_looking_ahead_) return false;
  if (shape_) return std::exchange(has_missed_shape_, false);
  if (!backoff_.is_due()) return false;
  backoff_.record_miss();
  return true;
}

PlainBlock::Rows RowReader::read_block(std::size_t max_rows, Arena& arena) {
  if (wanted_bytes_ != 0) return {};
  const std::string_view lines = buffer_.lines();
  if (lines.empty()) return {};
  const PlainBlock::Rows rows = block_->read(lines, max_rows, arena);
  if (rows.count == 0) take_block(0);
  return rows;
}

void RowReader::take_block(std::size_t rows) {
  const std::size_t size = block_->take(rows);
  rows < kMinBlockRows ? block_backoff_.record_miss() : block_backoff_.record_hit();
  if (rows == 0) return;
  buffer_.take(size - 1, static_cast<std::uint32_t>(rows));
  backoff_.record_hit();
  has_missed_shape_ = false;
  has_read_clear_row_ = true;
}

const std::byte* RowReader::read_by_shape(Arena& arena) {
  const std::string_view lines = buffer_.lines();
  if (lines.empty()) return nullptr;
  if (!faults_.empty()) values_.clear_faults();
  const Arena::RewindPoint before = arena.rewind_point();
  std::byte* const row = arena.allocate(row_size_);
  const std::size_t size = shape_->read(lines, row, arena);
  has_missed_shape_ = size == 0 || size > kMaxRecordBytes;
  has_missed_shape_ ? backoff_.record_miss() : backoff_.record_hit();
  if (has_missed_shape_) {
    arena.rewind(before);
    return nullptr;
  }
  start_row({buffer_.position()}, lines.substr(0, size));
  buffer_.take(size);
  has_read_clear_row_ = true;
  return row;
}

const std::byte* RowReader::resolve_ambiguity(const std::byte* row, Arena& arena) {
  if (is_live_ || is_from_network_) return row;
  const std::size_t reach = buffer_.position().offset - place_.line.offset + kLookAhead;
  const bool waits = values_.ambiguity()->kind != Ambiguity::Kind::Slight || !buffer_.is_stream();
  go_back_to(place_);
  wanted_bytes_ = waits && !buffer_.has_buffered(reach) ? reach : 0;
  return wanted_bytes_ != 0 ? nullptr : read_after_look_ahead(reach, arena);
}

// The row looks ahead even if its own later cells have since resolved it, as it would have without the wait.
const std::byte* RowReader::read_waiting_row(Arena& arena) {
  if (!buffer_.has_buffered(wanted_bytes_)) return nullptr;
  // The buffer has moved, and reading the row again finds its place.
  read_row(arena);
  go_back_to(place_);
  return read_after_look_ahead(std::exchange(wanted_bytes_, 0), arena);
}

const std::byte* RowReader::read_after_look_ahead(std::size_t reach, Arena& arena) {
  look_ahead(reach);
  // Look ahead twice: what the first pass learns from its last rows also applies to its first rows.
  const Tally ahead = look_ahead(reach);
  const std::byte* const row = read_row(arena);
  const std::optional<Ambiguity>& ambiguity = values_.ambiguity();
  if (ambiguity && !is_outlier(*ambiguity, ahead))
    buffer_.fail(place_.line.line, ambiguity->cause, ambiguity->hint);
  return row;
}

RowReader::Tally RowReader::look_ahead(std::size_t bytes) {
  const RowPlace start = place_;
  Tally tally;
  values_.set_is_looking_ahead(is_looking_ahead_ = true);
  buffer_.limit_lines(bytes);
  try {
    for (Arena arena; read_row(arena) != nullptr; arena.reset())
      ++(values_.ambiguity() ? tally.ambiguous_rows : tally.clear_rows);
  } catch (const Error&) {  // NOLINT(bugprone-empty-catch): it comes again, after the rows before it.
  }
  go_back_to(place_ = start);
  buffer_.limit_lines(std::string_view::npos);
  values_.set_is_looking_ahead(is_looking_ahead_ = false);
  return tally;
}

bool RowReader::is_outlier(const Ambiguity& ambiguity, const Tally& ahead) const {
  const bool has_clear_rows = has_read_clear_row_ || ahead.clear_rows != 0;
  if (ambiguity.kind == Ambiguity::Kind::MaybeDamage)
    return ahead.ambiguous_rows <= (has_clear_rows ? kMaxDamagedRows : 1);
  return has_clear_rows && ahead.ambiguous_rows <= 1;
}

bool RowReader::reject_rest() {
  const std::string_view text = buffer_.unread();
  if (trimmed(text).empty()) return false;
  start_row({buffer_.position()}, text);
  faults_.add(RejectCode::Unreadable, "the text breaks off in the middle of this row");
  return true;
}

RowOrigin RowReader::origin() {
  origin_source_.clear();
  append_as_utf8(origin_source_, name());
  fmt::format_to(std::back_inserter(origin_source_), ":{}", place_.line.line);
  origin_raw_.clear();
  append_as_utf8(origin_raw_, raw_);
  return {origin_source_, origin_raw_};
}

}  // namespace weir
