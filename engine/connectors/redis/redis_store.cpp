#include "connectors/redis/redis_store.hpp"

#include <algorithm>
#include <atomic>
#include <cmath>
#include <utility>

#include <fmt/core.h>

#include "base/diagnostics.hpp"
#include "base/random_id.hpp"
#include "base/text.hpp"
#include "connectors/redis/redis_listener.hpp"
#include "connectors/redis/redis_script.hpp"
#include "formats/binary/binary_codec.hpp"

namespace weir::net {
namespace {

using Clock = std::chrono::steady_clock;

constexpr std::string_view kFormat = "1";
constexpr std::chrono::milliseconds kRetryDelay{100};
constexpr std::chrono::seconds kShutdownRetryTimeout{3};

struct StoreSettings {
  RedisServer server;
  std::string prefix = "weir";
  std::int64_t feed_length = 100'000;
};

/// All that two users of a table must agree on.
std::string schema_text(const RowLayout& layout, std::span<const std::size_t> key) {
  std::vector<std::string> columns;
  for (const Column& column : layout.columns())
    columns.push_back(
        fmt::format("{} {}{}", column.name, column.type.name(), column.not_null ? " NOT NULL" : ""));
  std::vector<std::string> names;
  for (const std::size_t column : key) names.push_back(layout[column].name);
  return fmt::format("({}, PRIMARY KEY ({}))", joined(columns), joined(names));
}

Version version_in(const std::string& text) { return std::stoull(text); }

class RedisLink final : public StoreLink {
 public:
  RedisLink(StoreSettings settings, const std::string& table, const RowLayout& layout,
            std::span<const std::size_t> key)
      : settings_(std::move(settings)),
        description_(fmt::format("the table {} in {}", table, settings_.server.name)),
        key_prefix_(fmt::format("{}:{{{}}}:", settings_.prefix, table)),
        layout_(layout),
        schema_(schema_text(layout, key)) {
    for (const std::size_t column : key) key_columns_.push_back(layout[column]);
  }

  std::string position() const override {
    return seen_ ? fmt::format("{} {} {}", id_, *seen_, seen_stamp_) : id_;
  }

  void resume(const std::string& position, WriterIdentity writer) override {
    const std::vector<std::string> words = words_of(position);
    if (writer == WriterIdentity::Same) id_ = words.at(0);
    if (words.size() > 1) seen_ = version_in(words[1]);
    if (words.size() > 2) seen_stamp_ = words[2];
  }

  void connect(Log& log, std::function<void()> on_change) override {
    log_ = &log;
    try {
      run_script(nullptr);
    } catch (const RedisError& error) {
      throw Error(fmt::format("cannot open {}: {}", description_, error.what()));
    }
    listener_.emplace(settings_.server, key_prefix_ + "feed", id_, std::move(on_change));
  }

  void begin_shutdown() override { is_shutting_down_ = true; }

  bool commit(const StoreWrite& write, Replica& replica) override {
    std::optional<Clock::time_point> deadline;
    bool is_applied = false;
    for (const StoreWrite* unsettled = &write;;) {
      try {
        const RedisReply reply = run_script(unsettled);
        is_applied = is_applied || reply.parts.at(1).text == "applied";
        unsettled = nullptr;
        if (apply_reply(reply, replica)) return is_applied;
      } catch (const RedisError& error) {
        record_failure(error);
        if (is_shutting_down_ && !deadline) deadline = Clock::now() + kShutdownRetryTimeout;
        if (deadline && Clock::now() > *deadline)
          throw Error(fmt::format("gave up writing to {}: {}", description_, error.what()));
        std::this_thread::sleep_for(kRetryDelay);
      }
    }
  }

  void poll(Replica& replica) override {
    try {
      for (bool is_up_to_date = false; !is_up_to_date;)
        is_up_to_date = apply_reply(run_script(nullptr), replica);
    } catch (const RedisError& error) {
      record_failure(error);
      listener_->notify_again();
    }
  }

 private:
  // Zeros of both signs are one key, and so are all NaNs.
  std::string key_of(const std::byte* row) const {
    std::vector<std::byte> copy(row, row + layout_.size());
    for (const Column& part : layout_.parts()) {
      if (part.type != Type::Double) continue;
      const auto number = part.place.load<double>(row);
      part.place.store(copy.data(),
                       std::isnan(number) ? std::numeric_limits<double>::quiet_NaN() : number + 0.0);
    }
    std::string key;
    BinaryWriter(key).row(key_columns_, copy.data());
    return key;
  }

