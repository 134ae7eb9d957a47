#include "connectors/redis/redis_durability.hpp"

#include <fmt/core.h>

#include "base/text.hpp"

namespace weir::net {
namespace {

/// The value of a field in INFO's reply, or empty if it has none.
std::string_view info_field(std::string_view info, std::string_view name) {
  const std::size_t start = info.find(fmt::format("\n{}:", name));
  if (start == std::string_view::npos) return {};
  info.remove_prefix(start + name.size() + 2);
  return info.substr(0, info.find('\r'));
}

[[noreturn]] void refuse_server(std::string_view fault, std::string_view remedy) {
  throw Refused(fmt::format("{}; either {}, or give the store accept_loss = true", fault, remedy));
}

}  // namespace

void require_durability(RedisConnection& connection) {
  constexpr std::string_view kUnknown = "Weir cannot tell whether the server can lose acknowledged writes";
  std::string info;
  try {
    for (const char* section : {"persistence", "memory"}) info += connection.call({"INFO", section}).text;
  } catch (const Refused& refusal) {
    refuse_server(fmt::format("{} ({})", kUnknown, refusal.what()), "allow the command INFO");
  }
  // While Redis reads its append-only file, it says that it has none.
  if (info_field(info, "loading") == "1") throw Unavailable("it is loading its data");
  const std::string_view has_file = info_field(info, "aof_enabled");
  const std::string_view policy = info_field(info, "maxmemory_policy");
  if (has_file.empty() || policy.empty())
    refuse_server(fmt::format("{} (INFO lacks aof_enabled or maxmemory_policy)", kUnknown),
                  "use a server that has them");

  std::vector<std::string> faults;
  std::vector<std::string> remedies;
  if (has_file != "1") {
    faults.emplace_back("it has no append-only file");
    remedies.emplace_back("'appendonly yes'");
  }
  // The volatile policies count too: they evict the keys that keep a retried write from being applied twice.
  if (policy != "noeviction" && info_field(info, "maxmemory") != "0") {
    faults.push_back(fmt::format("its maxmemory-policy {} evicts keys", excerpt(policy)));
    remedies.emplace_back("'maxmemory-policy noeviction'");
  }
  if (!faults.empty())
    refuse_server("the server can lose acknowledged writes, as " + joined(faults, " and "),
                  fmt::format("set {} in Redis", joined(remedies, " and ")));
}

}  // namespace weir::net
