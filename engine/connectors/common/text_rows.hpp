// Turns CSV or JSON Lines into batches of rows for any source, and picks the text formatter for a sink.
#pragma once

#include "connectors/common/file_choice.hpp"
#include "connectors/common/row_sorter.hpp"
#include "formats/row_formatter.hpp"
#include "formats/row_reader.hpp"

namespace weir {

/// What a text reader needs to know about the input stream that it fills.
struct TextTarget {
  /// A TIME column is NOT NULL here.
  RowLayout layout;
  std::optional<std::size_t> time_column;
  TextSettings text = {};

  /// Builds the target from a connector's settings. Throws a diagnostic for a key that is neither about text
  /// nor among `other_keys`.
  static TextTarget of(const ConnectorRequest& request, FileFormat format, TextOrigin origin,
                       std::vector<std::string> other_keys);
};

/// Parses CSV or JSON Lines into batch entries. A row that cannot be read becomes a rejected entry.
class TextRows {
 public:
  TextRows(const TextTarget& target, Log& log, std::size_t max_sorted_bytes = 0);

  /// Starts on a text, which may be the next of several.
  void start(FileReader& file, const std::string& name, FileFormat format);
  RowReader& reader() { return *reader_; }
  /// Returns true if the batch is full, and false once the buffered bytes hold no more rows. Rows that are to
  /// be sorted go to the sorter instead of the batch.
  bool add_rows(Batch& batch);
  /// Adds the sorted rows, after the last text has been read. Returns true if the batch is full.
  bool add_sorted_rows(Batch& batch) { return sorter_ && sorter_->emit_into(batch); }
  /// For text that breaks off: rejects what there is of its last line, as that may be cut short.
  void reject_rest(Batch& batch);

 private:
  bool read_rows(Batch& batch);
  void read_into_sorter();
  void add(const std::byte* row, Batch& batch);

  const TextTarget& target_;
  Log& log_;
  std::string name_;
  std::unique_ptr<FileReader> decoder_;
  std::unique_ptr<RowReader> reader_;
  Nanos max_time_ = kNoTime;
  std::optional<RowSorter> sorter_;
  Batch unsorted_{ChannelSize{}.batch_rows};
};

/// Adapts bytes that a caller pushes, as from a socket, to a FileReader that never blocks.
class ArrivingBytes final : public FileReader {
 public:
  /// `bytes` must stay valid until they have been read.
  void offer(std::string_view bytes) { unread_ = bytes; }
  void end() { has_ended_ = true; }
  bool has_unread() const { return !unread_.empty(); }

  std::optional<std::size_t> read(std::span<char> buffer) override;
  Progress progress() const override { return {}; }

 private:
  std::string_view unread_;
  bool has_ended_ = false;
};

/// CSV cells that a spreadsheet would run as formulas are escaped, unless `settings` has `spreadsheet =
/// false`. Throws a diagnostic.
std::unique_ptr<RowFormatter> formatter_for(FileFormat format, const RowLayout& layout,
                                            const Settings& settings = {});

}  // namespace weir
