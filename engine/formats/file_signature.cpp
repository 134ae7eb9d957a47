#include "formats/file_signature.hpp"

#include <algorithm>
#include <array>
#include <utility>

#include <fmt/core.h>

#include "formats/utf8.hpp"

namespace weir {
namespace {

constexpr auto kSignatures = std::to_array<std::pair<std::string_view, std::string_view>>({
    {"PK\x03\x04",
     "the file is a zip archive or a workbook: give an archive a name in .zip, or save a workbook as CSV"},
    {"\x1F\x8B", "the data is gzip: unpack it, or give the file a name in .gz"},
    {"\x28\xB5\x2F\xFD", "the data is zstd: unpack it, or give the file a name in .zst"},
    {"\xFD\x37zXZ", "the data is xz: unpack it"},
    {"BZh91AY&SY", "the data is bzip2: unpack it"},
    {"\xD0\xCF\x11\xE0", "the file is a workbook: save it as CSV"},
    {"PAR1\x15", "the file is Parquet: convert it to CSV or JSON Lines"},
    {"%PDF-", "the file is a PDF document, and not CSV or JSON"},
});

constexpr std::size_t kTarMagicOffset = 257;

// Leaves out white space and ESC, and the characters that serve as delimiters: SOH, and FS to US.
bool is_binary_control(char c) { return c == 0 || (c > 1 && c < '\t') || (c > '\r' && c < '\x1B'); }

// Without a byte order mark, UTF-16 shows as a zero in every second byte.
bool has_zeros_from(std::size_t first, std::string_view bytes) {
  for (std::size_t i = 0; i < std::min<std::size_t>(bytes.size(), 4); ++i) {
    if (i % 2 == first ? bytes[i] != 0 : is_binary_control(bytes[i])) return false;
  }
  return bytes.size() >= 2;
}

NotText utf16_text(std::string_view byte_order) {
  return {"the file is UTF-16, and not UTF-8",
          fmt::format(R"(give the option encoding = "utf-16{}")", byte_order)};
}

}  // namespace

std::optional<NotText> why_not_text(std::string_view start) {
  for (const auto& [signature, cause] : kSignatures) {
    if (start.starts_with(signature)) return NotText{std::string(cause)};
  }
  if (start.size() > kTarMagicOffset && start[kTarMagicOffset - 1] == 0 &&
      start.substr(kTarMagicOffset).starts_with("ustar"))
    return NotText{"the file is a tar archive, which is binary: unpack it"};
  if (start.starts_with("\xFF\xFE") || start.starts_with("\xFE\xFF")) return utf16_text("");
  if (has_zeros_from(0, start)) return utf16_text("be");
  if (has_zeros_from(1, start)) return utf16_text("le");
  // The sample may end within a character.
  while (!start.empty() && static_cast<unsigned char>(start.back()) > 127) start.remove_suffix(1);
  if (start.substr(0, 2).find('\0') != std::string_view::npos ||
      (std::ranges::count_if(start, is_binary_control) > 2 && !is_utf8(start)))
    return NotText{"the file is binary, and not text",
                   "if it is in a format that Weir has, give the option format"};
  return std::nullopt;
}

}  // namespace weir
