// Reads and checks the keys of a source that say how its text is parsed.
#pragma once

#include "formats/text_options.hpp"
#include "runtime/config/settings.hpp"

namespace weir {

enum class FileFormat { Csv, JsonLines };
enum class RowOrder { AsWritten, ByTime, Reversed };
/// Where a text comes from. A connection is a socket or a NATS subject.
enum class TextOrigin { File, FollowedFile, Request, Connection };

struct TextSettings {
  /// The facts about a source that decide which keys it may have.
  struct Use {
    FileFormat format;
    bool has_time;
    TextOrigin origin = TextOrigin::File;

    bool is_live() const { return origin == TextOrigin::FollowedFile || origin == TextOrigin::Connection; }
    bool is_from_network() const { return origin == TextOrigin::Request || origin == TextOrigin::Connection; }
  };

  /// Reads the keys about text from `settings`. Throws a diagnostic for a bad value, or for a key that is
  /// neither about text nor among `other_keys`.
  static TextSettings from(const Settings& settings, const Use& use, std::vector<std::string> other_keys);
  static bool has_key(std::string_view key);

  TextOptions options = {};
  /// Empty for UTF-8.
  std::string encoding = {};
  RowOrder order = RowOrder::AsWritten;
};

}  // namespace weir
