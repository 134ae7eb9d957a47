#include "tools/infer/type_guess.hpp"

#include <algorithm>
#include <array>
#include <set>

#include <fmt/core.h>

#include "base/text.hpp"
#include "formats/column_names.hpp"
#include "formats/lenient/lenient_number.hpp"
#include "formats/lenient/null_words.hpp"
#include "formats/utf8.hpp"
#include "formats/value/value_text.hpp"

namespace weir::tools {
namespace {

using Marks = LenientNumber::Marks;

// A number is taken for a Unix time only if that time is from 1985 to 2100.
constexpr Nanos kEarliestLikelyEpoch = 473'385'600 * kSecond;
constexpr Nanos kLatestLikelyEpoch = 4'102'444'800 * kSecond;
constexpr std::size_t kDigitsOfMilliseconds = 13;
// A column is plain text once its misfits outnumber its other values by this many.
constexpr std::uint64_t kMaxExcessMisfits = 10;

bool is_name_of_time(const std::string& name) {
  const std::string loose = loose_name(name);
  for (const std::string_view word : {"time", "date", "unix", "epoch"}) {
    if (loose.find(word) != std::string::npos && loose.find("update") == std::string::npos) return true;
  }
  return loose == "t" || loose == "e" || loose == "ts" || loose.ends_with("time") ||
         name.starts_with("ts_") || name.ends_with("_ts") || name.ends_with("_at");
}

bool is_name_of_duration(const std::string& name) {
  const std::string loose = loose_name(name);
  return std::ranges::any_of(std::array{"duration", "elapsed", "latency", "length", "spent", "took"},
                             [&](const char* word) { return loose.find(word) != std::string::npos; });
}

// A value with a leading zero, such as a postal code, would lose that zero as a number.
bool is_code(std::string_view text) { return text.size() > 1 && text[0] == '0' && is_digit(text[1]); }

bool is_clock_reading(std::string_view text) {
  return text.find(':') <= 2 &&
         (parse_interval(text) || LenientTime::parse("1970-01-01 " + std::string(text), DayOrder::Unknown));
}

std::string path_of(const std::string& outer, const std::string& name) {
  return outer.empty() ? name : outer + "." + name;
}

}  // namespace

std::string plain_name(std::string_view name) {
  std::string plain;
  while (!name.empty()) {
    const std::size_t size =
        std::find_if_not(name.begin() + 1, name.end(), is_utf8_continuation) - name.begin();
    if (name.front() == '_' || !loose_name(name.substr(0, size)).empty()) {
      plain += name.substr(0, size);
    } else if (!plain.empty() && !plain.ends_with('_') && !loose_name(name).empty()) {
      plain += '_';
    }
    name.remove_prefix(size);
  }
  return plain;
}

TypeGuess::TypeGuess(std::string name, TimeSniffer& times)
    : name_(std::move(name)), has_name_of_time_(is_name_of_time(name_)), times_(times) {}

void TypeGuess::add_text(std::string_view text, const RowLocation& location) {
  shapes_ |= kScalar;
  text = without_spaces_around(text);
  if (text.empty() || is_null_word(text)) return;
  has_values_ = true;
  if (misfits_ > fitting_values_ + kMaxExcessMisfits) return;
  if (const Possible may_be = narrowed(text); may_be.any()) {
    may_be_ = may_be;
    ++fitting_values_;
  } else if (misfits_++ == 0) {
    first_misfit_ = fmt::format("{} has '{}'", location.text(), excerpt(as_utf8(text)));
  }
}

bool TypeGuess::fits(std::string_view text) const {
  text = without_spaces_around(text);
  return !has_values_ || misfits_ != 0 || text.empty() || is_null_word(text) || narrowed(text).any();
}

TypeGuess::Possible TypeGuess::narrowed(std::string_view text) const {
  Possible may_be = may_be_;
  may_be.boolean =
      may_be.boolean && (equal_ignoring_case(text, "true") || equal_ignoring_case(text, "false"));
  may_be.time_of_day = may_be.time_of_day && is_clock_reading(text);
  may_be.compact_time_of_day = may_be.compact_time_of_day && text.size() == 6 &&
                               std::ranges::all_of(text, is_digit) &&
                               (has_name_of_time_ || (text < "24" && text[2] < '6' && text[4] < '6'));
  if (may_be.number) narrow_to_number(text, may_be);
  if (may_be.time) narrow_to_time(text, may_be);
  return may_be;
}

void TypeGuess::narrow_to_number(std::string_view text, Possible& may_be) {
  may_be.number = !is_code(text);
  if (parse_long(text)) return;
  if (!may_be.integer && parse_double(text)) return;
  const auto written = LenientNumber::parse(text);
  const std::string plain =
      written ? written->plain(written->decimal_mark().value_or('.')) : std::string(text);
  may_be.number = may_be.number && parse_double(plain);
  may_be.integer = may_be.integer && plain.find_first_not_of("-0123456789") == std::string::npos;
  may_be.long_integer = may_be.long_integer && parse_long(plain);
}

void TypeGuess::narrow_to_time(std::string_view text, Possible& may_be) const {
  static const Column column{};
  const bool is_number = parse_double(text).has_value();
  may_be.date &=
      is_number ? text.size() <= 8 : text.find(':') == std::string_view::npos || text.ends_with("00:00:00");
  if (parse_iso_time(text)) return;
  const LenientResult<Nanos> time = times_.read(text, column);
  const bool is_epoch = time.value && !times_.has_options() && text.size() != 8 && is_number;
  may_be.time = is_epoch ? *time.value >= kEarliestLikelyEpoch && *time.value < kLatestLikelyEpoch
                         : time.value || (time.ambiguity && (!is_number || has_name_of_time_));
  may_be.fine_epoch &= text.size() >= kDigitsOfMilliseconds;
}

bool TypeGuess::has_times_of_day() const {
  return has_values_ && misfits_ == 0 &&
         (may_be_.time_of_day || (may_be_.compact_time_of_day && is_compact_time_)) &&
         !is_name_of_duration(name_);
}

bool TypeGuess::may_count_from_midnight() const {
  constexpr std::string_view kUnits =
      " hhmm hhmmss hour micros microseconds millis milliseconds minute ms msec nanos nanoseconds ns sec "
      "second seconds secs tod ";
  const std::string loose = loose_name(name_);
  return has_values_ &&
         (loose.ends_with("midnight") ||
          kUnits.find(" " + loose.substr(0, loose.find("ofday")) + " ") != std::string_view::npos);
}

// Among several times of day, those not named for a time are more likely durations.
void TypeGuess::join_dates(bool has_clock_format) {
  const auto may_be_date = [](const TypeGuess& guess) {
    return guess.has_values_ && guess.misfits_ == 0 && guess.may_be_.time && guess.may_be_.date &&
           !guess.may_be_.compact_time_of_day;
  };
  const bool has_date = std::ranges::any_of(members_, may_be_date);
  for (TypeGuess& guess : members_) {
    if (!has_date || !guess.has_values_ || guess.misfits_ != 0 || !guess.may_be_.compact_time_of_day ||
        guess.has_name_of_time_)
      continue;
    (has_clock_format ? guess.is_compact_time_ : guess.may_be_compact_time_) = true;
  }
  if (std::ranges::none_of(members_, &TypeGuess::has_times_of_day)) return;
  if (std::ranges::none_of(members_, &TypeGuess::has_dates)) {
    for (TypeGuess& guess : members_) guess.is_wanted_as_date_ = guess.may_be_.date;
  }
  const auto date = std::ranges::find_if(members_, &TypeGuess::has_dates);
  if (date == members_.end()) return;
  const bool is_alone = std::ranges::count_if(members_, &TypeGuess::has_times_of_day) == 1;
  for (TypeGuess& guess : members_) {
    if (guess.has_times_of_day() && !guess.has_date_beside_ && (is_alone || guess.has_name_of_time_))
      guess.joined_date_ = member_names()[std::distance(members_.begin(), date)];
  }
}

void TypeGuess::add_json(const JsonNode& value, const RowLocation& location) {
  using Kind = JsonNode::Kind;
  if (value.kind == Kind::Null || is_left_out()) return;
  if (value.kind != Kind::Object && value.kind != Kind::Array) return add_text(value.text, location);
  shapes_ |= value.kind == Kind::Object ? kObject : kArray;
  if (value.kind == Kind::Array && !element_) element_ = std::make_unique<TypeGuess>("[]", times_);
  for (const JsonNode* inner = value.first(); inner != value.next(); inner = inner->next()) {
    TypeGuess* guess = value.kind == Kind::Array ? element_.get() : member(inner->key);
    if (guess != nullptr) guess->add_json(*inner, location);
  }
}

TypeGuess* TypeGuess::member(std::string_view name) {
  shapes_ |= kObject;
  if (const auto known = members_by_name_.find(name); known != members_by_name_.end()) return known->second;
  if (name.empty() || members_.size() > kMaxColumns) return nullptr;
  return members_by_name_[std::string(name)] = &members_.emplace_back(std::string(name), times_);
}

std::vector<TypeGuess*> TypeGuess::members_for(const std::vector<std::string>& names) {
  shapes_ |= kObject;
  const auto key_of = [](const std::string& name, std::size_t position) {
    return name.empty() ? numbered_name(position) : loose_name(name);
  };
  std::multimap<std::string, TypeGuess*> earlier;
  for (TypeGuess& guess : members_) earlier.emplace(key_of(guess.name_, guess.position_), &guess);
  std::vector<TypeGuess*> found;
  std::set<std::string> loose_names;
  for (const std::string& name : names) {
    const std::string key = *loose_names.insert(key_of(name, found.size())).first;
    const auto known = earlier.lower_bound(key);
    const bool is_new = known == earlier.end() || known->first != key;
    TypeGuess* guess = is_new ? &members_.emplace_back(name, times_) : earlier.extract(known).mapped();
    guess->position_ = found.size();
    found.push_back(guess);
  }
  for (TypeGuess* guess : found) {
    const std::string name = loose_name(guess->name_);
    guess->has_date_beside_ =
        name.ends_with("time") && loose_names.contains(name.substr(0, name.size() - 4) + "date");
  }
  return found;
}

std::vector<Type> TypeGuess::scalar_types() const {
  if (!has_values_ || misfits_ != 0) return {Type::String};
  std::vector<Type> types;
  if (has_times() || ((has_date_beside_ || !joined_date_.empty()) && has_times_of_day()))
    types.emplace_back(Type::Timestamp);
  if (may_be_.time_of_day) types.emplace_back(Type::Interval);
  if (may_be_.boolean) types.emplace_back(Type::Bool);
  if (may_be_.number && may_be_.integer)
    types.push_back(may_be_.long_integer ? Type::Long : Type::decimal(kMaxDecimalDigits, 0));
  if (may_be_.number && (may_be_.long_integer || !may_be_.integer)) types.emplace_back(Type::Double);
  types.emplace_back(Type::String);
  return types;
}

void TypeGuess::rule_out_type(std::string advice) {
  if (advice_.empty()) advice_ = std::move(advice);
  if (shapes_ != kScalar || ++types_ruled_out_ == scalar_types().size()) shapes_ = kAllShapes;
}

bool TypeGuess::is_widened() const {
  const std::vector<Type> types = scalar_types();
  return types.front().is_number() && types[types_ruled_out_].is_number();
}

bool TypeGuess::is_left_out() const { return std::popcount(shapes_) > 1; }

std::vector<std::string> TypeGuess::member_names() const {
  std::map<std::string, std::size_t> uses;
  for (const TypeGuess& guess : members_) ++uses[loose_name(guess.name_)];
  std::vector<std::string> names;
  for (const TypeGuess& guess : members_) {
    const std::string loose = loose_name(guess.name_);
    names.push_back(guess.name_.empty()                    ? numbered_name(guess.position_)
                    : loose.size() > 1 && uses[loose] == 1 ? plain_name(guess.name_)
                                                           : guess.name_);
  }
  return names;
}

std::optional<Type> TypeGuess::type(const std::string& path, std::map<std::string, TypeGuess*>& by_path) {
  if (is_left_out() || (needs_values_ && !has_values_)) return std::nullopt;
  by_path[path] = this;
  if (shapes_ == kArray) {
    const auto element = element_->type(path + "[]", by_path);
    return element ? std::optional(Type::list(*element)) : std::nullopt;
  }
  if (shapes_ != kObject) return scalar_types()[types_ruled_out_];
  std::vector<Field> fields;
  auto guess = members_.begin();
  for (const std::string& name : member_names()) {
    if (const auto type = guess++->type(path_of(path, name), by_path)) fields.push_back({name, *type});
  }
  return fields.empty() ? std::nullopt : std::optional(Type::tuple(std::move(fields)));
}

void TypeGuess::add_notes(const std::string& path, std::vector<std::string>& notes) const {
  if (is_left_out())
    return notes.push_back(
        fmt::format("'{}' is left out, as no one column can hold its values", excerpt(path)));
  const bool has_few_misfits = misfits_ != 0 && misfits_ <= fitting_values_;
  if (shapes_ == kScalar && (has_few_misfits || (!advice_.empty() && !is_widened()))) {
    notes.push_back(fmt::format("'{}' is {}, as {}", excerpt(path), scalar_types()[types_ruled_out_].name(),
                                has_few_misfits ? first_misfit_ : advice_));
  } else if (!joined_date_.empty()) {
    notes.push_back(fmt::format(
        "'{}' is taken for a time of day, on the date in '{}'; if it is a duration, make it an interval",
        excerpt(path), excerpt(joined_date_)));
  } else if (may_be_compact_time_) {
    notes.push_back(fmt::format(
        R"('{}' may be a time of day; to join it with its date, give the option time_format = "%H%M%S")",
        excerpt(path)));
  }
  if (element_) element_->add_notes(path + "[]", notes);
  auto guess = members_.begin();
  for (const std::string& name : member_names()) guess++->add_notes(path_of(path, name), notes);
}

}  // namespace weir::tools
