#include "connectors/redis/redis_store.hpp"

#include <algorithm>
#include <atomic>
#include <unordered_map>
#include <utility>

#include <fmt/core.h>

#include "base/health/retry.hpp"
#include "base/random_id.hpp"
#include "base/text.hpp"
#include "connectors/redis/redis_listener.hpp"
#include "connectors/redis/redis_rows.hpp"

namespace weir::net {
namespace {

/// How long a link still waits for Redis, or loads a table, once its project is stopping.
constexpr Nanos kRedisGrace = 3 * kSecond;
/// The most that one call puts back: a key and a value for each of 1,000 rows, or about this many bytes.
constexpr std::size_t kMaxRestoredWords = 2000;
constexpr std::size_t kMaxRestoredBytes = 1U << 20U;
constexpr int kMaxLossesInARow = 3;
constexpr const char* kKeepsLosingRows = "it loses the table's rows as fast as they are put back";

class RedisLink final : public StoreLink {
 public:
  RedisLink(const RedisSettings& settings, const std::string& table, const RowLayout& layout,
            std::span<const std::size_t> key)
      : description_(fmt::format("the table {} in {}", table, settings.name)),
        codec_(layout, key, description_),
        spec_{settings, table, codec_.schema(), fmt::format("{:016x}", random_id())},
        table_(spec_, stop_.get_token(), Duration(kRedisGrace)) {}

  std::string position() const override {
    if (!seen_) return spec_.writer_id;
    return fmt::format("{} {} {} {}", spec_.writer_id, seen_->commit, seen_->stamp, seen_->epoch);
  }

  void resume(const std::string& position, WriterIdentity writer) override {
    std::vector<std::string> words = words_of(position);
    words.resize(4);
    // Weir 0.3 had no epochs. The script gives its tables this one.
    if (words[3].empty()) words[3] = "0";
    if (writer == WriterIdentity::Same && !words[0].empty()) spec_.writer_id = words[0];
    if (!words[1].empty()) seen_ = {std::stoull(words[1]), words[2], words[3]};
  }

  void connect(HealthBoard& health, std::function<void()> on_changes) override {
    health_ = health.add({.project = {},
                          .kind = ConnectorStatus::Kind::Store,
                          .stream = spec_.name,
                          .peer = spec_.settings.name,
                          .is_remote = true});
    try {
      const bool has_found_loss = table_.head().has_found_loss;
      health_->report_running();
      // A replica that has a position learns of the loss from its first poll.
      if (has_found_loss && !seen_) health_->report_gap(0, "the store has lost some of the table's data");
    } catch (const Unavailable& error) {
      throw Error(fmt::format("cannot open {}: {}", description_, error.what()));
    }
    listener_.emplace(spec_, health_, std::move(on_changes));
  }

  void begin_shutdown() override {
    give_up_at_ = std::min(give_up_at_.load(), steady_time() + kRedisGrace);
    stop_.request_stop();
  }

  bool commit(const StoreWrite& write, Replica& replica) override {
    std::optional<bool> is_applied;
    persist("writing to", [&] {
      if (!is_applied) {
        const TableReply reply =
            table_.write(seen_, write, codec_.key_of(write.row), codec_.bytes_of(write.row));
        is_applied = reply.is_applied || has_own_entry(reply, write);
        if (deliver(reply, replica)) return;
      }
      catch_up(replica);
    });
    return *is_applied;
  }

  void poll(Replica& replica) override {
    const auto work = [&] { catch_up(replica); };
    // A project must not run on a replica that is empty only because it could not be loaded.
    if (!seen_) return persist("loading", work);
    try {
      attempt(work);
      health_->report_running();
    } catch (const Unavailable& error) {
      health_->report_retry(error);
    }
  }

 private:
  template <class Work>
  void attempt(const Work& work) {
    // A new connection meets the refusal too, so nothing is written to a server that has become unsafe.
    if (listener_->is_refused()) table_.disconnect();
    try {
      work();
    } catch (const Unavailable&) {
      listener_->set_link_failing(true);
      throw;
    }
    listener_->set_link_failing(false);
  }

  /// Repeats the work until it succeeds. Throws an Error if it fails once the project is stopping.
  template <class Work>
  void persist(std::string_view doing, const Work& work) {
    try {
      Retrier(health_, stop_.get_token())([&] { attempt(work); });
    } catch (const Unavailable& error) {
      throw Error(fmt::format("gave up {} {}: {}", doing, description_, error.what()));
    }
  }

  void check_time_left() const {
    if (steady_time() > give_up_at_) throw Unavailable("the project has stopped during a load of the table");
  }

  /// The feed still shows an applied write after the writer's own key has been evicted.
  bool has_own_entry(const TableReply& reply, const StoreWrite& write) const {
    return !reply.is_applied &&
           std::ranges::count(reply.changes, fmt::format("{}:{}", spec_.writer_id, write.number),
                              &FeedEntry::stamp) != 0;
  }

  void catch_up(Replica& replica) {
    while (!deliver(table_.read(seen_), replica)) {
    }
  }

