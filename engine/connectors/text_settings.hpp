#pragma once

#include "formats/text_options.hpp"
#include "runtime/settings.hpp"

namespace weir {

enum class FileFormat { Csv, JsonLines };
enum class RowOrder { AsWritten, ByTime, Reversed };

/// The keys of a source that say how its text is read.
struct TextSettings {
  struct Use {
    FileFormat format;
    bool has_time;
    bool is_live = false;
  };

  /// Throws a diagnostic, also for a key that is not its own and not among `other_keys`.
  static TextSettings from(const Settings& settings, const Use& use, std::vector<std::string> other_keys);
  static bool has_key(std::string_view key);

  TextOptions options = {};
  /// Empty for UTF-8.
  std::string encoding = {};
  RowOrder order = RowOrder::AsWritten;
};

}  // namespace weir
