// Decides whether a file's numbers have a decimal point or a decimal comma, and reads them accordingly.
#pragma once

#include "formats/lenient/ambiguity.hpp"
#include "formats/lenient/lenient_number.hpp"
#include "formats/text_options.hpp"

namespace weir {

/// Whether the point in `1.234` is taken for a decimal point before the text has shown that it is one.
enum class DecimalPoints { Untrusted, Trusted };

/// The option `decimal` decides, if it is given. Otherwise a file's own numbers are the evidence.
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
  LenientResult<std::string> read(std::string_view text, bool must_be_whole);

  /// While the sniffer is learning, every number with a point goes through `read`, so that it counts as
  /// evidence.
  void set_is_learning(bool is_learning);
  /// Learns from text that may not be a number. Only a decimal comma counts, as much other text has points.
  void learn_from(std::string_view text);
  /// Trusts points from now on, which ends the `Slight` ambiguities.
  void trust();

 private:
  using Marks = LenientNumber::Marks;

  bool allows_currency(const std::string& currency) const;
  void learn(Marks marks);
  void update_is_plain();
  bool has_only_decimal_commas() const {
    return has_decimal_comma_ && !has_decimal_point_ && !has_plain_point_;
  }
  std::optional<char> decimal_mark_of(Marks marks, bool must_be_whole);

  std::optional<char> given_mark_;
  std::vector<std::string> currencies_;
  bool is_from_network_;
  bool is_trusting_;
  bool is_learning_ = false;
  bool is_plain_ = false;

  bool has_plain_point_ = false;
  bool has_decimal_point_ = false;
  bool has_decimal_comma_ = false;
  /// Whether a number like `1.234` was read with a decimal point, without any evidence for one.
  bool has_assumed_point_ = false;
};

}  // namespace weir
