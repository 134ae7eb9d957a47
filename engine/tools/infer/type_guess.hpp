// Guesses the type of a column, by ruling out the types that its values do not fit.
#pragma once

#include <list>
#include <map>

#include "formats/column_names.hpp"
#include "formats/json/json_parser.hpp"
#include "formats/lenient/time_sniffer.hpp"

namespace weir::tools {

struct RowLocation {
  std::string_view file;
  std::uint64_t line = 0;

  std::string text() const { return std::string(file) + ":" + std::to_string(line); }
};

/// The candidate types of one column. Guesses nest for tuples and lists, and the guess for a whole file is a
/// tuple.
class TypeGuess {
 public:
  /// `name` is empty for a column that is known only by its position.
  TypeGuess(std::string name, TimeSniffer& times);

  void add_text(std::string_view text, const RowLocation& location);
  void add_json(const JsonNode& value, const RowLocation& location);
  /// Whether the text would leave the column a type other than string, or the column is a string anyway.
  bool fits(std::string_view text) const;
  /// Whether the values so far are timestamps, and whether they are dates or times of day alone.
  bool has_times() const {
    return has_values_ && misfits_ == 0 && may_be_.time &&
           (is_called_time() || is_wanted_as_date_ || !may_be_.number);
  }
  bool has_dates() const { return has_times() && may_be_.date && !has_times_of_day(); }
  bool has_times_of_day() const;
  /// Whether the column has values, and a name like `ms_of_day` or `seconds`.
  bool may_count_from_midnight() const;
  /// Lets the members that have times of day be timestamps, where the reader will find a date for them. Call
  /// it once all values are added. `has_clock_format` says that `time_format` has only a time of day.
  void join_dates(bool has_clock_format);
  /// Returns a guess for each name in a file's header, where an empty name means an unnamed column. A column
  /// that an earlier file also had keeps its guess.
  std::vector<TypeGuess*> members_for(const std::vector<std::string>& names);
  bool has_members() const { return !members_.empty(); }

  /// Rules out the current best type, which has failed to read a value. `advice` names the row, and any
  /// option that would have helped.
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
    /// A time that is only a date.
    bool date = true;
    /// A Unix time with enough digits to be in milliseconds or a finer unit.
    bool fine_epoch = true;
    bool time_of_day = true;
    /// A time of day in six digits, HHMMSS.
    bool compact_time_of_day = true;

    bool any() const { return boolean || number || time || time_of_day || compact_time_of_day; }
  };

  /// Finds or adds the guess for a member. Returns null for an empty name, or beyond the limit on columns.
  TypeGuess* member(std::string_view name);
  Possible narrowed(std::string_view text) const;
  static void narrow_to_number(std::string_view text, Possible& may_be);
  void narrow_to_time(std::string_view text, Possible& may_be) const;
  bool is_called_time() const { return name_.empty() ? may_be_.fine_epoch : has_name_of_time_; }
  std::vector<Type> scalar_types() const;
  /// Whether one type of number has merely given way to another.
  bool is_widened() const;
  bool is_left_out() const;
  std::vector<std::string> member_names() const;

  std::string name_;
  bool has_name_of_time_;
  TimeSniffer& times_;
  /// The shapes that values have had, as bits: kScalar, kObject and kArray. With several, the column is left
  /// out.
  unsigned shapes_ = 0;
  /// The column's position in the header, which identifies it if it has no name.
  std::size_t position_ = 0;
  bool has_values_ = false;
  bool needs_values_ = false;
  bool has_date_beside_ = false;
  /// The date that is joined with this column's time of day, though their names do not pair them.
  std::string joined_date_;
  /// Whether six digits are a time of day, by the column's name or by `time_format`.
  bool is_compact_time_ = has_name_of_time_ && !is_name_of_date(name_);
  /// Set if six digits beside a date could be a time of day, but may as well be a code.
  bool may_be_compact_time_ = false;
  /// Whether numbers like 20240102 are dates whatever the column is called, as a time of day needs one.
  bool is_wanted_as_date_ = false;
  /// What the values could be, apart from the misfits: those that would leave nothing but a string.
  Possible may_be_;
  std::uint64_t fitting_values_ = 0;
  std::uint64_t misfits_ = 0;
  std::string first_misfit_;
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
