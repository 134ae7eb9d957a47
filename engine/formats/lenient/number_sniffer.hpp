// Decides whether a file's numbers have a decimal point or a decimal comma, and reads them accordingly.
#pragma once

#include <map>

#include "formats/lenient/ambiguity.hpp"
#include "formats/lenient/lenient_number.hpp"
#include "formats/text_options.hpp"
#include "schema/row_layout.hpp"

namespace weir {

/// Whether the point in `1.234` is taken for a decimal point before the text has shown that it is one.
enum class DecimalPoints { Untrusted, Trusted };

/// The options `decimal` and `currency` decide, if they are given. Otherwise a file's own numbers are the
/// evidence, and each column keeps to one decimal mark and one currency.
class NumberSniffer {
 public:
  /// With `Trusted` points, `1.234` has a decimal point until a decimal comma has been seen, and is never
  /// reported as a `Slight` ambiguity.
  NumberSniffer(const TextOptions& options, DecimalPoints points);

  /// Whether the strict parser's result for this text can be trusted, so that `read` is needed only if it
  /// fails.
  bool is_plain(std::string_view text) const { return is_plain_ || text.find('.') == std::string_view::npos; }
  bool takes_points() const { return is_plain_; }
  /// Returns the number in strict form, like `-1234.5`.
  LenientResult<std::string> read(std::string_view text, const Column& column);

  /// While the sniffer is learning, every number with a point goes through `read`, so that it counts as
  /// evidence.
  void set_is_learning(bool is_learning);
  /// Learns from text that may not be a number. Only a decimal comma counts, as much other text has points.
  void learn_from(std::string_view text);
  /// Trusts points from now on, which ends the `Slight` ambiguities.
  void trust() { is_trusting_ = true; }

 private:
  using Marks = LenientNumber::Marks;

  /// A column's first decimal mark and first currency.
  struct ColumnStyle {
    std::optional<char> decimal_mark;
    std::string currency;
    bool has_both_marks = false;
  };

  std::optional<Ambiguity> check_currency(const std::string& currency, ColumnStyle& style) const;
  LenientResult<char> decimal_mark_of(const LenientNumber& number, bool must_be_whole, ColumnStyle& style);
  void learn(Marks marks) { seen_ |= 1U << static_cast<unsigned>(marks); }
  bool has_seen(Marks marks) const { return (seen_ & (1U << static_cast<unsigned>(marks))) != 0; }
  bool has_points() const { return has_seen(Marks::PlainPoint) || has_seen(Marks::DecimalPoint); }
  bool has_commas() const { return has_seen(Marks::PlainComma) || has_seen(Marks::DecimalComma); }
  void update_is_plain();

  std::optional<char> given_mark_;
  std::vector<std::string> currencies_;
  bool is_from_network_;
  bool is_trusting_;
  bool is_learning_ = false;
  bool is_plain_ = false;

  /// A bit for each of the Marks that the file has had.
  unsigned seen_ = 0;
  std::size_t points_read_ = 0;
  /// Whether a number like `1.234` was read with a decimal point, without any evidence for one.
  bool has_assumed_point_ = false;
  std::map<const Column*, ColumnStyle> styles_;
};

}  // namespace weir
