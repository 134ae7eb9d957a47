#include "formats/csv/plain_block.hpp"

#ifdef __x86_64__
#include <immintrin.h>
#endif

#include "formats/csv/formula_guard.hpp"
#include "formats/word_scan.hpp"
#include "schema/row_copy.hpp"

namespace weir {

std::size_t PlainBlock::take(std::size_t rows) {
  const std::size_t size = rows == 0 ? 0 : starts_[rows * stride_];
  bytes_ = std::clamp(rows == lines_ ? 2 * bytes_ : size, kMinBytes, kMaxBytes);
  return size;
}

#ifdef __x86_64__

#define WEIR_AVX2 gnu::target("avx2,bmi,bmi2,popcnt")

struct PlainBlock::Cells {
  const char* text;
  /// The start of the first cell, which is followed by that of its neighbour.
  const std::uint16_t* starts;
  /// The byte that must follow each cell.
  char terminator;
  std::size_t count;
  std::byte* rows;
};

namespace {

constexpr unsigned kLane = sizeof(__m128i);
constexpr std::int8_t kZeroed = -1;
using Lane = std::array<std::int8_t, kLane>;

/// For each size from 0 to 16, a lane with `byte(size, index)` at each index.
constexpr auto lanes_of(int (*byte)(int, int)) {
  std::array<Lane, kLane + 1> lanes{};
  for (unsigned size = 0; size <= kLane; ++size) {
    for (unsigned i = 0; i < kLane; ++i)
      lanes[size][i] = static_cast<std::int8_t>(byte(static_cast<int>(size), static_cast<int>(i)));
  }
  return lanes;
}

// Shuffles that move so many bytes to the end of the lane, and that remove the byte at an index; and masks of
// so many leading bytes.
constexpr auto kAlignRight = lanes_of([](int size, int i) { return std::max<int>(i + size - 16, kZeroed); });
constexpr auto kRemoveByte = lanes_of([](int at, int i) { return at < 16 && i <= at ? i - 1 : i; });
constexpr auto kKeepFirst = lanes_of([](int size, int i) { return i < size ? -1 : 0; });

[[WEIR_AVX2]] inline __m128i lane_at(const void* at) {
  return _mm_loadu_si128(static_cast<const __m128i*>(at));
}

[[WEIR_AVX2]] inline bool is_zero_lane(__m128i lane) { return _mm_testz_si128(lane, lane) != 0; }

/// The number that sixteen digits make. Each byte is from 0 to 9.
[[WEIR_AVX2]] inline std::int64_t value_of_digits(__m128i digits) {
  const __m128i fours =
      _mm_madd_epi16(_mm_maddubs_epi16(digits, _mm_set1_epi16(0x010A)), _mm_set1_epi32(0x0001'0064));
  const auto eights = static_cast<std::uint64_t>(
      _mm_cvtsi128_si64(_mm_madd_epi16(_mm_packus_epi32(fours, fours), _mm_set1_epi32(0x0001'2710))));
  return static_cast<std::int64_t>((eights & 0xFFFF'FFFF) * 100'000'000 + (eights >> 32U));
}

struct PlainNumber {
  /// Reads up to 16 digits, with no leading zero. With `kMayHavePoint`, one of them may be an inner point.
  template <bool kMayHavePoint>
  [[WEIR_AVX2]] bool read(const char* at, unsigned size) {
    // A comparison would set one byte of a register, and so wait for the previous cell's value in the rest.
    minus = ((std::uint64_t{static_cast<unsigned char>(*at)} ^ std::uint64_t{'-'}) - 1) >> 63U;
    at += minus;
    size -= static_cast<unsigned>(minus);
    if (size - 1 >= kLane) return false;
    __m128i digits = _mm_shuffle_epi8(lane_at(at) ^ _mm_set1_epi8('0'), lane_at(&kAlignRight[size]));
    unsigned whole_digits = size;
    if constexpr (kMayHavePoint) {
      const auto points =
          static_cast<unsigned>(_mm_movemask_epi8(_mm_cmpeq_epi8(digits, _mm_set1_epi8('.' ^ '0'))));
      const unsigned point = _tzcnt_u32(points | 1U << kLane);
      whole_digits = point + size - kLane;
      if (whole_digits == 0 || point == kLane - 1) return false;
      digits = _mm_shuffle_epi8(digits, lane_at(&kRemoveByte[point]));
      scale = kLane - point - static_cast<unsigned>(point != kLane);
    }
    magnitude = value_of_digits(digits);
    // A leading zero is tested with one branch, as either half of the condition is unpredictable.
    return (static_cast<unsigned>(*at == '0') * (whole_digits - 1)) == 0 &&
           is_zero_lane(_mm_subs_epu8(digits, _mm_set1_epi8(9)));
  }
  std::int64_t units() const { return minus != 0 ? -magnitude : magnitude; }

  std::int64_t magnitude = 0;
  unsigned scale = 0;
  /// 1 if the number has a minus sign, and otherwise 0.
  std::uint64_t minus = 0;
};

// Each of these readers fills one column of a row from a cell, or returns false if the cell is unusual.

template <class Integer>
struct IntegerCells {
  [[WEIR_AVX2]] bool operator()(const char* at, unsigned size, std::byte* row) const {
    PlainNumber number;
    if (!number.read<false>(at, size) || number.magnitude > std::numeric_limits<Integer>::max()) return false;
    place.store(row, static_cast<Integer>(number.units()));
    return true;
  }
  Place place;
};

struct DoubleCells {
  [[WEIR_AVX2]] bool operator()(const char* at, unsigned size, std::byte* row) const {
    PlainNumber number;
    if (!number.read<true>(at, size) || number.magnitude > std::int64_t{1} << 53U) return false;
    // Both operands are exact, so the quotient is correctly rounded.
    const double value = static_cast<double>(number.magnitude) /
                         static_cast<double>(static_cast<std::int64_t>(kSmallPowersOfTen[number.scale]));
    place.store(row, std::bit_cast<std::uint64_t>(value) | number.minus << 63U);
    return true;
  }
  Place place;
};

struct DecimalCells {
  [[WEIR_AVX2]] bool operator()(const char* at, unsigned size, std::byte* row) const {
    PlainNumber number;
    if (!number.read<true>(at, size) || number.scale > scale) return false;
    const unsigned missing = scale - number.scale;
    if (static_cast<std::uint64_t>(number.magnitude) >= kSmallPowersOfTen[precision - missing]) return false;
    place.store(row, number.units() * static_cast<std::int64_t>(kSmallPowersOfTen[missing]));
    return true;
  }
  Place place;
  unsigned precision;
  unsigned scale;
};

/// Takes a timestamp in the same minute as the one before it.
struct TimeCells {
  [[WEIR_AVX2]] bool operator()(const char* at, unsigned size, std::byte* row) const {
    // The rest is `:ss`, and then perhaps a point and up to nine digits.
    const unsigned rest = size - kLane - static_cast<unsigned>(size != 0 && at[size - 1] == 'Z');
    if (rest - 3 > 10 || rest == 4) return false;
    const __m128i digits = (lane_at(at + kLane) ^ lane_at(":00.000000000000")) & lane_at(&kKeepFirst[rest]);
    const __m128i excess =
        _mm_subs_epu8(digits, _mm_setr_epi8(0, 5, 9, 0, 9, 9, 9, 9, 9, 9, 9, 9, 9, 0, 0, 0));
    if (!is_zero_lane(excess | (lane_at(at) ^ lane_at(minute_text)))) return false;
    const __m128i nanos = _mm_setr_epi8(-1, -1, -1, -1, -1, 1, 2, 4, 5, 6, 7, 8, 9, 10, 11, 12);
    place.store(row, *minute + value_of_digits(_mm_shuffle_epi8(digits, nanos)));
    return true;
  }
  Place place;
  const void* minute_text;
  const Nanos* minute;
};

struct SkippedCells {
  /// The general reader strips padding and formula guards.
  [[WEIR_AVX2]] bool operator()(const char* at, unsigned size, std::byte* /*row*/) const {
    return size != 0 && *at != ' ' && *at != kFormulaGuard && at[size - 1] != ' ';
  }
};

struct TextCells {
  [[WEIR_AVX2]] bool operator()(const char* at, unsigned size, std::byte* row) {
    if (!SkippedCells()(at, size, row)) return false;
    std::memcpy(kept, at, kLane);
    if (size > kLane) [[unlikely]]
      std::memcpy(kept, at, size);
    place.store(row, Text{kept, size});
    kept += size;
    return true;
  }
  Place place;
  /// Room for all the cells, and a lane more.
  char* kept;
};

struct UnusualCells {
  bool operator()(const char* /*at*/, unsigned /*size*/, std::byte* /*row*/) const { return false; }
};

}  // namespace

bool PlainBlock::can_read(const LineShape& shape) {
  return shape.delimiter_ && __builtin_cpu_supports("avx2") && __builtin_cpu_supports("bmi2");
}

[[WEIR_AVX2]] std::size_t PlainBlock::find_starts(std::string_view text) {
  constexpr unsigned kBlock = 64;
  constexpr unsigned kGroup = 8;
  if (starts_.size() <= text.size() + kGroup) starts_.resize(text.size() + kGroup + 1);
  const char delimiter = *shape_.delimiter_;
  std::uint16_t* next = starts_.data() + 1;
  for (unsigned at = 0; at < text.size(); at += kBlock) {
    std::uint64_t mask = boundaries_by_avx2(text.data() + at, delimiter);
    if (text.size() - at < kBlock) mask = _bzhi_u64(mask, text.size() - at);
    std::uint16_t* const end = next + std::popcount(mask);
    // Whole groups are written, so that the number of boundaries seldom decides a branch.
    for (; next < end; next += kGroup) {
      for (unsigned i = 0; i < kGroup; ++i, mask = _blsr_u64(mask)) {
        std::size_t start = at + 1 + _tzcnt_u64(mask);
        asm("" : "+r"(start));  // keeps the compiler from gathering the group into a vector, which is slower
        next[i] = static_cast<std::uint16_t>(start);
      }
    }
    next = end;
  }
  return next - starts_.data() - 1;
}

template <class Read>
[[WEIR_AVX2, gnu::noinline]] std::size_t PlainBlock::read_cells(LineShape::Step& step, Cells cells,
                                                                Read read) {
  const std::size_t stride = stride_;
  const std::size_t row_size = shape_.default_row_.size();
  for (std::size_t i = 0; i < cells.count; ++i, cells.starts += stride, cells.rows += row_size) {
    const char* const at = cells.text + cells.starts[0];
    const unsigned size = cells.starts[1] - cells.starts[0] - 1U;
    if (at[size] != cells.terminator) [[unlikely]]
      return i;
    if (read(at, size, cells.rows)) [[likely]]
      continue;
    if (!shape_.read_plain_cell(step, {at, size}, cells.rows)) return i;
  }
  return cells.count;
}

std::size_t PlainBlock::read_column(LineShape::Step& step, const Cells& cells, Arena& arena) {
  using Kind = LineShape::Kind;
  const bool takes_points = shape_.reader_.takes_points_as_written();
  if (step.kind == Kind::Skipped) return read_cells(step, cells, SkippedCells{});
  if (step.kind == Kind::Time)
    return read_cells(step, cells, TimeCells{step.place, &step.minute_text, &step.minute});
  const Type& type = step.column->type;
  if (step.kind == Kind::Integer) {
    return type == Type::Long ? read_cells(step, cells, IntegerCells<std::int64_t>{step.place})
                              : read_cells(step, cells, IntegerCells<std::int32_t>{step.place});
  }
  if (step.kind == Kind::Double && takes_points) return read_cells(step, cells, DoubleCells{step.place});
  if (step.kind == Kind::Decimal && takes_points) {
    return read_cells(step, cells,
                      DecimalCells{step.place, static_cast<unsigned>(type.precision()),
                                   static_cast<unsigned>(type.scale())});
  }
  if (step.kind != Kind::Text) return read_cells(step, cells, UnusualCells{});
  std::size_t bytes = kLane;
  for (std::size_t at = 0; at < cells.count * stride_; at += stride_)
    bytes += cells.starts[at + 1] - cells.starts[at] - 1U;
  return read_cells(step, cells, TextCells{step.place, reinterpret_cast<char*>(arena.allocate(bytes))});
}

// A line with a wrong number of cells shifts those of all later lines. One of its own terminators is then
// wrong, so the block ends before it.
PlainBlock::Rows PlainBlock::read(std::string_view lines, std::size_t max_rows, Arena& arena) {
  const std::size_t width = shape_.steps_.size();
  const std::size_t boundaries = find_starts(lines.substr(0, bytes_));
  lines_ = 0;
  if (boundaries < width) return {};
  const bool is_crlf = lines[starts_[width] - 1] == '\r';
  stride_ = width + (is_crlf ? 1 : 0);
  std::size_t count = lines_ = std::min({boundaries / stride_, max_rows, kMaxRows});
  for (std::size_t i = 0; is_crlf && i < count; ++i) {
    if (lines[starts_[i * stride_ + width]] != '\n') count = i;
  }

  const Arena::RewindPoint before = arena.rewind_point();
  const std::size_t row_size = shape_.default_row_.size();
  std::byte* const rows = arena.allocate(count * row_size);
  // Each copy doubles the rows that hold the defaults.
  if (count != 0) std::memcpy(rows, shape_.default_row_.data(), row_size);
  for (std::size_t done = 1; done < count; done *= 2)
    std::memcpy(rows + done * row_size, rows, std::min(done, count - done) * row_size);

  const char* const text = lines.data();
  for (std::size_t i = 0; i < width && count != 0; ++i) {
    const char terminator = i + 1 < width ? *shape_.delimiter_ : is_crlf ? '\r' : '\n';
    count = read_column(shape_.steps_[i], {text, &starts_[i], terminator, count, rows}, arena);
  }
  if (count == 0) arena.rewind(before);
  for (std::size_t i = 0; shape_.has_borrowed_defaults_ && i < count; ++i)
    keep_strings(shape_.layout_, rows + i * row_size, arena);
  return {rows, count};
}

#undef WEIR_AVX2

#else

bool PlainBlock::can_read(const LineShape& /*shape*/) { return false; }

PlainBlock::Rows PlainBlock::read(std::string_view /*lines*/, std::size_t /*max_rows*/, Arena& /*arena*/) {
  return {};
}

#endif

}  // namespace weir
