#include "journal/store_log.hpp"

#include <utility>

#include <fmt/core.h>

#include "formats/row_converter.hpp"

namespace weir::journal {
namespace {

std::string bytes_of(const RowLayout& layout, const std::byte* row) {
  std::string bytes;
  BinaryWriter(bytes).row(layout.columns(), row);
  return bytes;
}

/// Collects a store's reply into a StoreEvent. The real replica is updated only from that event, so it sees
/// the same changes live and on replay.
class RecordingReplica final : public Replica {
 public:
  RecordingReplica(const Replica& real, const RowLayout& layout, StoreEvent& event)
      : real_(real), layout_(layout), event_(event) {}

  void apply(const StoreChange& change) override {
    event_.steps.push_back({.is_reload = false, .changes = encoded({&change, 1})});
  }
  void reload(std::span<const StoreChange> rows) override {
    event_.steps.push_back({.is_reload = true, .changes = encoded(rows)});
  }
  std::vector<StoreChange> snapshot() const override { return real_.snapshot(); }

 private:
  std::vector<StoreEvent::Change> encoded(std::span<const StoreChange> changes) const {
    std::vector<StoreEvent::Change> all;
    for (const auto& [row, removes, version] : changes)
      all.push_back({bytes_of(layout_, row), removes, version});
    return all;
  }

  const Replica& real_;
  const RowLayout& layout_;
  StoreEvent& event_;
};

/// Decodes a table's recorded rows, and converts them to its current columns.
class RecordedRows {
 public:
  RecordedRows(const Schema& recorded, const Schema& wanted) : layout_(recorded) {
    if (RowConverter::is_needed(recorded, wanted)) converter_.emplace(recorded, wanted);
  }

  std::vector<StoreChange> of(const StoreEvent::Step& step) {
    std::vector<StoreChange> changes;
    for (const auto& [bytes, removes, version] : step.changes) {
      std::byte* row = arena_.allocate(layout_.size());
      BinaryReader(bytes).row(layout_.columns(), row, arena_);
      changes.push_back({converter_ ? converter_->convert(row, arena_) : row, removes, version});
    }
    return changes;
  }

 private:
  RowLayout layout_;
  std::optional<RowConverter> converter_;
  Arena arena_;
};

class LoggedLink final : public StoreLink {
 public:
  LoggedLink(std::unique_ptr<StoreLink> real, std::string table, const RowLayout& layout,
             std::shared_ptr<StoreLog> store_log)
      : real_(std::move(real)), table_(std::move(table)), layout_(layout), store_log_(std::move(store_log)) {}

  std::string position() const override { return is_resumed_ ? real().position() : recorded_position(); }
  void resume(const std::string& position, WriterIdentity writer) override {
    is_resumed_ = true;
    real().resume(position, writer);
  }
  void connect(HealthBoard& health, std::function<void()> on_changes) override {
    if (!is_resumed_) resume(recorded_position(), WriterIdentity::New);
    if (!std::exchange(is_connected_, true)) real().connect(health, std::move(on_changes));
  }
  void begin_shutdown() override {
    if (real_) real_->begin_shutdown();
  }

  bool commit(const StoreWrite& write, Replica& replica) override {
    if (!store_log_->next_recorded) return write_to_store(write, replica);
    const std::optional<StoreEvent> event = store_log_->next_recorded(table_);
    if (!store_log_->is_same_code) return simulate_write(write, event, replica);
    if (event) return apply_reply(*event, replica, OwnWrite::Keep);
    if (store_log_->writer == nullptr) throw IncompleteInput();
    store_log_->next_recorded = nullptr;
    return write_to_store(write, replica);
  }

  void poll(Replica& replica) override {
    if (store_log_->next_recorded) {
      apply_reply(*store_log_->next_recorded(table_), replica,
                  store_log_->is_same_code ? OwnWrite::Keep : OwnWrite::Omit);
      return;
    }
    StoreEvent event{table_, layout_.schema()};
    RecordingReplica recording(replica, layout_, event);
    real().poll(recording);
    if (!event.steps.empty()) record(event, replica);
  }

 private:
  enum class OwnWrite { Keep, Omit };

