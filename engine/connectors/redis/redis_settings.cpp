#include "connectors/redis/redis_settings.hpp"

#include <algorithm>
#include <filesystem>

#include <boost/url/parse.hpp>
#include <fmt/core.h>

#include "base/diagnostics.hpp"
#include "base/text.hpp"
#include "connectors/common/cleartext.hpp"

namespace weir::net {
namespace {

/// Adds the keys in the URL's query, which is how a program that has only a URL gives them.
Settings with_query_keys(Settings settings) {
  const std::vector<std::string> keys{"accept_loss", "prefix",  "feed_length",  "tls_ca",
                                      "tls_cert",    "tls_key", "tls_elsewhere"};
  std::vector<std::string> known = keys;
  known.insert(known.end(), {"redis", "password"});
  settings.allow_only(known);

  const Setting url = *settings.find("redis");
  const boost::urls::url_view parts = boost::urls::parse_uri(url.text).value();
  for (const auto& parameter : parts.params()) {
    // An unknown key is not quoted, as it may be a piece of a password.
    if (std::ranges::count(keys, parameter.key) == 0)
      fail_at(url.where, "the query of this Redis URL has an unknown key", "it may have " + joined(keys));
    if (settings.find(parameter.key) != nullptr)
      fail_at(url.where, fmt::format("'{}' is given twice", parameter.key));
    settings.set({parameter.key, parameter.value, url.where});
  }
  return settings;
}

/// A relative path starts from the folder of the config that has the key.
std::string path_in(const Setting* setting) {
  if (setting == nullptr) return "";
  const std::filesystem::path config = setting->where.file ? setting->where.file->name() : "";
  return config.parent_path() / setting->text;
}

Tls redis_tls(bool is_wanted, const Settings& settings) {
  for (const char* key : {"tls_ca", "tls_cert", "tls_key"}) {
    if (const Setting* file = settings.find(key); file != nullptr && !is_wanted)
      fail_at(file->where, fmt::format("{} is for rediss://, and this URL has no TLS", key));
  }
  if (!is_wanted) return nullptr;
  const Location& where = settings.find("redis")->where;
  const Setting* certificate = settings.find("tls_cert");
  const Setting* key = settings.find("tls_key");
  if ((certificate == nullptr) != (key == nullptr)) fail_at(where, "'tls_cert' and 'tls_key' go together");
  try {
    Tls tls = client_tls(path_in(settings.find("tls_ca")));
    if (certificate != nullptr) use_certificate(tls, path_in(certificate), path_in(key));
    return tls;
  } catch (const Error& error) {
    fail_at(where, error.what());
  }
}

}  // namespace

RedisSettings RedisSettings::from(const Settings& given) {
  const Setting& setting = *given.find("redis");
  const Url url = Url::parse(setting.text, setting.where);
  const Settings settings = with_query_keys(given);
  RedisSettings redis;
  if (url.scheme == "unix" && url.address.host.empty() && !url.path.empty()) {
    redis.socket_path = url.path;
    redis.name = "unix://" + url.path;
  } else {
    redis.database = url.path.empty() ? "" : url.path.substr(1);
    if ((url.scheme != "redis" && url.scheme != "rediss") || url.address.host.empty() ||
        !std::ranges::all_of(redis.database, is_digit))
      fail_at(setting.where,
              "a Redis URL is redis://[USER:PASSWORD@]HOST[:PORT][/DATABASE], the same with rediss://, "
              "or unix:///PATH");
    redis.address = Address::parse(url.address.text(), setting.where, "6379");
    redis.name = fmt::format("{}://{}", url.scheme, redis.address.text());
  }
  redis.tls = redis_tls(url.scheme == "rediss", settings);

  const Setting* password = settings.find("password");
  redis.user = url.user;
  redis.password = password != nullptr ? password->text : url.password;
  if (!has_tls_elsewhere(settings) && url.scheme == "redis" && !redis.password.empty() &&
      !redis.address.is_loopback())
    fail_in_the_clear(setting.where, "the password", redis.address.host, "write rediss://",
                      "add tls_elsewhere = true");

  if (const Setting* prefix = settings.find("prefix")) redis.prefix = prefix->text;
  if (const Setting* accept = settings.find("accept_loss")) redis.accepts_loss = accept->as_flag();
  if (const Setting* length = settings.find("feed_length")) {
    redis.feed_length = length->as_amount(Type::Long);
    if (redis.feed_length == 0) fail_at(length->where, "feed_length cannot be 0");
  }
  return redis;
}

}  // namespace weir::net
