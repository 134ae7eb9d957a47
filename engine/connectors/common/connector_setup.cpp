// Implements weir::ConnectorSetup, on top of a ConnectorRequest.

#include <filesystem>

#include <fmt/core.h>

#include "base/diagnostics.hpp"
#include "connectors/common/format_choice.hpp"

namespace weir {

const std::string& ConnectorSetup::stream() const { return request_.stream_name; }

Schema ConnectorSetup::schema() const { return request_.layout.schema(); }

std::optional<std::string> ConnectorSetup::option(const std::string& key) const {
  request_.allow({key});
  const Setting* setting = request_.settings.find(key);
  return setting != nullptr ? std::optional(setting->text) : std::nullopt;
}

std::string ConnectorSetup::path(const std::string& key) const {
  const std::string name = option(key).value_or("");
  if (name.empty()) refuse(key, fmt::format("the key '{}' must name a file", key));
  return std::filesystem::path(request_.folder) / name;
}

void ConnectorSetup::refuse(const std::string& key, std::string_view message) const {
  const Setting* setting = request_.settings.find(key);
  if (setting == nullptr && !request_.settings.all().empty()) setting = &request_.settings.all().front();
  fail_at(setting != nullptr ? setting->where : Location{}, std::string(message));
}

// What a host's connector carries is unknown. As with a message, no row waits for later ones or learns from
// them.
std::unique_ptr<Decoder> ConnectorSetup::decoder(const std::string& default_format) const {
  return decoder_for(format_of(request_.settings, request_.registry, default_format), request_,
                     Carrier::Message);
}

std::unique_ptr<Encoder> ConnectorSetup::encoder(const std::string& default_format) const {
  return encoder_for(format_of(request_.settings, request_.registry, default_format), request_,
                     Carrier::Message);
}

}  // namespace weir
