#include "tools/infer/infer.hpp"

#include <algorithm>
#include <cstdio>
#include <filesystem>

#include <fmt/core.h>

#include "base/diagnostics.hpp"
#include "base/io/file_compression.hpp"
#include "base/io/file_name.hpp"
#include "base/null_log.hpp"
#include "base/text.hpp"
#include "connectors/common/file_choice.hpp"
#include "connectors/common/format_choice.hpp"
#include "connectors/file_connectors.hpp"
#include "connectors/formats/text_formats.hpp"
#include "formats/column_names.hpp"
#include "formats/lenient/explicit_time_format.hpp"
#include "formats/utf8.hpp"
#include "formats/value/value_text.hpp"
#include "tools/field_text.hpp"
#include "tools/infer/file_scan.hpp"

namespace weir::tools {
namespace {

/// A file that can be read more than once.
struct Input {
  std::string name;
  FileChoice choice;
  /// For a pipe, the temporary file that holds its contents.
  std::shared_ptr<FILE> copy = {};
  OtherLines other_lines = {};

  std::unique_ptr<ByteReader> open(FileSystem& files) const {
    return decompressing_reader(files.open(choice.path), choice.compression, choice.path, name);
  }
};

Input input_of(const FileChoice& choice, FileSystem& files) {
  Input input{file_name(choice.path, FileSystem::Use::Read), choice};
  if (choice.path != kStandardStream && files.is_file(choice.path)) return input;
  const auto pipe = files.open(choice.path);
  FILE* temporary = std::tmpfile();
  if (temporary == nullptr) throw Error(fmt::format("cannot make a temporary copy of {}", input.name));
  input.copy.reset(temporary, std::fclose);
  input.choice.path = fmt::format("/proc/self/fd/{}", fileno(temporary));
  const auto copy = files.create(input.choice.path);
  std::vector<char> chunk(kLookAhead);
  while (const auto size = pipe->read(chunk)) copy->write({chunk.data(), *size});
  copy->close();
  return input;
}

TextKind kind_of(const Format& format) {
  if (const std::optional<TextKind> kind = text_kind_of(format)) return *kind;
  fail_at({}, fmt::format("columns can be inferred from CSV and JSON Lines, and not from the format {}",
                          format.name));
}

/// One trial read of the files with a proposed schema.
class Trial {
 public:
  Trial(const Schema& schema, const TextSettings& text) : layout_(schema), text_(text) {
    for (const Column& column : layout_.columns()) {
      if (column.type == Type::Timestamp) times_.push_back({&column});
    }
  }

  void read(const Input& input, FileSystem& files) {
    const auto file = input.open(files);
    decoder_.emplace(kind_of(*input.choice.format), TextDecoder::Target{layout_, {}}, text_, log_)
        .start(*file, input.name);
    RowReader& reader = decoder_->reader();
    const OtherLines& other = input.other_lines;
    const auto is_past_table = [&] { return other.next_section && reader.line() >= *other.next_section; };
    try {
      for (Arena arena;; reader.fill()) {
        for (const std::byte* row = nullptr; (row = reader.next(arena)) != nullptr; arena.reset()) {
          if (is_past_table()) return;
          if (!std::ranges::binary_search(other.footers, reader.line())) take(row);
        }
        if (reader.at_end()) return;
      }
    } catch (const Error&) {
      if (is_past_table() ||
          (!other.footers.empty() && reader.line() >= other.footers.back() && reader.ambiguity()))
        return;
      if (reader.unreadable_columns().empty() ||
          (reader.ambiguity() && reader.ambiguity()->kind == Ambiguity::Kind::OfEarlierRows))
        throw;
      record_unread_columns();
    }
  }

  void rule_out_as_time(const std::string& name) {
    std::erase_if(times_, [&](const TimeColumn& time) { return time.column->name == name; });
  }

  /// Returns the best TIME column, or null. Among the timestamp columns that are never NULL and never
  /// decrease, that is the one that increases most often.
  const Column* time_column() const {
    const auto best = std::ranges::max_element(times_, {}, &TimeColumn::steps);
    return best == times_.end() || best->steps == 0 ? nullptr : best->column;
  }

  /// The paths of the columns that failed to read a value, each with its first such row, and any advice.
  std::map<std::string, std::string> unread_columns;
  /// The number of rows that were rejected for a reason other than a column's type.
  std::uint64_t broken_rows = 0;
  std::string first_broken_row;

 private:
  struct TimeColumn {
    const Column* column;
    Nanos latest = kNoTime;
    std::uint64_t steps = 0;
  };

  void take(const std::byte* row) {
    RowReader& reader = decoder_->reader();
    if (!reader.unreadable_columns().empty()) return record_unread_columns();
    if (!reader.faults().empty()) {
      if (broken_rows++ == 0)
        first_broken_row = fmt::format("{}: {}", reader.origin().source, reader.faults().rejection().message);
      return;
    }
    std::erase_if(times_, [&](const TimeColumn& time) {
      return time.column->place.is_null(row) || time.column->place.load<Nanos>(row) < time.latest;
    });
    for (TimeColumn& time : times_) {
      const auto now = time.column->place.load<Nanos>(row);
      time.steps += std::exchange(time.latest, now) < now ? 1 : 0;
    }
  }

  void record_unread_columns() {
    RowReader& reader = decoder_->reader();
    for (const auto& [column, finding] : reader.unreadable_columns()) {
      if (!unread_columns.contains(column->path))
        unread_columns[column->path] = fmt::format("{} {}", reader.origin().source, finding);
    }
  }

