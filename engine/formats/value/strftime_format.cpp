#include "formats/value/strftime_format.hpp"

#include <algorithm>
#include <iterator>
#include <span>

#include <fmt/format.h>

#include <weir/error.hpp>

#include "base/text.hpp"
#include "base/time/calendar.hpp"

namespace weir {
namespace {

constexpr std::string_view kWordSpecifiers = "aAbhBpzZ";
constexpr std::string_view kWriteOnlySpecifiers = "UWVG";

// A numeric specifier: its letter, its width, its valid range, and how to compute it from a time.
struct Number {
  char letter;
  int digits;
  std::int64_t min;
  std::int64_t max;
  std::int64_t (*of)(const WallTime&);
};

using Whole = std::int64_t;

constexpr auto kNumbers = std::to_array<Number>({
    {'Y', 4, 0, 9999, [](const WallTime& t) -> Whole { return t.year(); }},
    {'y', 2, 0, 99, [](const WallTime& t) -> Whole { return t.year() % 100; }},
    {'G', 4, 0, 9999, [](const WallTime& t) -> Whole { return t.thursday().year(); }},
    {'m', 2, 1, 12, [](const WallTime& t) -> Whole { return t.month(); }},
    {'d', 2, 1, 31, [](const WallTime& t) -> Whole { return t.day_of_month(); }},
    {'j', 3, 1, 366, [](const WallTime& t) -> Whole { return t.day_of_year(); }},
    {'w', 1, 0, 6, [](const WallTime& t) -> Whole { return t.weekday(); }},
    {'u', 1, 1, 7, [](const WallTime& t) -> Whole { return t.iso_weekday(); }},
    {'U', 2, 0, 53, [](const WallTime& t) -> Whole { return (t.day_of_year() + 6 - t.weekday()) / 7; }},
    {'W', 2, 0, 53, [](const WallTime& t) -> Whole { return (t.day_of_year() + 7 - t.iso_weekday()) / 7; }},
    {'V', 2, 1, 53, [](const WallTime& t) -> Whole { return t.iso_week(); }},
    {'H', 2, 0, 23, [](const WallTime& t) { return t.time_of_day / kHour; }},
    {'I', 2, 1, 12, [](const WallTime& t) { return (t.time_of_day / kHour + 11) % 12 + 1; }},
    {'M', 2, 0, 59, [](const WallTime& t) { return t.time_of_day % kHour / kMinute; }},
    {'S', 2, 0, 59, [](const WallTime& t) { return t.time_of_day % kMinute / kSecond; }},
    {'g', 3, 0, kSecond, [](const WallTime& t) { return t.time_of_day % kSecond / kMillisecond; }},
    {'f', 6, 0, kSecond, [](const WallTime& t) { return t.time_of_day % kSecond / kMicrosecond; }},
    {'n', 9, 0, kSecond, [](const WallTime& t) { return t.time_of_day % kSecond; }},
});

const Number* number_for(char letter) {
  const auto* found = std::ranges::find(kNumbers, letter, &Number::letter);
  return found == kNumbers.end() ? nullptr : found;
}

std::string_view expansion_of(char letter) {
  switch (letter) {
    case 'c': return "%Y-%m-%d %H:%M:%S";
    case 'F':
    case 'x': return "%Y-%m-%d";
    case 'T':
    case 'X': return "%H:%M:%S";
    default: return "";
  }
}

// Pads by hand, because fmt is several times slower when it is given a width.
void append_padded(std::string& out, std::int64_t value, std::size_t min_digits) {
  const fmt::format_int digits(value);
  for (std::size_t size = digits.size(); size < min_digits; ++size) out += '0';
  out.append(digits.data(), digits.size());
}

void append_offset(std::string& out, Nanos offset) {
  const Nanos minutes = std::abs(offset) / kMinute;
  fmt::format_to(std::back_inserter(out), "{}{:02}", offset < 0 ? '-' : '+', minutes / 60);
  if (minutes % 60 != 0) fmt::format_to(std::back_inserter(out), ":{:02}", minutes % 60);
}

// Parses a time piece by piece. An invalid piece only clears `is_valid_`, which is checked at the end.
class FormatReader {
 public:
  explicit FormatReader(std::string_view text) : rest_(trimmed(text)) {}

