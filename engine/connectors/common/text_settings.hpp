#pragma once

#include "formats/text_options.hpp"
#include "runtime/config/settings.hpp"

namespace weir {

enum class FileFormat { Csv, JsonLines };
enum class RowOrder { AsWritten, ByTime, Reversed };
/// Where a text comes from. A connection is a socket or a NATS subject.
enum class TextOrigin { File, FollowedFile, Request, Connection };

/// The keys of a source that say how its text is read.
struct TextSettings {
  struct Use {
    FileFormat format;
    bool has_time;
    TextOrigin origin = TextOrigin::File;

    bool is_live() const { return origin == TextOrigin::FollowedFile || origin == TextOrigin::Connection; }
    bool is_from_network() const { return origin == TextOrigin::Request || origin == TextOrigin::Connection; }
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
