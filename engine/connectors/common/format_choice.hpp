// Finds a format in the registry, and makes its decoder or encoder for a source or a sink.
#pragma once

#include "runtime/config/connector_request.hpp"

namespace weir {

/// Returns the format that the key `format` names, or else the one called `default_name`. Throws a
/// diagnostic.
const Format& format_of(const Settings& settings, const Registry& registry, const std::string& default_name);
/// Returns the format that has this text in one of its lists, such as Format::extensions. Null if none has.
const Format* find_format(const Registry& registry, std::vector<std::string> Format::* list,
                          const std::string& text);

/// Whether some format reads this key of a source.
bool is_key_of_a_format(const Registry& registry, std::string_view key);

/// For a command that takes one file: throws a diagnostic for a key that is neither the file's nor the
/// format's.
void check_source_keys(const Settings& settings, const Format& format);

// These allow the format's keys, and throw a diagnostic for a bad one, or if the format cannot be used so.
std::unique_ptr<Decoder> decoder_for(const Format& format, const ConnectorRequest& request, Carrier carrier);
std::unique_ptr<Encoder> encoder_for(const Format& format, const ConnectorRequest& request, Carrier carrier);

/// Drops a log message that differs from an earlier one only in the name of the input, as the files of a glob
/// and the messages of a feed are mostly alike.
class InputLogFilter final : public Log {
 public:
  explicit InputLogFilter(Log& log) : log_(log) {}
  void write(Level level, std::string_view message) override;

  /// The name of the input that is being read.
  std::string input;

 private:
  Log& log_;
  std::set<std::string, std::less<>> logged_;
};

/// A copy of the request that has another log.
ConnectorRequest with_log(const ConnectorRequest& request, Log& log);

}  // namespace weir
