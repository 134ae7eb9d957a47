#pragma once

#include <list>
#include <map>

#include "formats/json/json_parser.hpp"
#include "formats/lenient/time_sniffer.hpp"

namespace weir::tools {

/// The types that the values of a column may have. The guess for a whole file is that of a tuple.
class TypeGuess {
 public:
  /// `name` is empty where columns go by position.
  TypeGuess(std::string name, TimeSniffer& times) : name_(std::move(name)), times_(times) {}

  void add_text(std::string_view text);
  void add_json(const JsonNode& value);
  /// For the header of a file, in which an empty name is none. Those of earlier files are found again.
  std::vector<TypeGuess*> members_for(const std::vector<std::string>& names);
  bool has_members() const { return !members_.empty(); }

  /// For a type that has failed to read a value. `advice` names an option that would have helped.
  void rule_out_type(std::string advice);
  void leave_out_if_empty() { needs_values_ = true; }

  /// The best type that is not ruled out, if any. `by_path` gets this guess and those inside it.
  std::optional<Type> type(const std::string& path, std::map<std::string, TypeGuess*>& by_path);
  /// What a user should know of this column and those inside it, a line each.
  void add_notes(const std::string& path, std::vector<std::string>& notes) const;

 private:
  static constexpr unsigned kScalar = 1;
  static constexpr unsigned kObject = 2;
  static constexpr unsigned kArray = 4;
  static constexpr unsigned kAllShapes = 7;

  struct Possible {
    bool boolean = true;
    bool integer = true;
    bool long_integer = true;
    bool number = true;
    bool time = true;
    bool fine_epoch = true;
    bool time_of_day = true;
    bool compact_time_of_day = true;
  };

  /// Null past the limit on columns.
  TypeGuess* member(std::string_view name);
  void narrow_to_number(std::string_view text);
  void narrow_to_time(std::string_view text);
  std::vector<Type> scalar_types() const;
  bool is_left_out() const;
  std::vector<std::string> member_names() const;

  std::string name_;
  TimeSniffer& times_;
  unsigned shapes_ = 0;
  /// In its header, if it has no name.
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

/// With `_` for what SQL would need quotes for. Such a name still matches the one that it is made from.
std::string plain_name(std::string_view name);

}  // namespace weir::tools