  void read(const TimeFormat::Piece& piece) {
    const std::string_view character(&piece.character, 1);
    if (!piece.is_specifier) return trimmed(character).empty() ? skip_spaces() : require(skip(character));
    if (const Number* number = number_for(piece.character))
      return take(piece.character, read_number(*number));
    switch (piece.character) {
      case 'a':
      case 'A': return take('w', name_among(kWeekdayNames));
      case 'p': return read_half_day();
      case 'z': return read_offset();
      case 'Z': return read_zone();
      default: return take('m', name_among(kMonthNames) + 1);
    }
  }

  std::optional<Nanos> time(const TimeZone& zone) const {
    using namespace std::chrono;
    const year its_year(year_);
    const year_month_day date = day_of_year_ != 0
                                    ? year_month_day(sys_days(its_year / 1 / 1) + days(day_of_year_ - 1))
                                    : its_year / month_ / day_;
    if (!is_valid_ || !rest_.empty() || !date.ok() || date.year() != its_year) return std::nullopt;
    const Int128 hour = has_half_day_ ? hour_ % 12 + (is_afternoon_ ? 12 : 0) : hour_;
    const Int128 shown = midnight_of(date) + hour * kHour + within_hour_;
    return as_timestamp(has_offset_ ? shown - offset_
                                    : (named_zone_ ? *named_zone_ : zone).instant_of(shown));
  }

 private:
  void require(bool condition) { is_valid_ &= condition; }

  bool skip(std::string_view word) {
    const bool is_there = equal_ignoring_case(rest_.substr(0, word.size()), word);
    if (is_there) rest_.remove_prefix(word.size());
    return is_there;
  }

  void skip_spaces() {
    const std::size_t before = rest_.size();
    rest_ = trimmed(rest_);
    require(rest_.size() < before || rest_.empty() || was_at_space_ == before);
    was_at_space_ = rest_.size();
  }

  int read_number(const Number& number) {
    int value = 0;
    for (digits_ = 0; digits_ < number.digits && !rest_.empty() && is_digit(rest_.front()); ++digits_) {
      value = value * 10 + (rest_.front() - '0');
      rest_.remove_prefix(1);
    }
    require(digits_ > 0 && value >= number.min && value <= number.max);
    if (number.letter == 'n' && !rest_.empty() && is_digit(rest_.front())) {
      value += rest_.front() >= '5' ? 1 : 0;
      while (!rest_.empty() && is_digit(rest_.front())) rest_.remove_prefix(1);
    }
    return value;
  }

  void take(char letter, int value) {
    switch (letter) {
      case 'Y': year_ = value; break;
      case 'y': year_ = value + (value < 69 ? 2000 : 1900); break;
      case 'm': month_ = value; break;
      case 'd': day_ = value; break;
      case 'j': day_of_year_ = value; break;
      case 'H':
      case 'I': hour_ = value; break;
      case 'M': within_hour_ += value * kMinute; break;
      case 'S': within_hour_ += value * kSecond; break;
      case 'w':
      case 'u': break;
      default: within_hour_ += value * low_half(kPowersOfTen[9 - digits_]);
    }
  }

  int name_among(std::span<const std::string_view> names) {
    for (std::size_t i = 0; i < names.size(); ++i) {
      if (skip(names[i]) || skip(names[i].substr(0, 3))) return static_cast<int>(i);
    }
    require(false);
    return 0;
  }

  void read_half_day() {
    has_half_day_ = true;
    is_afternoon_ = skip("PM");
    require(is_afternoon_ || skip("AM"));
  }

  void read_offset() {
    has_offset_ = true;
    if (skip("Z") || skip("UTC") || skip("GMT")) return;
    const bool is_west = skip("-");
    require(is_west || skip("+"));
    offset_ += read_number(*number_for('H')) * kHour;
    if (skip(":") || (!rest_.empty() && is_digit(rest_.front())))
      offset_ += read_number(*number_for('M')) * kMinute;
    if (is_west) offset_ = -offset_;
  }

