#include "runtime/config/settings.hpp"

#include <algorithm>
#include <charconv>
#include <map>
#include <ranges>

#include <fmt/core.h>

#include "base/diagnostics.hpp"
#include "base/text.hpp"
#include "formats/value/value_text.hpp"

namespace weir {

Value Setting::as(const Type& type) const {
  if (auto value = parse_value(trimmed(text), type)) return std::move(*value);
  fail_at(where, fmt::format("'{}' must be of type {}, but is '{}'", key, type.name(), excerpt(text)),
          type == Type::Interval ? "write an interval as 50ms, 10s or 5 minutes" : "");
}

std::int64_t Setting::as_amount(const Type& type) const {
  const std::int64_t amount = std::get<std::int64_t>(as(type));
  if (amount < 0) fail_at(where, fmt::format("{} cannot be negative", key));
  return amount;
}

std::size_t Setting::as_size() const {
  static const std::map<std::string, std::size_t> units{{"", 1},
                                                        {"b", 1},
                                                        {"kb", 1'000},
                                                        {"mb", 1'000'000},
                                                        {"gb", 1'000'000'000},
                                                        {"tb", 1'000'000'000'000},
                                                        {"kib", 1ULL << 10U},
                                                        {"mib", 1ULL << 20U},
                                                        {"gib", 1ULL << 30U},
                                                        {"tib", 1ULL << 40U}};
  double number = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  const auto unit = units.find(lower_case(trimmed({end, text.data() + text.size()})));
  const double bytes =
      error == std::errc() && unit != units.end() ? number * static_cast<double>(unit->second) : 0;
  if (bytes >= 1 && bytes < 0x1p63) return static_cast<std::size_t>(bytes);
  fail_at(where, fmt::format("'{}' must be a size above 0, but is '{}'", key, excerpt(text)),
          "write a size as 512MiB or 2GB");
}

std::vector<std::string> Setting::as_list() const {
  std::vector<std::string> items;
  for (const auto item : text | std::views::split(','))
    items.emplace_back(trimmed({item.begin(), item.end()}));
  std::erase(items, "");
  return items;
}

const std::string& Setting::one_of(const std::vector<std::string>& choices) const {
  if (std::ranges::find(choices, text) != choices.end()) return text;
  fail_at(where, fmt::format("'{}' cannot be '{}'", key, excerpt(text)), suggestion(text, choices));
}

void Settings::set(Setting setting) {
  std::erase_if(settings_, [&](const Setting& earlier) { return earlier.key == setting.key; });
  settings_.push_back(std::move(setting));
}

const Setting* Settings::find(std::string_view key) const {
  const auto found = std::ranges::find(settings_, key, &Setting::key);
  return found == settings_.end() ? nullptr : &*found;
}

void Settings::allow_only(const std::vector<std::string>& known) const {
  std::vector<std::string> names = known;
  std::erase_if(names, [](const std::string& name) { return name.ends_with('.'); });
  for (const Setting& setting : settings_) {
    const std::string& key = setting.key;
    if (std::ranges::count(known, key) != 0 ||
        std::ranges::count(known, key.substr(0, key.find('.') + 1)) != 0)
      continue;
    fail_at(setting.where, fmt::format("unknown key '{}'", excerpt(key)), suggestion(key, names));
  }
}

}  // namespace weir
