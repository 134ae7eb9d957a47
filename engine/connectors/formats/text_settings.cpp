#include "connectors/formats/text_settings.hpp"

#include <algorithm>
#include <array>

#include <fmt/core.h>

#include "base/diagnostics.hpp"
#include "base/io/text_decoding.hpp"
#include "base/text.hpp"
#include "formats/lenient/explicit_time_format.hpp"
#include "formats/lenient/lenient_number.hpp"
#include "formats/value/value_text.hpp"

namespace weir {
namespace {

constexpr std::string_view kMatch = "match.";
constexpr std::string_view kColumns = "columns.";

void check_format(const Setting& setting, TextKind format) {
  const std::string_view key = std::string_view(setting.key).substr(0, setting.key.find('.'));
  if (format == TextKind::Csv && (key == "root" || key == "match" || key == "columns"))
    fail_at(setting.where, fmt::format("'{}' is for JSON Lines, and this is CSV", key),
            "the key format says which it is");
  if (format == TextKind::JsonLines && (key == "delimiter" || key == "header" || key == "section" ||
                                        (key == "spreadsheet" && setting.as_flag())))
    fail_at(setting.where, fmt::format("'{}' is for CSV, and this is JSON Lines", key),
            "the key format says which it is");
}

TextOptions::ColumnPath column_path_of(const Setting& setting) {
  if (setting.text.empty() || setting.text == "0")
    fail_at(setting.where, fmt::format("'{}' needs a key or a position", excerpt(setting.key)),
            "positions count from 1, or from -1 at the end");
  return {setting.key.substr(kColumns.size()), setting.text};
}

char delimiter_of(const Setting& setting) {
  const std::string& text = setting.text;
  if (text == "tab" || text == "\\t") return '\t';
  if (text.size() == 1 && text != "\"" && text != "\n" && text != "\r" &&
      static_cast<unsigned char>(text[0]) < 0x80U)
    return text[0];
  fail_at(setting.where, fmt::format("'delimiter' cannot be '{}'", excerpt(text)),
          "give one ASCII character that is no quote or line end, or the word tab");
}

template <class Made>
Made made_from(const Setting& setting) {
  try {
    return Made(setting.text);
  } catch (const Error& error) {
    fail_at(setting.where, error.what());
  }
}

std::string encoding_of(const Setting& setting) {
  std::string name = lower_case(setting.text);
  if (name == "utf-8" || name == "utf8") return "";
  if (is_known_encoding(name)) return name;
  fail_at(setting.where, fmt::format("there is no encoding '{}'", excerpt(setting.text)),
          "write one like windows-1252, iso-8859-1, utf-16, shift_jis or gbk; iconv -l lists them all");
}

std::vector<std::string> currencies_of(const Setting& setting) {
  std::vector<std::string> currencies = setting.as_list();
  if (currencies.empty() || !std::ranges::all_of(currencies, LenientNumber::is_currency))
    fail_at(setting.where, fmt::format("'currency' cannot be '{}'", excerpt(setting.text)),
            "give signs or codes as the numbers have them, such as $, EUR or BTC, with commas between");
  return currencies;
}

std::string section_of(const Setting& setting, const TextOptions& options) {
  if (options.is_live)
    fail_at(setting.where, "'section' is for input that has an end, and not for a followed file or a feed");
  if (setting.text.empty() || !options.has_header)
    fail_at(setting.where, "'section' needs the title above a header, or a name in that header");
  return setting.text;
}

RepeatedHour repeated_hour_of(const Setting& setting, const TextSettings::Use& use) {
  const std::string& choice = setting.one_of({"first", "second", "in_order"});
  if (choice == "in_order" && use.is_from_network())
    fail_at(setting.where, "'in_order' goes by earlier rows, and a row from the network is read by itself",
            R"(send times with their offsets, or give "first" or "second")");
  return choice == "first"    ? RepeatedHour::First
         : choice == "second" ? RepeatedHour::Second
                              : RepeatedHour::InOrder;
}

}  // namespace

std::vector<std::string> TextSettings::keys() {
  return {"delimiter",   "header",
          "spreadsheet", "decimal",
          "currency",    "time_format",
          "timezone",    "repeated_hour",
          "encoding",    "root",
          "match",       std::string(kMatch),
          "columns",     std::string(kColumns),
          "section"};
}

TextSettings TextSettings::from(const Settings& settings, const Use& use) {
  TextSettings text;
  TextOptions& options = text.options;
  options.is_live = use.is_live();
  options.is_from_network = use.is_from_network();
  options.reports_unmatched = use.carrier == Carrier::Feed;

  for (const Setting& setting : settings.all()) {
    check_format(setting, use.format);
    if (setting.key.starts_with(kMatch))
      options.matches.push_back({setting.key.substr(kMatch.size()), setting.text});
    if (setting.key.starts_with(kColumns)) options.columns.push_back(column_path_of(setting));
  }

  if (const Setting* match = settings.find("match"); match != nullptr && !match->text.empty())
    fail_at(match->where, "'match' takes keys and their values",
            R"(write match = { type = "trade" }, or match.type=trade)");
  if (const Setting* columns = settings.find("columns"); columns != nullptr && !columns->text.empty())
    fail_at(columns->where, "'columns' takes columns and their paths",
            R"(write columns = { price = "p" }, or columns.price=p)");
  if (const Setting* root = settings.find("root")) options.root = root->text;
  if (const Setting* delimiter = settings.find("delimiter")) options.delimiter = delimiter_of(*delimiter);
  if (const Setting* header = settings.find("header")) options.has_header = header->as_flag();
  if (const Setting* section = settings.find("section")) options.section = section_of(*section, options);
  if (const Setting* spreadsheet = settings.find("spreadsheet"))
    options.has_formula_guards = spreadsheet->as_flag();
  if (const Setting* decimal = settings.find("decimal"))
    options.decimal = decimal->one_of({".", ","}).front();
  if (const Setting* currency = settings.find("currency")) options.currencies = currencies_of(*currency);
  if (const Setting* format = settings.find("time_format")) {
    made_from<ExplicitTimeFormat>(*format);
    options.time_format = format->text;
  }
  if (const Setting* zone = settings.find("timezone")) options.timezone = made_from<TimeZone>(*zone);
  if (const Setting* hour = settings.find("repeated_hour"))
    options.repeated_hour = repeated_hour_of(*hour, use);
  if (const Setting* encoding = settings.find("encoding")) text.encoding = encoding_of(*encoding);

  return text;
}

}  // namespace weir
