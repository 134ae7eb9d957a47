// Guesses the type of a column, by ruling out the types that its values do not fit.
#pragma once

#include <list>
#include <map>

#include "formats/json/json_parser.hpp"
#include "formats/lenient/time_sniffer.hpp"

namespace weir::tools {

/// The candidate types of one column. Guesses nest for tuples and lists, and the guess for a whole file is a
/// tuple.
class TypeGuess {
 public:
  /// `name` is empty for a column that is known only by its position.
  TypeGuess(std::string name, TimeSniffer& times) : name_(std::move(name)), times_(times) {}

  void add_text(std::string_view text);
  void add_json(const JsonNode& value);
  /// Returns a guess for each name in a file's header, where an empty name means an unnamed column. A column
  /// that an earlier file also had keeps its guess.
  std::vector<TypeGuess*> members_for(const std::vector<std::string>& names);
  bool has_members() const { return !members_.empty(); }

  /// Rules out the current best type, which has failed to read a value. `advice` names an option that would
  /// have helped.
  void rule_out_type(std::string advice);
  void leave_out_if_empty() { needs_values_ = true; }

  /// Returns the best type that is not ruled out, if any. Adds this guess and those nested in it to
  /// `by_path`.
  std::optional<Type> type(const std::string& path, std::map<std::string, TypeGuess*>& by_path);
  /// Appends a line for each thing that the user should know about this column and those nested in it.
  void add_notes(const std::string& path, std::vector<std::string>& notes) const;

 private:
  static constexpr unsigned kScalar = 1;
  static constexpr unsigned kObject = 2;
  static constexpr unsigned kArray = 4;
  static constexpr unsigned kAllShapes = 7;

  /// The kinds of value that every value so far could be.
  struct Possible {
    bool boolean = true;
    bool integer = true;
    bool long_integer = true;
    bool number = true;
    bool time = true;
    /// A Unix time with enough digits to be in milliseconds or a finer unit.
    bool fine_epoch = true;
    bool time_of_day = true;
    /// A time of day in six characters, HHMMSS.
    bool compact_time_of_day = true;
  };

  /// Finds or adds the guess for a member. Returns null for an empty name, or beyond the limit on columns.
  TypeGuess* member(std::string_view name);
  void narrow_to_number(std::string_view text);
  void narrow_to_time(std::string_view text);
  std::vector<Type> scalar_types() const;
  bool is_left_out() const;
  std::vector<std::string> member_names() const;

  std::string name_;
  TimeSniffer& times_;
  /// The shapes that values have had, as bits: kScalar, kObject and kArray. With several, the column is left
  /// out.
  unsigned shapes_ = 0;
  /// The column's position in the header, which identifies it if it has no name.
  std::size_t position_ = 0;
  bool has_values_ = false;
  bool needs_values_ = false;
  bool has_date_beside_ = false;
  Possible may_be_;
  std::size_t types_ruled_out_ = 0;
  std::string advice_;

  std::list<TypeGuess> members_;
  std::map<std::string, TypeGuess*, std::less<>> members_by_name_;
  std::unique_ptr<TypeGuess> element_;
};

/// Returns the name with `_` in place of characters that SQL would need quotes for. Readers still match the
/// result to the original name.
std::string plain_name(std::string_view name);

}  // namespace weir::tools
