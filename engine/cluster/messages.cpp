#include "cluster/messages.hpp"

#include <fmt/core.h>

#include "weir/error.hpp"

namespace weir::cluster {
namespace {

std::string numbers_text(std::initializer_list<std::uint64_t> numbers) {
  std::string bytes;
  for (const std::uint64_t number : numbers) BinaryWriter(bytes).number(number);
  return bytes;
}

void read_format(BinaryReader& in) {
  if (const std::uint64_t format = in.number(); format != kFormat)
    throw Error(fmt::format("a message in JetStream has format {}, and this version of Weir reads {}", format,
                            kFormat));
}

std::uint64_t bits_of(Nanos time) { return static_cast<std::uint64_t>(time); }
Nanos time_in(BinaryReader& in) { return static_cast<Nanos>(in.number()); }

}  // namespace

std::string InputHeader::encoded() const {
  return numbers_text({kFormat, bits_of(sent_at)}) +
         (tick ? numbers_text({1, tick->after, bits_of(tick->time)}) : numbers_text({0}));
}

InputHeader InputHeader::read(BinaryReader& in) {
  read_format(in);
  InputHeader header{time_in(in)};
  if (in.number() != 0) header.tick = {in.number(), time_in(in)};
  return header;
}

void InputPart::write(BinaryWriter& out) const {
  out.text(series);
  for (const std::uint64_t number : {std::uint64_t{expires}, first.serial, first.row}) out.number(number);
  out.text(events);
}

InputPart InputPart::read(BinaryReader& in) {
  return {in.text(), in.number() != 0, {in.number(), in.number()}, in.text()};
}

std::string RecordHeader::encoded() const { return numbers_text({kFormat, run, owner}); }

RecordHeader RecordHeader::read(BinaryReader& in) {
  read_format(in);
  return {in.number(), in.number()};
}

void OutputRows::add(const Row& row, const RowLayout& layout) {
  BinaryWriter out(bytes);
  out.number(row.stream);
  out.number(bits_of(row.time));
  out.number(bits_of(row.time) - bits_of(row.claimed_time));
  out.row(layout.columns(), row.bytes);
  ++count;
}

std::vector<OutputRows::Row> OutputRows::rows(const std::vector<RowLayout>& layouts, Arena& arena) const {
  std::vector<Row> all;
  for (BinaryReader in(arena.copy(bytes)); !in.is_at_end();) {
    const std::uint64_t stream = in.number();
    if (stream >= layouts.size()) throw Error("a commit log has the row of an unknown stream");
    const std::uint64_t time = in.number();
    const std::uint64_t claimed_time = time - in.number();
    std::byte* const row = arena.allocate(layouts[stream].size());
    std::memset(row, 0, layouts[stream].size());
    in.row(layouts[stream].columns(), row, arena);
    all.push_back({stream, static_cast<Nanos>(time), static_cast<Nanos>(claimed_time), row});
  }
  return all;
}

}  // namespace weir::cluster
