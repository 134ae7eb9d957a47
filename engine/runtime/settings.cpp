#include "runtime/settings.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "base/diagnostics.hpp"
#include "base/text.hpp"
#include "formats/value_text.hpp"

namespace weir {

Value Setting::as(const Type& type) const {
  if (auto value = parse_value(trimmed(text), type)) return std::move(*value);
  fail_at(where, fmt::format("'{}' must be of type {}, but is '{}'", key, type.name(), excerpt(text)),
          type == Type::Interval ? "write an interval as 50ms, 10s or 5 minutes" : "");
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

void Settings::allow_only(const std::vector<std::string>& known,
                          const std::vector<std::string>& planned) const {
  for (const auto& [key, text, where] : settings_) {
    if (std::ranges::find(known, key) != known.end()) continue;
    const std::string outer_key = key.substr(0, key.find('.'));
    if (std::ranges::find(planned, outer_key) != planned.end()) {
      fail_unsupported(where, fmt::format("the key '{}'", outer_key));
    }
    fail_at(where, fmt::format("unknown key '{}'", excerpt(key)), suggestion(key, known));
  }
}

}  // namespace weir
