// Tells the sections of a CSV file apart: the tables of a statement, each under its own header.
#pragma once

#include <optional>
#include <set>
#include <string>

#include "formats/csv/csv_scanner.hpp"
#include "formats/text_options.hpp"

namespace weir {

/// A later header is a line of distinct names, perhaps under titles. Either it shares two names with the
/// section's own header, or a row of its width follows at once and something sets it apart: a title, an empty
/// line, another width or one shared name. A repeat of the own header continues the section.
class CsvSections {
 public:
  CsvSections(LineBuffer& buffer, const TextOptions& options);

  /// Whether the option `section` is given.
  bool is_chosen() const { return !name_.empty(); }
  /// Consumes the lines above the chosen section's header, and returns its delimiter. Returns nothing if it
  /// needs more bytes. Throws an Error if the file has no such section.
  std::optional<char> seek();
  void start(const CsvRecord& header, std::uint64_t line);

  /// Like `scanner.next`, but skips the sections that are not chosen.
  const CsvRecord* next(CsvScanner& scanner);
  /// Call this after going back to a record that `next` has returned.
  void return_to_chosen() { is_in_other_ = false; }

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

  bool is_chosen_line(const CsvRecord& line) const;
  std::size_t shared_names(const Names& names) const;
  Boundary found(const Names& names, const std::string& title) const;

  LineBuffer& buffer_;
  std::string name_;
  std::string delimiters_;
  /// The title or header that has the chosen name. The section goes on wherever that line comes again.
  std::string chosen_line_;
  std::string header_line_;
  Names header_names_;
  std::set<std::string, std::less<>> lower_case_names_;
  std::size_t header_width_ = 0;
  std::uint64_t line_below_header_ = 0;
  bool is_in_other_ = false;
};

}  // namespace weir
