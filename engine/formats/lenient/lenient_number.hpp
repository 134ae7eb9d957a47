#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace weir {

/// A number as people and spreadsheets write it: `$1,234.50`, `(28,03)`, `1 234,5 €`.
class LenientNumber {
 public:
  /// What its marks say of the way in which it is written.
  enum class Marks {
    /// `1234`, `1 234`
    Silent,
    /// `12.5`
    PlainPoint,
    /// `1,234.5`, `1,234,567`
    DecimalPoint,
    /// `12,5`, `1.234,5`, `1.234.567`
    DecimalComma,
    /// `1,234`
    EitherComma,
    /// `1.234`
    EitherPoint
  };

  static std::optional<LenientNumber> parse(std::string_view text);

  static bool is_currency(std::string_view word);

  Marks marks() const { return marks_; }
  /// Whether it has a comma, or a mark between thousands that is sure to be one.
  bool has_separators() const {
    return marks_ == Marks::DecimalComma || digits_.find_first_of(", ") != std::string::npos;
  }
  /// Empty if the number has none.
  const std::string& currency() const { return currency_; }
  /// As a program would write it, if that is its decimal mark.
  std::string plain(char decimal_mark) const;

 private:
  bool is_negative_ = false;
  /// With their marks.
  std::string digits_;
  std::string exponent_;
  std::string currency_;
  Marks marks_ = Marks::Silent;
};

/// Also takes off the spaces that do not break, which spreadsheets write.
std::string_view without_spaces_around(std::string_view text);

}  // namespace weir