  /// Fetches the changes since `seen_`, and attempts `write` unless it is null.
  RedisReply run_script(const StoreWrite* write) {
    std::vector<std::string> words{"4",
                                   key_prefix_ + "head",
                                   key_prefix_ + "rows",
                                   key_prefix_ + "feed",
                                   key_prefix_ + "writer:" + id_,
                                   std::string(kFormat),
                                   schema_,
                                   seen_ ? std::to_string(*seen_) : "",
                                   seen_stamp_,
                                   std::to_string(settings_.feed_length),
                                   id_};
    if (write != nullptr) {
      std::string row;
      BinaryWriter(row).row(layout_.columns(), write->row);
      words.insert(words.end(), {std::to_string(write->number), key_of(write->row),
                                 std::to_string(write->expected), row, write->removes ? "1" : "0"});
    }
    if (!connection_) connection_.emplace(settings_.server);
    RedisReply reply = connection_->run_script(kRedisScript, {words.begin(), words.end()});
    const std::string& kind = reply.parts.at(0).text;
    if (kind == "format")
      throw Error(fmt::format("{} has format {}, and this version of Weir reads only format {}", description_,
                              excerpt(reply.parts.at(1).text), kFormat));
    if (kind == "schema")
      throw Error(fmt::format("{} has another schema:\n    there: {}\n    here:  {}", description_,
                              reply.parts.at(1).text, schema_));
    if (std::exchange(is_failing_, false)) log_->info(description_ + " is in reach again");
    return reply;
  }

  void record_failure(const RedisError& error) {
    connection_.reset();
    if (!std::exchange(is_failing_, true))
      log_->warning(fmt::format("{} is out of reach, and writes to it wait: {}", description_, error.what()));
  }

  const std::byte* decoded(std::string_view bytes, Arena& arena) const {
    std::byte* row = arena.allocate(layout_.size());
    try {
      BinaryReader(bytes, BinaryReader::Writer::Foreign).row(layout_.columns(), row, arena);
    } catch (const Error& error) {
      throw Error(fmt::format("{} has a damaged row: {}", description_, error.what()));
    }
    return row;
  }

  /// Returns whether the replica has caught up with the store.
  bool apply_reply(const RedisReply& reply, Replica& replica) {
    const Version commits = version_in(reply.parts.at(2).text);
    const std::vector<RedisReply>& items = reply.parts.at(4).parts;
    Arena rows;
    if (reply.parts.front().text == "changes") {
      for (const RedisReply& entry : items) {
        const std::vector<RedisReply>& fields = entry.parts.at(1).parts;
        seen_ = version_in(entry.parts.at(0).text);
        seen_stamp_ = fields.at(3).text;
        replica.apply({decoded(fields.at(7).text, rows), fields.at(5).text == "1", *seen_});
      }
      return seen_ >= commits;
    }
    if (seen_)
      log_->warning(fmt::format("there is a gap in the changes of {}, so it is loaded again", description_));
    std::vector<StoreChange> all;
    for (std::size_t i = 1; i < items.size(); i += 2) {
      const std::string_view value = items[i].text;
      all.push_back(
          {.row = decoded(value.substr(value.find(' ') + 1), rows), .version = version_in(items[i].text)});
    }
    std::ranges::sort(all, {}, &StoreChange::version);
    replica.reload(all);
    seen_ = commits;
    seen_stamp_ = reply.parts.at(3).text;
    return true;
  }

  StoreSettings settings_;
  std::string description_;
  std::string key_prefix_;
  const RowLayout& layout_;
  std::string schema_;
  std::vector<Column> key_columns_;
  std::string id_ = fmt::format("{:016x}", random_id());
  Log* log_ = nullptr;

  /// The last commit that the replica has. Its stamp distinguishes it from another commit of the same number,
  /// in a store that has lost some of its history.
  std::optional<Version> seen_;
  std::string seen_stamp_;
  bool is_failing_ = false;
  std::atomic<bool> is_shutting_down_ = false;
  std::optional<RedisConnection> connection_;
  std::optional<RedisListener> listener_;
};

class RedisStore final : public StoreDriver {
 public:
  explicit RedisStore(StoreSettings settings) : settings_(std::move(settings)) {}

  std::unique_ptr<StoreLink> open(const std::string& table, const RowLayout& layout,
                                  std::span<const std::size_t> key_columns) override {
    return std::make_unique<RedisLink>(settings_, table, layout, key_columns);
  }

 private:
  StoreSettings settings_;
};

}  // namespace

std::shared_ptr<StoreDriver> redis_store(const Settings& settings) {
  settings.allow_only({"redis", "password", "prefix", "feed_length"});
  StoreSettings store{RedisServer::from(settings)};
  if (const Setting* prefix = settings.find("prefix")) store.prefix = prefix->text;
  if (const Setting* length = settings.find("feed_length")) {
    store.feed_length = length->as_amount(Type::Long);
    if (store.feed_length == 0) fail_at(length->where, "feed_length cannot be 0");
  }
  return std::make_shared<RedisStore>(std::move(store));
}

}  // namespace weir::net