  StoreLink& real() const {
    if (!real_) throw Error(fmt::format("the config no longer has the store of the table {}", table_));
    return *real_;
  }

  const std::string& recorded_position() const { return store_log_->writer->mark(store_mark(table_)).text; }
  void record_position() {
    if (std::string now = position(); now != recorded_position())
      store_log_->writer->change_mark(store_mark(table_)).text = std::move(now);
  }

  bool write_to_store(const StoreWrite& write, Replica& replica) {
    // Recovery has reached the write that was in flight at the crash. It is sent again as the same writer, so
    // that the store can tell whether it was already applied.
    if (!is_connected_) resume(recorded_position(), WriterIdentity::Same);
    connect(*store_log_->health, store_log_->on_changes);
    record_position();
    // Commit first: a store must never hold a write whose input step the journal could lose.
    store_log_->writer->require_sync();
    store_log_->writer->commit();
    StoreEvent event{table_, layout_.schema(),
                     StoreEvent::Change{bytes_of(layout_, write.row), write.removes, write.expected}};
    RecordingReplica recording(replica, layout_, event);
    event.is_applied = real().commit(write, recording);
    return record(event, replica);
  }

  bool record(const StoreEvent& event, Replica& replica) {
    store_log_->writer->events().add(event);
    record_position();
    return apply_reply(event, replica, OwnWrite::Keep);
  }

  static bool is_own(const StoreEvent::Step& step, const StoreEvent& event) {
    return event.is_applied && !step.is_reload && step.changes.front().row == event.write->row &&
           step.changes.front().removes == event.write->removes;
  }

  /// Applies a store's reply to the replica. With `Keep`, returns whether the write was applied. With `Omit`,
  /// leaves out the recorded code's own write, applies any `replacement` in its place, and returns whether
  /// there was such a write.
  bool apply_reply(const StoreEvent& event, Replica& replica, OwnWrite own,
                   const StoreWrite* replacement = nullptr) {
    const bool keeps_own = own == OwnWrite::Keep;
    RecordedRows rows(event.schema, layout_.schema());
    bool has_met_own = keeps_own;
    for (const StoreEvent::Step& step : event.steps) {
      const std::vector<StoreChange> changes = rows.of(step);
      for (const StoreChange& change : changes) latest_ = std::max(latest_, change.version);
      if (!has_met_own && is_own(step, event)) {
        has_met_own = true;
        if (replacement != nullptr) replica.apply({replacement->row, replacement->removes, latest_});
      } else {
        step.is_reload ? replica.reload(changes) : replica.apply(changes.front());
      }
    }
    return keeps_own ? event.is_applied : has_met_own;
  }

  bool simulate_write(const StoreWrite& write, const std::optional<StoreEvent>& event, Replica& replica) {
    if (event && apply_reply(*event, replica, OwnWrite::Omit, &write)) return true;
    if (event && !event->is_applied) return false;
    replica.apply({write.row, write.removes, ++latest_});
    return true;
  }

  std::unique_ptr<StoreLink> real_;
  std::string table_;
  const RowLayout& layout_;
  std::shared_ptr<StoreLog> store_log_;
  bool is_resumed_ = false;
  bool is_connected_ = false;
  Version latest_ = kNoVersion;
};

class LoggedDriver final : public StoreDriver {
 public:
  LoggedDriver(std::shared_ptr<StoreDriver> real, std::shared_ptr<StoreLog> store_log)
      : real_(std::move(real)), store_log_(std::move(store_log)) {}

  std::unique_ptr<StoreLink> open(const std::string& table, const RowLayout& layout,
                                  std::span<const std::size_t> key_columns) override {
    return std::make_unique<LoggedLink>(real_ ? real_->open(table, layout, key_columns) : nullptr, table,
                                        layout, store_log_);
  }

 private:
  std::shared_ptr<StoreDriver> real_;
  std::shared_ptr<StoreLog> store_log_;
};

}  // namespace

StoreDrivers with_store_log(const StoreDrivers& drivers, const std::shared_ptr<StoreLog>& store_log) {
  StoreDrivers wrapped;
  for (const auto& [name, driver] : drivers)
    wrapped[name] = std::make_shared<LoggedDriver>(driver, store_log);
  return wrapped;
}

}  // namespace weir::journal
