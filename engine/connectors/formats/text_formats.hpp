// The formats `csv` and `jsonl`.
#pragma once

#include "connectors/formats/text_settings.hpp"
#include "formats/row_reader.hpp"
#include "project/computed_input.hpp"
#include "runtime/channel/batch.hpp"

namespace weir {

Format csv_format();
Format json_lines_format();

/// Returns which of the two the format is, if either.
std::optional<TextKind> text_kind_of(const Format& format);

/// Parses CSV or JSON Lines. A row that cannot be read becomes a rejected row.
class TextDecoder final : public Decoder {
 public:
  /// The stream that the rows are for.
  struct Target {
    /// A TIME column is NOT NULL here.
    RowLayout layout;
    std::optional<std::size_t> time_column;
    /// Whether rows will be sorted, so that none can be late.
    bool is_sorted = false;
    RowPreview preview = {};
  };

  TextDecoder(TextKind kind, Target target, TextSettings text, Log& log)
      : kind_(kind), target_(std::move(target)), text_(std::move(text)), log_(log) {}

  void start(ByteReader& input, const std::string& name) override;
  bool decode(RowBatch& rows) override;
  void read_header() override { reader_->await_header(); }
  void break_off(RowBatch& rows) override;
  std::uint64_t skipped() const override { return reader_->skipped(); }

  const RowLayout& layout() const { return target_.layout; }
  RowReader& reader() { return *reader_; }

 private:
  /// Returns true if the batch is full, and false once the buffered bytes hold no more rows.
  bool add_rows(Batch& batch);
  /// Adds the leading rows of a block that are in order of time, and returns their number.
  std::size_t add_block(PlainBlock::Rows rows, Batch& batch);
  void add(const std::byte* row, Batch& batch);
  /// For an input with computed columns. Adds nothing, and returns false, if the row needs its origin.
  bool add_previewed(const std::byte* row, Batch& batch);

  TextKind kind_;
  Target target_;
  TextSettings text_;
  Log& log_;
  std::unique_ptr<ByteReader> utf8_;
  std::unique_ptr<RowReader> reader_;
  Nanos max_time_ = kNoTime;
};

}  // namespace weir
