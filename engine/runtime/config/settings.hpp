// Settings as keys with text values, and their conversion to typed values.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/int128.hpp"
#include "base/source_file.hpp"
#include "weir/schema.hpp"

namespace weir {

/// One key of a config or of the command line. A nested table's keys are dotted: `generate.rows`.
struct Setting {
  std::string key;
  std::string text;
  Location where = {};
  /// Set for a key that may have a list of any texts, commas included: its items. `text` is then empty.
  std::optional<std::vector<std::string>> items = {};
  /// The values that `${NAME}` has put into the text or the items.
  std::vector<std::string> variables = {};

  /// Parses the text as a value of the type. Throws a diagnostic if it is not one.
  Value as(const Type& type) const;
  // These conversions throw a diagnostic too. A size is like `64MiB`, `2 GB` or `4096`, and an amount is not
  // negative.
  bool as_flag() const { return as_amount(Type::Bool) != 0; }
  std::int64_t as_amount(const Type& type) const;
  std::size_t as_size() const;
  /// Splits the text at commas, which is how a list from a config is stored.
  std::vector<std::string> as_list() const;
  /// Returns the text. Throws a diagnostic if it is none of `choices`.
  const std::string& one_of(const std::vector<std::string>& choices) const;
};

/// The keys of a project, source or sink.
class Settings {
 public:
  /// Replaces an earlier setting of the same key.
  void set(Setting setting);
  const Setting* find(std::string_view key) const;
  const std::vector<Setting>& all() const { return settings_; }

  /// Throws a diagnostic for any key that is not in `known`. A known key that ends in a dot stands for all
  /// the keys of that table.
  void allow_only(const std::vector<std::string>& known) const;

 private:
  std::vector<Setting> settings_;
};

}  // namespace weir
