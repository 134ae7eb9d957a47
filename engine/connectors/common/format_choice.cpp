#include "connectors/common/format_choice.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "base/diagnostics.hpp"
#include "connectors/common/row_sorter.hpp"

namespace weir {

namespace {

[[noreturn]] void refuse_format(const Format& format, const ConnectorRequest& request, std::string_view why) {
  const Setting* setting = request.settings.find("format");
  fail_at(setting != nullptr ? setting->where : Location{},
          fmt::format("the format {} {}", format.name, why));
}

ConnectorRequest request_for(const Format& format, ConnectorRequest request, Carrier carrier) {
  if (format.framing == Format::Framing::Whole &&
      (carrier == Carrier::FollowedFile || carrier == Carrier::Connection))
    refuse_format(format, request, "can be read only once it has ended, and these bytes have no end");
  request.carrier = carrier;
  request.allow({"format"});
  return request;
}

}  // namespace

const Format& format_of(const Settings& settings, const Registry& registry, const std::string& default_name) {
  const auto& formats = detail::Extensions::of(registry).formats;
  std::vector<std::string> names;
  for (const auto& [name, format] : formats) names.push_back(name);
  const Setting* given = settings.find("format");
  return *formats.at((given != nullptr ? *given : Setting{"format", default_name}).one_of(names));
}

const Format* find_format(const Registry& registry, std::vector<std::string> Format::* list,
                          const std::string& text) {
  for (const auto& [name, format] : detail::Extensions::of(registry).formats) {
    if (std::ranges::count((*format).*list, text) != 0) return format.get();
  }
  return nullptr;
}

bool is_key_of_a_format(const Registry& registry, std::string_view key) {
  const std::string name(
      key.substr(0, key.find('.') == std::string_view::npos ? key.size() : key.find('.') + 1));
  return key == "sort" || find_format(registry, &Format::source_keys, name) != nullptr ||
         find_format(registry, &Format::source_keys, std::string(key)) != nullptr;
}

void check_source_keys(const Settings& settings, const Format& format) {
  std::vector<std::string> keys = format.source_keys;
  keys.insert(keys.end(), {"file", "format", "sort"});
  settings.allow_only(keys);
}

std::unique_ptr<Decoder> decoder_for(const Format& format, const ConnectorRequest& request, Carrier carrier) {
  if (!format.decoder) refuse_format(format, request, "can only be written");
  request.allow(format.source_keys);
  request.allow({"sort"});
  const ConnectorRequest own = request_for(format, request, carrier);
  row_order_of(own);
  return format.decoder(ConnectorSetup(own));
}

std::unique_ptr<Encoder> encoder_for(const Format& format, const ConnectorRequest& request, Carrier carrier) {
  if (!format.encoder) refuse_format(format, request, "can only be read");
  request.allow(format.sink_keys);
  return format.encoder(ConnectorSetup(request_for(format, request, carrier)));
}

void InputLogFilter::write(Level level, std::string_view message) {
  constexpr std::size_t kMaxLogged = 1000;
  const std::string_view cause = message.substr(message.starts_with(input) ? input.size() : 0);
  if (logged_.size() < kMaxLogged && logged_.emplace(cause).second) log_.write(level, message);
}

ConnectorRequest with_log(const ConnectorRequest& request, Log& log) {
  return {request.settings,
          request.folder,
          request.stream_name,
          request.layout,
          request.time_column,
          request.files,
          log,
          request.registry,
          request.is_table,
          request.is_served,
          request.journal_disk,
          request.carrier,
          request.known_keys,
          {},
          request.preview};
}

}  // namespace weir
