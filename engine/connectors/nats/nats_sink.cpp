// The `nats` sink, which publishes a stream's rows to a JetStream subject.
#include <fmt/core.h>

#include "base/hash.hpp"
#include "base/random_id.hpp"
#include "base/text.hpp"
#include "connectors/nats/subject_writer.hpp"
#include "connectors/nats/threaded_connector.hpp"
#include "formats/binary/binary_codec.hpp"
#include "journal/file_header.hpp"
#include "runtime/wall_clock.hpp"

namespace weir::nats {
namespace {

constexpr std::string_view kOffsetFileKind = "WEIRNATS";

/// Under a journal, an offset file records a lower bound on the rows that are published. The subject's last
/// message has the exact count.
class NatsSink final : public ThreadedConnector {
 public:
  NatsSink(SinkSettings settings, const ConnectorRequest& request)
      : ThreadedConnector(settings.name(), request),
        settings_(std::move(settings)),
        key_(Fingerprint().add(request.stream_name).add(settings_.subject)) {}

  std::optional<std::uint64_t> resume_sink(const Sink::Resumption& resumption) override {
    disk_ = &resumption.disk;
    offset_path_ = fmt::format("{}/{:016x}.nats", resumption.folder, key_.value());
    pin_ = resumption.pin;
    position_ = *resumption.now;
    rows_at_start_ = position_.rows;
    const std::optional<SavedOffset> saved = read_offset_file();
    if (saved && saved->position.run == position_.run) {
      epoch_ = saved->epoch;
      const auto rows = resumption.check({name(), saved->position.rows, saved->position.rows});
      if (rows == saved->position.rows) return pin_->rows = position_.rows = saved_rows_ = *rows;
      // The numbers in the subject's earlier messages no longer count.
      ++epoch_;
      position_.rows = rows.value_or(position_.rows);
    }
    write_offset_file();
    return position_.rows;
  }

 private:
  struct SavedOffset {
    StreamOffset position;
    std::uint64_t epoch;
  };

  std::optional<SavedOffset> read_offset_file() const {
    if (!disk_->size_of(offset_path_)) return std::nullopt;
    try {
      const journal::FileHeader file_header = journal::read_header(*disk_, offset_path_, kOffsetFileKind);
      BinaryReader in(file_header.contents);
      return SavedOffset{{in.number(), in.number()}, in.is_at_end() ? 0 : in.number()};
    } catch (const journal::CorruptFile& error) {
      throw Error(
          fmt::format("{}\n  hint: remove it. {} then gets the rows from now on", error.what(), name()));
    }
  }

  void write_offset_file() {
    std::string contents;
    const std::uint64_t rows = std::max(position_.rows, rows_of_earlier_epoch_);
    for (const std::uint64_t number : {position_.run, rows, epoch_}) BinaryWriter(contents).number(number);
    replace_file(*disk_, offset_path_, journal::encode_header(kOffsetFileKind, contents));
    pin_->rows = saved_rows_ = position_.rows;
    next_save_ = wall_time() + kSecond;
  }

  bool has_unsaved_offset() const { return disk_ != nullptr && saved_rows_ != position_.rows; }

  /// Waits for a batch. Returns null at the end of the channel, and when the offset is due to be saved.
  std::unique_ptr<Batch> next_batch() {
    while (true) {
      const EventCount::Ticket ticket = event_count().ticket();
      Channel::Poll polled = channel().receive();
      has_ended_ = !polled.batch && polled.end_reason != EndReason::None;
      if (polled.batch || has_ended_ || (has_unsaved_offset() && wall_time() >= next_save_))
        return std::move(polled.batch);
      event_count().wait_past(ticket, has_unsaved_offset() ? next_save_ : kEndOfTime);
    }
  }

  void open(std::optional<SubjectWriter>& writer, Connection& connection) {
    Fingerprint id = key_;
    id.add(position_.run);
    if (epoch_ != 0) id.add(epoch_);
    writer.emplace(settings_, connection, settings_.subject, id.value(),
                   [this](const std::string& what) { report_gap(1, what); });
  }

  void run() override {
    Connection connection(settings_.servers);
    std::optional<SubjectWriter> writer;
    open(writer, connection);
    const std::uint64_t published = retry([&] { return writer->last_written(); });
    if (disk_ != nullptr && published > rows_at_start_) {
      report_gap(0, fmt::format("the journal is damaged: it lacks {} that the subject has had",
                                counted(published - rows_at_start_, "row")));
      ++epoch_;
      rows_of_earlier_epoch_ = rows_at_start_;
      write_offset_file();
      open(writer, connection);
    }
    while (!has_ended_) {
      current_batch_ = next_batch();
      if (current_batch_) {
        write(*current_batch_, *writer);
        channel().release(std::move(current_batch_));
      }
      if (has_unsaved_offset() && (has_ended_ || wall_time() >= next_save_)) write_offset_file();
    }
  }

  void write(const Batch& batch, SubjectWriter& writer) {
    if (const ControlMessage* control_message = batch.control_message()) {
      position_.rows = control_message->position.rows;
      return;
    }
    std::vector<SubjectWriter::Row> rows;
    std::uint64_t number = position_.rows;
    for (const Batch::Entry& entry : batch.entries()) {
      if (++number > rows_of_earlier_epoch_) rows.push_back({number, entry.row});
    }
    retry([&] { return writer.write(rows), number; });
    position_.rows = number;
  }

  // Drains the channel and reports the unsent rows. Under a journal, the next start sends them.
  void on_end() override {
    std::uint64_t lost = 0;
    for (; current_batch_ || (!has_ended_ && (current_batch_ = next_batch()));
         channel().release(std::move(current_batch_)))
      lost += current_batch_->control_message() == nullptr ? current_batch_->entries().size() : 0;
    if (lost == 0) return;
    const std::string what = fmt::format("up to {} could not be sent", counted(lost, "row"));
    disk_ == nullptr ? report_gap(lost, what) : report_postponed(what);
  }

  SinkSettings settings_;
  Fingerprint key_;
  StreamOffset position_{random_id(), 0};
  std::unique_ptr<Batch> current_batch_;
  bool has_ended_ = false;

  /// Null without a journal.
  Disk* disk_ = nullptr;
  std::string offset_path_;
  std::shared_ptr<journal::RetentionPin> pin_;
  std::uint64_t rows_at_start_ = 0;
  /// Incremented when the journal has lost rows that were published. Later rows reuse those rows' numbers, so
  /// they need a new writer id, or they would be dropped as duplicates.
  std::uint64_t epoch_ = 0;
  std::uint64_t rows_of_earlier_epoch_ = 0;
  std::uint64_t saved_rows_ = 0;
  Nanos next_save_ = 0;
};

}  // namespace

std::shared_ptr<LiveConnector> nats_sink(const ConnectorRequest& request) {
  return std::make_shared<NatsSink>(SinkSettings::from(request), request);
}

}  // namespace weir::nats