  RowLayout layout_;
  const TextSettings& text_;
  NullLog log_;
  std::optional<TextDecoder> decoder_;
  std::vector<TimeColumn> times_;
};

std::string stream_name(const std::string& path) {
  if (path == kStandardStream) return "stdin";
  const std::filesystem::path file = without_compression(path);
  const std::string name = plain_name(as_utf8(file.stem().string()));
  return name.empty() ? "Rows" : name;
}

// A date alone must not be the TIME beside a time of day, as all of a day's rows would then be at midnight.
const Column* choose_time(Trial& trial, const Schema& schema,
                          const std::map<std::string, TypeGuess*>& guesses, std::vector<std::string>& notes) {
  const Column* best = trial.time_column();
  const auto clock = std::ranges::find_if(schema, [&](const Field& field) {
    const TypeGuess& guess = *guesses.at(field.name);
    return guess.has_times_of_day() || guess.may_count_from_midnight() ||
           (field.type != Type::Timestamp && guess.has_times() && !is_name_of_date(field.name));
  });
  if (best == nullptr || clock == schema.end()) return best;
  for (const Field& field : schema) {
    const TypeGuess& guess = *guesses.at(field.name);
    if (guess.has_dates()) trial.rule_out_as_time(field.name);
  }
  if (trial.time_column() == nullptr)
    notes.push_back(fmt::format(
        "there is no TIME, as '{}' is only a date, and '{}' {}", excerpt(best->name), excerpt(clock->name),
        clock->type == Type::Timestamp ? "has gaps or goes back in time" : "is not joined with it"));
  return trial.time_column();
}

void add_notes_on_other_lines(const std::vector<Input>& inputs, std::vector<std::string>& notes) {
  const auto has_footer = [](const Input& input) { return !input.other_lines.footers.empty(); };
  if (const auto first = std::ranges::find_if(inputs, has_footer); first != inputs.end()) {
    notes.push_back(
        fmt::format("{}:{} seems to be a footer or a total. Such lines do not count for the types, and a run "
                    "may reject them",
                    first->name, first->other_lines.footers.front()));
  }
  const auto has_section = [](const Input& input) { return input.other_lines.next_section.has_value(); };
  if (const auto first = std::ranges::find_if(inputs, has_section); first != inputs.end()) {
    notes.push_back(fmt::format("another section starts at {}:{}, under its own header: {}", first->name,
                                *first->other_lines.next_section, first->other_lines.section_hint));
  }
}

}  // namespace

std::string InferredStream::declaration() const {
  std::vector<std::string> fields;
  for (const Field& field : schema) fields.push_back("  " + field_text(field));
  return fmt::format("CREATE INPUT STREAM {} (\n{}\n){};\n", name_text(name), joined(fields, ",\n"),
                     time_column ? " TIME " + name_text(*time_column) : "");
}

// Guesses each column's type from all its values, and then reads the files as a run would, ruling out types
// until nothing fails.
InferredStream infer_stream(const Settings& keys, FileSystem& files) {
  const FileList list(choose_file(keys, "", file_connectors()), keys, file_connectors());
  TextSettings text = TextSettings::from(keys, {kind_of(*list.formats().front())});
  check_source_keys(keys, *list.formats().front());
  if (const Setting* sort = keys.find("sort"); sort != nullptr && parse_bool(sort->text) != false)
    fail_at({}, "'sort' is for running a stream, and not for inferring it");
  std::vector<Input> inputs;
  for (const FileChoice& choice : list.all()) inputs.push_back(input_of(choice, files));

  TimeSniffer times(text.options);
  TypeGuess row("", times);
  const bool was_told_of_no_header = !text.options.has_header;
  for (Input& input : inputs)
    input.other_lines = scan_file(*input.open(files), input.name, kind_of(*input.choice.format), text, row);
  if (kind_of(*list.formats().front()) == TextKind::Csv)
    row.join_dates(ExplicitTimeFormat(text.options.time_format).is_time_of_day);

  while (true) {
    std::map<std::string, TypeGuess*> guesses;
    const std::optional<Type> type = row.type("", guesses);
    if (!type || *type != Type::Tuple) throw Error(fmt::format("{} has no columns", inputs.front().name));
    check_size(type->members(), {});
    Trial trial(type->members(), text);
    for (const Input& input : inputs) trial.read(input, files);
    for (const auto& [path, advice] : trial.unread_columns) guesses.at(path)->rule_out_type(advice);
    if (!trial.unread_columns.empty()) continue;

    std::vector<std::string> notes;
    if (!text.options.has_header && !was_told_of_no_header)
      notes.emplace_back(
          "the file seems to have no header, so its columns go by position; to rename them, give the option "
          "header = false");
    add_notes_on_other_lines(inputs, notes);
    row.add_notes("", notes);
    if (trial.broken_rows != 0)
      notes.push_back(fmt::format("no stream can read {}, such as {}", counted(trial.broken_rows, "row"),
                                  trial.first_broken_row));
    const Column* time = choose_time(trial, type->members(), guesses, notes);
    return {.name = stream_name(keys.find("file")->text),
            .schema = type->members(),
            .time_column = time != nullptr ? std::optional(time->name) : std::nullopt,
            .notes = std::move(notes),
            .broken_rows = trial.broken_rows};
  }
}

}  // namespace weir::tools
