#include "formats/value/java_time_pattern.hpp"

#include <algorithm>
#include <chrono>
#include <span>

#include <fmt/core.h>

#include "base/text.hpp"
#include "base/time/calendar.hpp"

namespace weir {
namespace {

constexpr std::string_view kLetters = "yMdEaHkKhmsSXZz";

/// A run of one letter, or one character that stands for itself.
struct Piece {
  char character;
  std::size_t letters = 0;

  bool is_number() const {
    return character == 'M'
               ? letters == 1 || letters == 2
               : letters != 0 && std::string_view("EaXZz").find(character) == std::string_view::npos;
  }
};

class Pieces {
 public:
  explicit Pieces(std::string_view pattern) : rest_(pattern) {}

  bool is_in_quotes() const { return is_in_quotes_; }

  std::optional<Piece> next() {
    for (; rest_.starts_with('\'') && !rest_.starts_with("''"); rest_.remove_prefix(1))
      is_in_quotes_ = !is_in_quotes_;
    if (rest_.empty()) return std::nullopt;
    const char c = rest_.front();
    const bool is_letter = !is_in_quotes_ && ((c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z'));
    const std::size_t letters = is_letter ? std::min(rest_.find_first_not_of(c), rest_.size()) : 0;
    rest_.remove_prefix(is_letter ? letters : c == '\'' ? 2 : 1);
    return Piece{c, letters};
  }

 private:
  std::string_view rest_;
  bool is_in_quotes_ = false;
};

// Parses a time piece by piece. An invalid piece only clears `is_valid_`, which is checked at the end.
class PatternReader {
 public:
  explicit PatternReader(std::string_view text) : rest_(text) {}

  /// A number that is directly followed by another must have exactly as many digits as its piece has letters.
  void read(const Piece& piece, bool is_before_number) {
    if (piece.letters == 0) return require(skip({&piece.character, 1}));
    max_digits_ = is_before_number ? std::min<std::size_t>(piece.letters, 9) : piece.character == 'S' ? 9 : 4;
    min_digits_ = is_before_number ? piece.letters : 1;
    switch (piece.character) {
      case 'y': year_ = year(piece.letters); break;
      case 'M': month_ = piece.is_number() ? number(1, 12) : name_among(kMonthNames) + 1; break;
      case 'd': day_ = number(1, 31); break;
      case 'E': weekday_ = name_among(kWeekdayNames); break;
      case 'a': half_day_ = half_day(); break;
      case 'H': hour_of_day_ = number(0, 23) * kHour; break;
      case 'k': hour_of_day_ = number(1, 24) % 24 * kHour; break;
      case 'K': hour_of_half_ = number(0, 11) * kHour; break;
      case 'h': hour_of_half_ = number(1, 12) % 12 * kHour; break;
      case 'm': within_hour_ += number(0, 59) * kMinute; break;
      case 's': within_hour_ += number(0, 59) * kSecond; break;
      case 'S': within_hour_ += fraction(); break;
      default: offset_ = zone_offset();
    }
  }

  std::optional<Nanos> time() const {
    using namespace std::chrono;
    const year_month_day date{std::chrono::year(year_), month(month_), day(day_)};
    if (!is_valid_ || !rest_.empty() || !date.ok()) return std::nullopt;
    if (weekday_ != kUnset && weekday(sys_days(date)) != weekday(weekday_)) return std::nullopt;
    return as_timestamp(midnight_of(date) +
                        (hour_of_day_ != kUnset ? hour_of_day_ : half_day_ + hour_of_half_) + within_hour_ -
                        offset_);
  }

 private:
  static constexpr int kUnset = -1;

  void require(bool condition) { is_valid_ &= condition; }

  bool skip(std::string_view word) {
    if (!equal_ignoring_case(rest_.substr(0, word.size()), word)) return false;
    rest_.remove_prefix(word.size());
    return true;
  }

  int number(int min, int max) {
    int value = 0;
    for (digits_ = 0; digits_ < std::min(max_digits_, rest_.size()); ++digits_) {
      if (!is_digit(rest_[digits_])) break;
      value = value * 10 + (rest_[digits_] - '0');
    }
    rest_.remove_prefix(digits_);
    require(digits_ >= min_digits_ && value >= min && value <= max);
    return std::clamp(value, min, max);
  }

  int year(std::size_t letters) {
    const int written = number(0, 9999);
    if (letters > 2 || digits_ != 2) return written;
    return written + (written < 69 ? 2000 : 1900);
  }

  Nanos half_day() {
    if (skip("PM")) return 12 * kHour;
    require(skip("AM"));
    return 0;
  }

  Nanos fraction() {
    const int written = number(0, 999'999'999);
    return written * low_half(kPowersOfTen[9 - digits_]);
  }

  int name_among(std::span<const std::string_view> names) {
    const auto found = std::ranges::find_if(
        names, [&](std::string_view name) { return skip(name) || skip(name.substr(0, 3)); });
    require(found != names.end());
    return static_cast<int>(found - names.begin());
  }

  // Accepts only Z, UTC, GMT and offsets. Other names, such as CST and IST, differ between countries.
  Nanos zone_offset() {
    const bool is_named = skip("Z") || skip("UTC") || skip("GMT");
    const bool is_west = skip("-");
    if (!is_west && !skip("+")) {
      require(is_named);
      return 0;
    }
    min_digits_ = max_digits_ = 2;
    Nanos offset = number(0, 23) * kHour;
    if (skip(":") || (!rest_.empty() && is_digit(rest_.front()))) offset += number(0, 59) * kMinute;
    return is_west ? -offset : offset;
  }

  std::string_view rest_;
  bool is_valid_ = true;
  std::size_t min_digits_ = 0;
  std::size_t max_digits_ = 0;
  /// How many digits the latest number had.
  std::size_t digits_ = 0;

  int year_ = 1970;
  int month_ = 1;
  int day_ = 1;
  int weekday_ = kUnset;
  Nanos hour_of_day_ = kUnset;
  Nanos half_day_ = 0;
  Nanos hour_of_half_ = 0;
  Nanos within_hour_ = 0;
  Nanos offset_ = 0;
};

}  // namespace

std::optional<std::string> time_pattern_fault(std::string_view pattern) {
  Pieces pieces(pattern);
  std::string seen;
  while (const auto piece = pieces.next()) {
    if (piece->letters == 0) continue;
    const char letter = piece->character;
    if (kLetters.find(letter) == std::string_view::npos)
      return fmt::format("Weir does not read the letter {}, only those of {}", letter, kLetters);
    if (seen.find(letter) != std::string::npos)
      return fmt::format("the letter {} stands in two places; months are M and minutes m", letter);
    seen += letter;
  }
  if (pieces.is_in_quotes()) return "a quote is never closed";
  if (seen.empty()) return "it has no letter for any part of a time";
  return std::nullopt;
}

std::optional<Nanos> parse_time_by_pattern(std::string_view text, std::string_view pattern) {
  PatternReader reader(text);
  Pieces pieces(pattern);
  for (auto piece = pieces.next(); piece;) {
    const auto following = pieces.next();
    reader.read(*piece, following && following->is_number());
    piece = following;
  }
  return reader.time();
}

}  // namespace weir