  /// Returns whether the replica has caught up with the store.
  bool deliver(const TableReply& reply, Replica& replica) {
    if (reply.kind != TableReply::Kind::Follows) {
      bridge_gap(reply, replica);
      return true;
    }
    losses_in_a_row_ = 0;
    seen_->epoch = reply.head.epoch;
    Arena arena;
    for (const FeedEntry& entry : reply.changes) {
      seen_ = {entry.version, entry.stamp, reply.head.epoch};
      replica.apply({codec_.decoded(entry.row, arena), entry.removes, entry.version});
    }
    return seen_->commit >= reply.head.commit;
  }

  void bridge_gap(const TableReply& reply, Replica& replica) {
    const bool is_loss = reply.kind == TableReply::Kind::Lost;
    if (seen_ && !std::exchange(is_in_gap_, true))
      health_->report_gap(0, is_loss
                                 ? "the store has lost data, so this replica puts back the rows that it has"
                                 : "the feed lacks some changes, so the table is loaded again");
    if (is_loss) {
      // Without this, a write that meets a loss each time would be repeated with no pause and no end.
      if (++losses_in_a_row_ % kMaxLossesInARow == 0) throw Refused(kKeepsLosingRows);
      restore(replica.snapshot(), reply.head.epoch);
      seen_->epoch = reply.head.epoch;
    }
    load(replica, reply.head.epoch);
    is_in_gap_ = false;
  }

  void restore(std::span<const StoreChange> rows, const std::string& epoch) {
    while (!rows.empty()) {
      check_time_left();
      RedisCommand page;
      for (std::size_t bytes = 0;
           !rows.empty() && page.size() < kMaxRestoredWords && bytes < kMaxRestoredBytes;
           rows = rows.subspan(1)) {
        const StoreChange& next = rows.front();
        RedisTable::add_row(page, codec_.key_of(next.row), next.version, codec_.bytes_of(next.row));
        bytes += page.back().size();
      }
      if (table_.restore(std::move(page)).head.epoch != epoch) throw Refused(kKeepsLosingRows);
    }
  }

  /// Scans the table in pages, and reads the feed alongside. A scan is sure to return each row that nobody
  /// writes meanwhile, and the feed has the last word on the others. Together they are the table as of one
  /// commit.
  void load(Replica& replica, const std::string& epoch) {
    Arena arena;
    std::vector<StoreChange> rows;
    std::unordered_map<std::string, StoreChange> written;
    std::optional<FeedPosition> position;
    std::string cursor(RedisTable::kScanStart);
    for (bool is_scanning = true, is_behind = true; is_scanning || is_behind;) {
      check_time_left();
      const TableReply reply = is_scanning ? table_.scan(position, cursor) : table_.read(position);
      if (reply.head.epoch != epoch) throw Unavailable("it has lost data during a load of the table");
      if (reply.kind != TableReply::Kind::Follows)
        throw Unavailable(
            "its feed has lost changes during a load of the table; feed_length may be too small");
      if (!position) position = reply.head;
      for (const FeedEntry& entry : reply.changes) {
        const std::byte* row = codec_.decoded(entry.row, arena);
        written.insert_or_assign(codec_.key_of(row), StoreChange{row, entry.removes, entry.version});
        position = {entry.version, entry.stamp, epoch};
      }
      for (const auto& [version, bytes] : reply.rows)
        rows.push_back({.row = codec_.decoded(bytes, arena), .version = version});
      cursor = reply.cursor;
      is_scanning = is_scanning && cursor != RedisTable::kScanStart;
      is_behind = position->commit < reply.head.commit;
    }
    if (!written.empty())
      std::erase_if(rows, [&](const StoreChange& row) { return written.contains(codec_.key_of(row.row)); });
    for (const auto& [key, change] : written) {
      if (!change.removes) rows.push_back(change);
    }
    // A scan may return a row twice, which a reload takes for no change.
    std::ranges::sort(rows, {}, &StoreChange::version);
    replica.reload(rows);
    seen_ = position;
  }

  std::string description_;
  RedisRowCodec codec_;
  RedisTableSpec spec_;
  std::stop_source stop_;
  std::atomic<Nanos> give_up_at_ = kEndOfTime;
  RedisTable table_;
  std::shared_ptr<Health> health_;

  /// The last commit that the replica has. It is empty until the first load.
  std::optional<FeedPosition> seen_;
  /// Whether a gap has been counted, and the load that ends it has yet to succeed.
  bool is_in_gap_ = false;
  int losses_in_a_row_ = 0;
  std::optional<RedisListener> listener_;
};

class RedisStore final : public StoreDriver {
 public:
  explicit RedisStore(RedisSettings settings) : settings_(std::move(settings)) {}

  std::unique_ptr<StoreLink> open(const std::string& table, const RowLayout& layout,
                                  std::span<const std::size_t> key_columns) override {
    return std::make_unique<RedisLink>(settings_, table, layout, key_columns);
  }

 private:
  RedisSettings settings_;
};

}  // namespace

std::shared_ptr<StoreDriver> redis_store(const Settings& settings) {
  return std::make_shared<RedisStore>(RedisSettings::from(settings));
}

}  // namespace weir::net
