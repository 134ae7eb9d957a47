// Reads and checks the keys of a source that say how its text is parsed.
#pragma once

#include "formats/text_options.hpp"
#include "runtime/config/connector_request.hpp"

namespace weir {

enum class TextKind { Csv, JsonLines };

struct TextSettings {
  /// The facts about a source that decide which keys it may have.
  struct Use {
    TextKind format;

    Carrier carrier = Carrier::File;

    bool is_live() const {
      return carrier == Carrier::FollowedFile || carrier == Carrier::Connection || carrier == Carrier::Feed;
    }
    bool is_from_network() const { return carrier != Carrier::File && carrier != Carrier::FollowedFile; }
  };

  /// Reads the keys about text from `settings`. Throws a diagnostic for a bad value.
  static TextSettings from(const Settings& settings, const Use& use);
  /// The keys that `from` reads, in the form of ConnectorRequest::allow.
  static std::vector<std::string> keys();

  TextOptions options = {};
  /// Empty for UTF-8.
  std::string encoding = {};
};

}  // namespace weir
