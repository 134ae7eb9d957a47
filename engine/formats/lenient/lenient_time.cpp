#include "formats/lenient/lenient_time.hpp"

#include <algorithm>
#include <span>
#include <utility>

#include "base/text.hpp"
#include "base/time/calendar.hpp"

namespace weir {
namespace {

constexpr bool is_letter(char c) { return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z'); }
constexpr bool is_capital(char c) { return c >= 'A' && c <= 'Z'; }

// Parses a time from left to right. An invalid part only clears `is_valid_`, which is checked at the end.
class TimeReader {
 public:
  TimeReader(std::string_view text, DayOrder order) : rest_(text), order_(order) {}

  std::optional<LenientTime> read() {
    if (name_among(kWeekdayNames)) skip_any(", ");
    read_date();
    if (!rest_.empty() && !rest_.starts_with('Z')) {
      skip_any(", ");
      // Refuse `2024-01-02-05:00`, which could equally be a date with a UTC offset.
      require(!rest_.starts_with('-') || rest_.size() != std::string_view("-05:00").size());
      if (!skip("at ")) skip_one_of("TtD-_;:");
      read_time_of_day();
    }
    read_zone();
    if (!is_valid_ || !rest_.empty()) return std::nullopt;
    if (time_.needs_order) return time_;
    const auto date = std::chrono::year(year_) / month_ / day_;
    if (!date.ok()) return std::nullopt;
    time_.wall_time += midnight_of(date);
    return time_;
  }

 private:
  void require(bool condition) { is_valid_ &= condition; }

  bool skip(std::string_view word) {
    const bool is_there = equal_ignoring_case(rest_.substr(0, word.size()), word);
    if (is_there) rest_.remove_prefix(word.size());
    return is_there;
  }

  /// Returns the character that was skipped, or 0.
  char skip_one_of(std::string_view characters) {
    if (rest_.empty() || characters.find(rest_.front()) == std::string_view::npos) return 0;
    const char found = rest_.front();
    rest_.remove_prefix(1);
    return found;
  }

  void skip_any(std::string_view characters) {
    rest_.remove_prefix(std::min(rest_.find_first_not_of(characters), rest_.size()));
  }

  // Newer systems put a narrow space before AM and PM.
  void skip_spaces() {
    while (skip_one_of(" ") != 0 || (rest_.starts_with('\xE2') && skip("\u202F"))) {
    }
  }

  std::size_t digits_ahead() const { return std::ranges::find_if_not(rest_, is_digit) - rest_.begin(); }

  int number(std::size_t min_digits, std::size_t max_digits) {
    const std::size_t digits = std::min(digits_ahead(), max_digits);
    require(digits >= min_digits);
    int value = 0;
    for (const char digit : rest_.substr(0, digits)) value = value * 10 + (digit - '0');
    rest_.remove_prefix(digits);
    return value;
  }

  /// Consumes one of `names`, and returns its position, counted from 1. Its first three letters or more
  /// suffice.
  std::optional<int> name_among(std::span<const std::string_view> names) {
    const std::string_view word = rest_.substr(0, std::ranges::find_if_not(rest_, is_letter) - rest_.begin());
    for (std::size_t i = 0; i < names.size() && word.size() >= 3; ++i) {
      if (!equal_ignoring_case(names[i].substr(0, word.size()), word)) continue;
      rest_.remove_prefix(word.size());
      skip_one_of(".");
      return static_cast<int>(i) + 1;
    }
    return std::nullopt;
  }

  void read_date() {
    const std::size_t digits = digits_ahead();
    if (digits == 0) return read_date_from_month();
    if (digits <= 2) return read_date_that_ends_with_year();
    year_ = number(4, 4);
    const char separator = skip_one_of("-/._ ");
    const std::size_t min_digits = separator == 0 ? 2 : 1;
    const auto named_month = name_among(kMonthNames);
    month_ = named_month ? *named_month : number(min_digits, 2);
    require(separator == 0 || skip_one_of({&separator, 1}) != 0);
    day_ = number(min_digits, 2);
    require(separator == 0 || digits_ahead() == 0);
  }

  void read_date_from_month() {
    month_ = name_among(kMonthNames).value_or(0);
    skip_any(" -/");
    read_day();
    require(digits_ahead() == 0);
    skip_any(", -/");
    read_year();
  }

  void read_date_that_ends_with_year() {
    read_day();
    const char separator = skip_one_of("-/.");
    skip_spaces();
    if (const auto month = name_among(kMonthNames)) {
      month_ = *month;
      skip_any(", -/");
      return read_year();
    }
    month_ = number(1, 2);
    require(separator != 0 && skip_one_of({&separator, 1}) != 0);
    skip_spaces();
    // No country puts the month first with points, but 24.01.02 may start with its year.
    time_.has_short_year = digits_ahead() == 2;
    time_.needs_order = order_ == DayOrder::Unknown && (separator != '.' || digits_ahead() != 4);
    read_year();
    if (order_ == DayOrder::MonthFirst) std::swap(day_, month_);
  }

  void read_day() {
    day_ = number(1, 2);
    for (const std::string_view ending : {"st", "nd", "rd", "th"}) {
      if (skip(ending)) return;
    }
  }

  void read_year() {
    const std::size_t digits = digits_ahead();
    require(digits == 2 || digits == 4);
    year_ = number(2, 4);
    if (digits == 2) year_ += year_ < 69 ? 2000 : 1900;
  }

  void read_time_of_day() {
    time_.has_time_of_day = true;
    const bool is_compact = digits_ahead() > 2;
    int hour = number(is_compact ? 2 : 1, 2);
    require(is_compact || skip_one_of(":") != 0);
    const int minute = number(2, 2);
    int second = 0;
    if (is_compact ? digits_ahead() != 0 : skip_one_of(":") != 0) {
      second = number(2, 2);
      read_fraction(is_compact);
    }
    skip_spaces();
    const bool is_afternoon = skip("PM") || skip("p.m.");
    if (is_afternoon || skip("AM ") || skip("a.m.") || (rest_.size() == 2 && skip("AM"))) {
      require(hour >= 1 && hour <= 12);
      hour = hour % 12 + (is_afternoon ? 12 : 0);
    }
    require(hour < 24 && minute < 60 && second < 60);
    time_.wall_time += hour * kHour + minute * kMinute + second * kSecond;
  }

  void read_fraction(bool is_compact) {
    const char mark = skip_one_of(".,:");
    const std::size_t digits = digits_ahead();
    if (mark == 0 && digits == 0) return;
    // Without a decimal mark, the digits must be a full count of milli-, micro- or nanoseconds.
    if (mark == 0 || mark == ':') require(digits % 3 == 0 && (mark == ':' || is_compact));
    time_.wall_time += number(1, 9) * kPowersOfTen[9 - std::min<std::size_t>(digits, 9)];
    if (digits <= 9) return;
    require(mark != 0);
    time_.wall_time += rest_.front() >= '5' ? 1 : 0;
    skip_any("0123456789");
  }

  void read_zone() {
    skip_spaces();
    if (rest_.empty()) return;
    const bool is_utc = skip("UTC") || skip("GMT") || ((rest_.size() == 1 || rest_[1] == '[') && skip("Z"));
    if (is_utc) time_.offset = 0;
    if (const char sign = skip_one_of("+-")) read_offset(sign, is_utc);
    skip_spaces();
    if (rest_.empty()) return;
    std::string_view name = std::exchange(rest_, {});
    if ((name.starts_with('[') && name.ends_with(']')) || (name.starts_with('(') && name.ends_with(')'))) {
      name = name.substr(1, name.size() - 2);
      if (time_.offset) return;
    }
    const bool is_abbreviation =
        name.size() >= 2 && name.size() <= 5 && std::ranges::all_of(name, is_capital);
    require(is_abbreviation || name.find('/') != std::string_view::npos);
    if (!time_.offset) time_.zone = name;
  }

  void read_offset(char sign, bool follows_utc) {
    const int hours = number(follows_utc ? 1 : 2, 2);
    const int minutes = skip_one_of(":") != 0 || digits_ahead() != 0 ? number(2, 2) : 0;
    require(hours < 24 && minutes < 60);
    time_.offset = (sign == '-' ? -1 : 1) * (hours * kHour + minutes * kMinute);
  }

  std::string_view rest_;
  DayOrder order_;
  bool is_valid_ = true;
  int year_ = 0;
  int month_ = 0;
  int day_ = 0;
  LenientTime time_;
};

}  // namespace

std::optional<LenientTime> LenientTime::parse(std::string_view text, DayOrder order) {
  return TimeReader(text, order).read();
}

}  // namespace weir