  void read_zone() {
    const std::string_view name = rest_.substr(0, rest_.find_first_of(" ,)]"));
    if (name.size() < 2 || name.starts_with('+') || name.starts_with('-')) return read_offset();
    rest_.remove_prefix(name.size());
    try {
      named_zone_.emplace(name);
    } catch (const Error&) {
      is_valid_ = false;
    }
  }

  std::string_view rest_;
  std::optional<TimeZone> named_zone_;
  bool is_valid_ = true;
  /// The size of `rest_` after spaces were last skipped. It lets consecutive spaces in the format match one
  /// run of spaces in the text.
  std::size_t was_at_space_ = 0;
  /// How many digits the latest number had.
  int digits_ = 0;

  int year_ = 1900;
  int month_ = 1;
  int day_ = 1;
  int day_of_year_ = 0;
  Nanos hour_ = 0;
  bool has_half_day_ = false;
  bool is_afternoon_ = false;
  Nanos within_hour_ = 0;
  bool has_offset_ = false;
  Nanos offset_ = 0;
};

}  // namespace

TimeFormat::TimeFormat(std::string_view format) { add(format); }

void TimeFormat::add(std::string_view format) {
  for (std::size_t at = 0; at < format.size(); ++at) {
    if (format[at] != '%') {
      pieces_.push_back({format[at]});
      continue;
    }
    const std::string_view specifier = format.substr(at, format.substr(at).starts_with("%-") ? 3 : 2);
    at += specifier.size() - 1;
    const char letter = specifier.back();
    if (specifier == "%%") {
      pieces_.push_back({'%'});
    } else if (!expansion_of(letter).empty()) {
      add(expansion_of(letter));
    } else if (number_for(letter) != nullptr || kWordSpecifiers.find(letter) != std::string_view::npos) {
      pieces_.push_back({.character = letter, .is_specifier = true, .is_padded = specifier.size() == 2});
    } else {
      throw Error(
          fmt::format("'{}' has a specifier that is not known, {}; a format is like '%Y-%m-%d %H:%M:%S.%n'",
                      excerpt(format), printable(specifier)));
    }
  }
}

void TimeFormat::append(std::string& out, Nanos time, const TimeZone& zone) const {
  const WallTime shown(zone.wall_time(time));
  for (const auto& [letter, is_specifier, is_padded] : pieces_) {
    if (!is_specifier) {
      out += letter;
    } else if (const Number* number = number_for(letter)) {
      append_padded(out, number->of(shown), is_padded ? number->digits : 1);
    } else if (letter == 'z') {
      append_offset(out, zone.offset_range_at(time).offset);
    } else if (letter == 'Z') {
      out += zone.name();
    } else if (letter == 'p') {
      out += shown.time_of_day < 12 * kHour ? "AM" : "PM";
    } else {
      const std::string_view name =
          letter == 'a' || letter == 'A' ? kWeekdayNames[shown.weekday()] : kMonthNames[shown.month() - 1];
      out += letter == 'A' || letter == 'B' ? name : name.substr(0, 3);
    }
  }
}

Nanos TimeFormat::granularity() const {
  const auto has_any_of = [this](std::string_view letters) {
    return std::ranges::any_of(pieces_, [&](const Piece& piece) {
      return piece.is_specifier && letters.find(piece.character) != std::string_view::npos;
    });
  };
  if (has_any_of("gfnzZ")) return 0;
  return has_any_of("S") ? kSecond : has_any_of("M") ? kMinute : has_any_of("HIp") ? kHour : kDay;
}

void TimeFormat::check_readable() const {
  for (const Piece& piece : pieces_) {
    if (piece.is_specifier && kWriteOnlySpecifiers.find(piece.character) != std::string_view::npos)
      throw Error(fmt::format("%{} can be written, but not read", piece.character));
  }
}

std::optional<Nanos> TimeFormat::parse(std::string_view text, const TimeZone& zone) const {
  FormatReader reader(text);
  const auto is_space = [](const Piece& piece) { return !piece.is_specifier && piece.character == ' '; };
  for (auto piece = std::ranges::find_if_not(pieces_, is_space); piece != pieces_.end(); ++piece)
    reader.read(*piece);
  return reader.time(zone);
}

}  // namespace weir
