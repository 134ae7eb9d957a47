// Parses a number as people and spreadsheets write it: `$1,234.50`, `(28,03)`, `1 234,5 €`.
#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace weir {

class LenientNumber {
 public:
  /// What the number's points and commas reveal about its decimal mark.
  enum class Marks {
    /// `1234`, `1 234`
    NoEvidence,
    /// `12.5`
    PlainPoint,
    /// `1,234.5`, `1,234,567`
    DecimalPoint,
    /// `12,5`
    PlainComma,
    /// `1.234,5`, `1.234.567`
    DecimalComma,
    /// `1,234`
    AmbiguousComma,
    /// `1.234`
    AmbiguousPoint
  };

  static std::optional<LenientNumber> parse(std::string_view text);

  static bool is_currency(std::string_view word);

  Marks marks() const { return marks_; }
  /// The number's decimal mark, if the number alone shows it.
  std::optional<char> decimal_mark() const {
    if (marks_ == Marks::PlainPoint || marks_ == Marks::DecimalPoint) return '.';
    return marks_ == Marks::PlainComma || marks_ == Marks::DecimalComma ? std::optional(',') : std::nullopt;
  }
  /// Whether the number has a comma, or an unambiguous thousands separator.
  bool has_separators() const {
    return marks_ == Marks::DecimalComma || digits_.find_first_of(", ") != std::string::npos;
  }
  /// Empty if the number has none.
  const std::string& currency() const { return currency_; }
  /// Returns the number in strict form, like `-1234.5`, assuming that its decimal mark is `decimal_mark`.
  std::string plain(char decimal_mark) const;

 private:
  bool is_negative_ = false;
  /// The digits with their points and commas. Any other thousands separator is stored as a space.
  std::string digits_;
  std::string exponent_;
  std::string currency_;
  Marks marks_ = Marks::NoEvidence;
};

/// Trims spaces and tabs, including the no-break spaces that spreadsheets write.
std::string_view without_spaces_around(std::string_view text);

}  // namespace weir
