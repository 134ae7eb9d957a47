#include "cluster/settings.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "base/text.hpp"
#include "formats/value/value_text.hpp"

namespace weir::cluster {

bool is_plain_name(std::string_view name) {
  constexpr std::size_t kMaxLength = 100;
  return !name.empty() && name.size() <= kMaxLength &&
         lower_case(name).find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789_-") == std::string::npos;
}

ClusterSettings ClusterSettings::from(const Config& config) {
  const auto& [table, keys] = *config.cluster;
  keys.allow_only(
      nats::Servers::with_connection_keys({"servers", "name", "daemon", "replicas", "lease", "timeout",
                                           "checkpoint_interval", "checkpoint_size", "keep_journal"}));
  const Setting* servers = keys.find("servers");
  if (servers == nullptr)
    fail_at(table.where, "the key 'servers' is missing", R"(write servers = ["nats://HOST:4222", ...])");
  ClusterSettings settings{nats::Servers::from(*servers, keys, config.folder())};
  const auto read_length = [&](std::string_view key, Nanos& length, Nanos min_length) {
    const Setting* setting = keys.find(key);
    if (setting == nullptr) return;
    length = setting->as_amount(Type::Interval);
    if (length < min_length)
      fail_at(setting->where, fmt::format("{} must be at least {}", key, interval_in_words(min_length)));
  };
  read_length("lease", settings.lease, 100 * kMillisecond);
  read_length("timeout", settings.timeout, kSecond);
  read_length("checkpoint_interval", settings.checkpoint_interval, 100 * kMillisecond);
  settings.checkpoint_interval = std::min(settings.checkpoint_interval, 365 * kDay);
  read_length("keep_journal", settings.keep, 5 * kIntervalsIfIdle * settings.checkpoint_interval);
  if (const Setting* size = keys.find("checkpoint_size")) settings.checkpoint_size = size->as_size();
  if (const Setting* replicas = keys.find("replicas"))
    settings.replicas = std::stoi(replicas->one_of({"1", "3", "5"}));
  if (const Setting* daemon = keys.find("daemon")) settings.daemon = printable(daemon->text);
  if (const Setting* name = keys.find("name")) {
    if (!is_plain_name(name->text))
      fail_at(name->where, "a cluster's name has only letters, digits, _ and -");
    settings.name = name->text;
  }
  return settings;
}

}  // namespace weir::cluster
