// Parses and writes ISO 8601 timestamps. The functions are declared in value_text.hpp.
#include <array>
#include <chrono>

#include "base/text.hpp"
#include "base/time/calendar.hpp"
#include "formats/value/exact_amount.hpp"
#include "formats/value/value_text.hpp"

namespace weir {
namespace {

// Consumes the parts of a time from the front of some text. An invalid part only clears `valid_`, which is
// checked at the end.
class TimeParts {
 public:
  explicit TimeParts(std::string_view text) : rest_(text) {}

  bool at_end() const { return rest_.empty(); }
  bool is_all_read() const { return valid_ && at_end(); }

  bool skip(char c) {
    if (!rest_.starts_with(c)) return false;
    rest_.remove_prefix(1);
    return true;
  }

  void expect(char c) { valid_ &= skip(c); }

  int two_digits(int max = 99) {
    if (rest_.size() < 2 || !is_digit(rest_[0]) || !is_digit(rest_[1])) {
      valid_ = false;
      return 0;
    }
    const int number = ((rest_[0] - '0') * 10) + (rest_[1] - '0');
    rest_.remove_prefix(2);
    valid_ &= number <= max;
    return number;
  }

  /// Returns the days since 1970.
  std::int64_t date(bool with_hyphens) {
    const int century = two_digits();
    const std::chrono::year year((century * 100) + two_digits());
    if (with_hyphens) expect('-');
    const std::chrono::month month(two_digits());
    if (with_hyphens) expect('-');
    const std::chrono::year_month_day date(year, month, std::chrono::day(two_digits()));
    valid_ &= date.ok();
    return std::chrono::sys_days(date).time_since_epoch().count();
  }

  Nanos time_of_day() {
    Nanos time = two_digits(23) * kHour;
    expect(':');
    time += two_digits(59) * kMinute;
    if (!skip(':')) return time;
    time += two_digits(59) * kSecond;
    return skip('.') ? time + fraction() : time;
  }

  Nanos zone_offset() {
    if (at_end() || skip('Z') || skip('z')) return 0;
    const bool west = skip('-');
    if (!west) expect('+');
    Nanos offset = two_digits(23) * kHour;
    if (skip(':') || !at_end()) offset += two_digits(59) * kMinute;
    return west ? -offset : offset;
  }

 private:
  Nanos fraction() {
    static constexpr std::array<Nanos, 9> kDigitWorth{100'000'000, 10'000'000, 1'000'000, 100'000, 10'000,
                                                      1'000,       100,        10,        1};
    Nanos sum = 0;
    std::size_t count = 0;
    for (; count < rest_.size() && is_digit(rest_[count]); ++count) {
      if (count < kDigitWorth.size()) {
        sum += (rest_[count] - '0') * kDigitWorth[count];
      } else if (count == kDigitWorth.size() && rest_[count] >= '5') {
        ++sum;
      }
    }
    valid_ &= count > 0;
    rest_.remove_prefix(count);
    return sum;
  }

  std::string_view rest_;
  bool valid_ = true;
};

template <int kCount>
void put_digits(char* at, std::uint32_t number) {
  for (int i = kCount - 1; i >= 0; --i, number /= 10) at[i] = static_cast<char>('0' + (number % 10));
}

}  // namespace

std::optional<Nanos> parse_iso_time(std::string_view text) {
  TimeParts parts(text);
  WideNanos time = WideNanos{parts.date(/*with_hyphens=*/true)} * kDay;
  if (parts.skip('T') || parts.skip(' ') || parts.skip('t')) {
    time += parts.time_of_day();
    time -= parts.zone_offset();
  }
  return parts.is_all_read() ? as_timestamp(time) : std::nullopt;
}

std::optional<Nanos> parse_timestamp(std::string_view text) {
  if (text.size() > 4 && text[4] == '-') return parse_iso_time(text);
  if (text.size() == std::string_view("yyyymmdd").size()) {
    TimeParts parts(text);
    const WideNanos days = parts.date(/*with_hyphens=*/false);
    if (parts.is_all_read()) return as_timestamp(days * kDay);
  }
  return parse_epoch(text);
}

void append_timestamp(std::string& out, Nanos time, TimePrecision precision) {
  const std::chrono::days days((time / kDay) - (time % kDay < 0 ? 1 : 0));
  const std::chrono::year_month_day date{std::chrono::sys_days(days)};
  const Nanos time_of_day = floor_remainder(time, kDay);
  const auto seconds = static_cast<std::uint32_t>(time_of_day / kSecond);
  const auto fraction = static_cast<std::uint32_t>(time_of_day % kSecond);

  auto text = std::to_array("yyyy-mm-ddThh:mm:ss.fffffffff");
  put_digits<4>(text.data(), static_cast<int>(date.year()));
  put_digits<2>(&text[5], static_cast<unsigned>(date.month()));
  put_digits<2>(&text[8], static_cast<unsigned>(date.day()));
  put_digits<2>(&text[11], seconds / 3600);
  put_digits<2>(&text[14], seconds / 60 % 60);
  put_digits<2>(&text[17], seconds % 60);
  const int digits = precision                      ? *precision
                     : fraction == 0                ? 0
                     : fraction % kMillisecond == 0 ? 3
                     : fraction % kMicrosecond == 0 ? 6
                                                    : 9;
  if (digits > 0) put_digits<3>(&text[20], fraction / kMillisecond);
  if (digits > 3) put_digits<6>(&text[23], fraction % kMillisecond);
  const std::size_t size = digits == 0 ? 19 : 20 + digits;
  text[size] = 'Z';
  out.append(text.data(), size + 1);
}

std::string timestamp_text(Nanos time) {
  std::string text;
  append_timestamp(text, time);
  return text;
}

}  // namespace weir
