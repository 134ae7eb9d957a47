#include "formats/value/base64.hpp"

#include <boost/beast/core/detail/base64.hpp>

namespace weir {

namespace base64 = boost::beast::detail::base64;

void append_base64(std::string& out, std::string_view bytes) {
  const std::size_t start = out.size();
  out.resize(start + base64::encoded_size(bytes.size()));
  base64::encode(out.data() + start, bytes.data(), bytes.size());
}

std::optional<std::string_view> parse_base64(std::string_view text, Arena& arena) {
  if (text.size() % 4 == 0 && text.ends_with('=')) text.remove_suffix(text.ends_with("==") ? 2 : 1);
  char* bytes = reinterpret_cast<char*>(arena.allocate(text.size()));
  // The decoder stops, with no error, at the first character that is not base64.
  const auto [written, read] = base64::decode(bytes, text.data(), text.size());
  if (read != text.size() || read % 4 == 1) return std::nullopt;
  return std::string_view(bytes, written);
}

}  // namespace weir
