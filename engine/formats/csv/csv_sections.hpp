// Tells the sections of a CSV file apart: the tables of a statement, each under its own header.
#pragma once

#include <optional>
#include <set>
#include <string>
#include <vector>

#include "base/log.hpp"
#include "formats/csv/csv_scanner.hpp"
#include "formats/text_options.hpp"

namespace weir {

/// A later header is a line of names, perhaps under titles. Either it shares two names with the section's own
/// header, or it heads the row below it and something sets it apart; docs/connecting/importing-files.md has
/// the rules. A repeat of the own header continues the section. Live input has no sections.
class CsvSections {
 public:
  CsvSections(LineBuffer& buffer, const TextOptions& options, Log& log);

  /// Whether the option `section` is given.
  bool is_chosen() const { return !name_.empty(); }
  /// Consumes the lines above the chosen section's header, and returns its delimiter. Returns nothing if it
  /// needs more bytes. Throws an Error if the file has no such section.
  std::optional<char> seek();
  void start(const CsvRecord& header, std::uint64_t line);
  /// Whether `next` has yet to see the first row, with which later lines are compared.
  bool needs_first_row() const { return has_sections() && first_row_.empty(); }
  /// Whether the record has the header's names, in any case, quotes or punctuation.
  bool repeats_header(const CsvRecord& record) const;

  /// Like `scanner.next`, but skips the sections that are not chosen, and logs their lines.
  const CsvRecord* next(CsvScanner& scanner);
  /// Call this after going back to a record that `next` has returned.
  void return_to_chosen() { skipped_.reset(); }

  struct Boundary {
    enum class Kind { None, NeedsBytes, Found };
    Kind kind = Kind::None;
    /// For a section that is found: which values of the option choose this section and that one.
    std::string hint = {};
  };
  /// Whether another section starts at the scanner's latest record. With NeedsBytes, the buffer has gone back
  /// to that record.
  Boundary boundary_at(const CsvRecord& record, const CsvScanner& scanner);

 private:
  using Names = std::vector<std::string>;

  struct LineRange {
    std::uint64_t first;
    std::uint64_t last;
  };

  bool has_sections() const { return !is_live_ && header_names_.size() > 1; }
  bool is_chosen_line(const CsvRecord& line) const;
  void keep_first_row(const CsvRecord& record);
  void end_skipping();
  std::size_t shared_names(const Names& names) const;
  /// Whether a line that shares fewer than two names is a header. `row` is the next line that is no title,
  /// and has no cells at the end of the file.
  bool heads(const CsvRecord& line, const CsvRecord& row, bool has_title, bool follows_empty_line,
             bool is_next_to_row) const;
  Boundary found(const Names& names, const std::string& title) const;

  LineBuffer& buffer_;
  Log& log_;
  bool is_live_;
  std::string name_;
  std::string delimiters_;
  /// The title or header that has the chosen name. The section goes on wherever that line comes again.
  std::string chosen_line_;
  std::string header_line_;
  Names header_names_;
  /// One for each cell of the header.
  Names loose_names_;
  /// The header's names in lower case, apart from those that the first row has too.
  std::set<std::string, std::less<>> telling_names_;
  Names first_row_;
  std::uint64_t line_below_header_ = 0;
  /// Set within a section that is not chosen.
  std::optional<LineRange> skipped_;
  /// A look-ahead passes lines more than once, and they must be logged only once.
  std::uint64_t last_logged_line_ = 0;
};

}  // namespace weir
