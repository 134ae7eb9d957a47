#pragma once

#include "formats/lenient/ambiguity.hpp"
#include "formats/lenient/lenient_number.hpp"
#include "formats/text_options.hpp"

namespace weir {

/// Whether the point in `1.234` is taken for a decimal point before the text has shown that it is one.
enum class DecimalPoints { Doubted, Trusted };

/// How one text writes its numbers, as far as an option has said or, in a file, its numbers have shown.
class NumberSniffer {
 public:
  /// A trusting one takes `1.234` as it stands until it has seen a decimal comma, and has no slight doubt.
  NumberSniffer(const TextOptions& options, DecimalPoints points);

  /// Whether the text, if a program could have written it, means just that, and need not come here.
  bool is_plain(std::string_view text) const { return is_plain_ || text.find('.') == std::string_view::npos; }
  bool takes_points() const { return is_plain_; }
  /// Gives the number as a program would write it.
  LenientResult<std::string> read(std::string_view text, bool must_be_whole);

  /// Meanwhile every number has to come here, to be learnt from.
  void set_is_learning(bool is_learning);
  /// Takes note only of a decimal comma, as points are also in much that is no number.
  void learn_from(std::string_view text);
  /// Ends the slight doubts.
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
  /// Whether a number like `1.234` was read on trust alone.
  bool has_assumed_point_ = false;
};

}  // namespace weir
