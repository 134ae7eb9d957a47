#pragma once

#include "connectors/file_choice.hpp"
#include "formats/row_formatter.hpp"
#include "formats/row_reader.hpp"

namespace weir {

/// An input stream, as what reads text for it needs to know it.
struct TextTarget {
  /// A TIME column is NOT NULL here.
  RowLayout layout;
  std::optional<std::size_t> time_column;
};

/// Makes the entries of batches from CSV or JSON Lines.
class TextRows {
 public:
  TextRows(FileReader& file, const std::string& name, FileFormat format, const TextTarget& target, Log& log);

  RowReader& reader() { return *reader_; }
  /// Gives false once the bytes at hand hold no more rows, and true if the batch is full first.
  bool add_rows(Batch& batch);
  /// For text that breaks off: rejects what there is of its last line, as that may be cut short.
  void reject_rest(Batch& batch);

 private:
  Batch::Entry entry_for(const std::byte* row, Batch& batch);

  const TextTarget& target_;
  std::unique_ptr<RowReader> reader_;
  Nanos greatest_time_ = kNoTime;
};

/// Bytes that arrive by themselves, as a file that never keeps its reader waiting.
class ArrivingBytes final : public FileReader {
 public:
  /// They must last until they are read.
  void offer(std::string_view bytes) { unread_ = bytes; }
  void end() { has_ended_ = true; }
  bool has_unread() const { return !unread_.empty(); }

  std::optional<std::size_t> read(std::span<char> buffer) override;
  Progress progress() const override { return {}; }

 private:
  std::string_view unread_;
  bool has_ended_ = false;
};

/// `settings` may have `spreadsheet`. Throws a diagnostic.
std::unique_ptr<RowFormatter> formatter_for(FileFormat format, const RowLayout& layout,
                                            const Settings& settings = {});

}  // namespace weir
