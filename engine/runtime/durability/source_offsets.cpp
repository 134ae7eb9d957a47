#include "runtime/durability/source_offsets.hpp"

#include <algorithm>

#include "runtime/admission/deduplicator.hpp"

namespace weir {

namespace {

const std::string kSourceMarks = std::string(kOffsetMark) + "source:";

/// The names of the marks that start with `prefix` and are not blank.
std::vector<std::string> marks_under(const std::string& prefix, const journal::Writer& journal) {
  std::vector<std::string> names;
  const journal::Marks& marks = journal.marks();
  for (auto mark = marks.lower_bound(prefix); mark != marks.end() && mark->first.starts_with(prefix);
       ++mark) {
    if (!mark->second.is_blank()) names.push_back(mark->first);
  }
  return names;
}

/// Returns the part that the mark is for, if it is one of the sender's.
std::optional<std::string> part_in(const std::string& mark, const std::string& sender) {
  if (mark == sender) return "";
  return mark.starts_with(sender + ":") ? std::optional(mark.substr(sender.size() + 1)) : std::nullopt;
}

// In format 1, a source's mark had no prefix, and spread the offset over four fields. Every source that
// existed then still reads an offset that starts with those fields.
void convert_format_1(const std::string& prefix, journal::Writer& journal) {
  for (const std::string& name : marks_under(prefix, journal)) {
    const journal::Mark old = std::exchange(journal.change_mark(name), {});
    journal::Mark& mark = journal.change_mark(std::string(kOffsetMark) + name) = {.rows = old.rows};
    BinaryWriter out(mark.text);
    for (const std::uint64_t number : {old.run, old.first_hash, old.hash}) out.number(number);
    out.text(old.text);
  }
}

std::vector<std::string> marks_of_former_inputs(const plan::Plan& plan, journal::Writer& journal) {
  convert_format_1("source:", journal);
  std::vector<std::string> names = marks_under(kSourceMarks, journal);
  for (const plan::Input& input : plan.inputs) {
    const std::string prefix = kSourceMarks + plan.streams[input.stream].path + ":";
    std::erase_if(names, [&](const std::string& name) { return name.starts_with(prefix); });
  }
  return names;
}

}  // namespace

Offsets offsets_of(const std::string& source, journal::Writer& journal) {
  convert_format_1(source, journal);
  Offsets offsets;
  const std::string sender = std::string(kOffsetMark) + source;
  for (const std::string& name : marks_under(sender, journal)) {
    if (const auto part = part_in(name, sender))
      offsets.parts[*part] = {journal.mark(name).text, journal.mark(name).rows};
  }
  return offsets;
}

// Inputs that are renamed together each inherit the parts of all, so a later renaming can find several copies
// of one part. The newest copy wins. Its `hash` numbers the inheritance that first copied it, and is 0 once a
// source has started on the part again.
std::optional<std::string> inherit_offsets(const std::string& input, const std::string& id,
                                           const plan::Plan& plan, journal::Writer& journal) {
  const std::vector<std::string> names = marks_of_former_inputs(plan, journal);
  if (names.empty()) return std::nullopt;
  std::uint64_t newest = 1;
  for (const std::string& name : marks_under(kSourceMarks, journal))
    newest = std::max(newest, journal.mark(name).hash + 1);

  std::optional<std::string> inherited;
  for (const std::string& name : names) {
    const std::string former =
        name.substr(kSourceMarks.size(), name.find(':', kSourceMarks.size()) - kSourceMarks.size());
    const auto part = part_in(name.substr(kOffsetMark.size()), source_name(former, id));
    if (!part) continue;
    journal::Mark copy = journal.mark(name);
    if (copy.hash == 0) copy.hash = newest;
    journal::Mark& own =
        journal.change_mark(mark_of_part(std::string(kOffsetMark) + source_name(input, id), *part));
    if (own.hash >= copy.hash) continue;
    own = std::move(copy);
    inherited = former;
  }
  return inherited;
}

void forget_offsets_of_former_inputs(const plan::Plan& plan, journal::Writer& journal) {
  for (const std::string& name : marks_of_former_inputs(plan, journal)) journal.change_mark(name) = {};
}

void forget_offsets_of(const std::string& input, journal::Writer& journal) {
  convert_format_1(source_name(input, ""), journal);
  for (const std::string& name : marks_under(kSourceMarks + input + ":", journal))
    journal.change_mark(name) = {};
}

}  // namespace weir
