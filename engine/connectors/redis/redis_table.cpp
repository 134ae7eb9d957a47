#include "connectors/redis/redis_table.hpp"

#include <charconv>

#include <fmt/core.h>

#include "base/text.hpp"
#include "connectors/redis/redis_durability.hpp"
#include "connectors/redis/redis_script.hpp"

namespace weir::net {
namespace {

constexpr std::string_view kTableFormat = "1";

/// Reads the number at the start of a count, of a feed entry's id, or of a stored row.
Version version_in(std::string_view text) {
  Version version = kNoVersion;
  if (std::from_chars(text.begin(), text.end(), version).ec != std::errc())
    throw Refused("it has a damaged commit number");
  return version;
}

RedisReply& part_of(RedisReply& reply, std::size_t index) {
  if (index >= reply.parts.size()) throw Refused("it has a damaged feed, or does not answer as Redis does");
  return reply.parts[index];
}

std::vector<FeedEntry> entries_in(RedisReply& reply) {
  std::vector<FeedEntry> entries;
  for (RedisReply& entry : reply.parts) {
    RedisReply& fields = part_of(entry, 1);
    entries.push_back({version_in(part_of(entry, 0).text), std::move(part_of(fields, 3).text),
                       part_of(fields, 5).text == "1", std::move(part_of(fields, 7).text)});
  }
  return entries;
}

TableReply table_reply(RedisReply& reply) {
  using enum TableReply::Kind;
  const auto text = [&](std::size_t index) -> const std::string& { return part_of(reply, index).text; };
  const TableReply::Kind broken = text(0) == "lost" ? Lost : Gap;
  TableReply parsed{.kind = text(0) == "follows" ? Follows : broken,
                    .head = {version_in(text(1)), text(2), text(3)},
                    .has_found_loss = text(4) == "1",
                    .is_applied = text(5) == "1",
                    .changes = entries_in(part_of(reply, 6))};
  RedisReply& scan = part_of(reply, 7);
  if (scan.parts.empty()) return parsed;
  parsed.cursor = scan.parts.front().text;
  const std::vector<RedisReply>& keys_and_values = part_of(scan, 1).parts;
  for (std::size_t i = 1; i < keys_and_values.size(); i += 2) {
    const std::string& value = keys_and_values[i].text;
    parsed.rows.emplace_back(version_in(value), value.substr(value.find(' ') + 1));
  }
  return parsed;
}

}  // namespace

RedisTable::RedisTable(const RedisTableSpec& spec, std::stop_token stop, Duration grace)
    : spec_(spec),
      key_prefix_(fmt::format("{}:{{{}}}:", spec.settings.prefix, spec.name)),
      stop_(std::move(stop)),
      grace_(grace) {}

void RedisTable::connect() {
  connection_.emplace(spec_.settings, stop_, grace_);
  script_hash_ = connection_->call({"SCRIPT", "LOAD", std::string(kRedisScript)}).text;
  if (!spec_.settings.accepts_loss) require_durability(*connection_);
  // A user who may not wait for changes is refused here, and not only by the listener.
  connection_->call({"XREAD", "STREAMS", key_prefix_ + "feed", "$"});
}

RedisReply RedisTable::with_connection(const std::function<RedisReply()>& use) {
  try {
    try {
      if (connection_) return use();
    } catch (const Unavailable& error) {
      // An old connection may have been closed, or its script flushed, with nothing wrong with the server.
      if (dynamic_cast<const RedisDisconnected*>(&error) == nullptr &&
          !std::string_view(error.what()).starts_with("NOSCRIPT"))
        throw;
    }
    connect();
    return use();
  } catch (...) {
    disconnect();
    throw;
  }
}

void RedisTable::check_server() {
  if (spec_.settings.accepts_loss) return;
  with_connection([this] {
    require_durability(*connection_);
    return RedisReply{};
  });
}

TableReply RedisTable::run(std::string operation, const std::optional<FeedPosition>& seen,
                           RedisCommand arguments) {
  RedisCommand command{"EVALSHA",
                       "",
                       "4",
                       key_prefix_ + "head",
                       key_prefix_ + "rows",
                       key_prefix_ + "feed",
                       key_prefix_ + "writer:" + spec_.writer_id,
                       std::string(kTableFormat),
                       spec_.schema,
                       std::move(operation),
                       seen ? std::to_string(seen->commit) : "",
                       seen ? seen->stamp : "",
                       seen ? seen->epoch : ""};
  std::ranges::move(arguments, std::back_inserter(command));
  RedisReply reply = with_connection([&] {
    command[1] = script_hash_;
    return connection_->call(command);
  });
  const std::string& kind = part_of(reply, 0).text;
  if (kind == "format")
    throw Refused(fmt::format("it has format {}, and this version of Weir reads only format {}",
                              excerpt(part_of(reply, 1).text), kTableFormat));
  if (kind == "schema")
    throw Refused(fmt::format("it has another schema:\n    there: {}\n    here:  {}", part_of(reply, 1).text,
                              spec_.schema));
  return table_reply(reply);
}

TableReply RedisTable::head() { return run("head", std::nullopt, {}); }

TableReply RedisTable::read(const std::optional<FeedPosition>& seen) { return run("read", seen, {}); }

TableReply RedisTable::scan(const std::optional<FeedPosition>& seen, const std::string& cursor) {
  return run("scan", seen, {cursor});
}

TableReply RedisTable::write(const std::optional<FeedPosition>& seen, const StoreWrite& write,
                             std::string key, std::string row) {
  return run("write", seen,
             {spec_.writer_id, std::to_string(write.number), std::move(key), std::to_string(write.expected),
              std::move(row), write.removes ? "1" : "0", std::to_string(spec_.settings.feed_length)});
}

TableReply RedisTable::restore(RedisCommand rows) { return run("restore", std::nullopt, std::move(rows)); }

void RedisTable::add_row(RedisCommand& rows, std::string key, Version version, std::string_view row) {
  rows.push_back(std::move(key));
  rows.push_back(fmt::format("{} {}", version, row));
}

std::vector<FeedEntry> RedisTable::wait_for_changes(Version after) {
  RedisReply streams = with_connection([&] {
    return connection_->call(
        {"XREAD", "COUNT", "1000", "BLOCK", "500", "STREAMS", key_prefix_ + "feed", std::to_string(after)});
  });
  return streams.parts.empty() ? std::vector<FeedEntry>() : entries_in(part_of(streams.parts.front(), 1));
}

}  // namespace weir::net
