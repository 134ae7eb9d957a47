#include "journal/marks.hpp"

namespace weir::journal {

StreamCounts stream_rows_in(const Marks& marks, const std::string& path) {
  const auto count = [&](const std::string& name) {
    const auto found = marks.find(stream_mark(name));
    return found == marks.end() ? 0 : found->second.rows;
  };
  return {count(path) + count(warm_up_count_name(path)), count(path)};
}

void write_mark(BinaryWriter& out, const std::string& name, const Mark& mark) {
  out.text(name);
  for (const std::uint64_t number : {mark.run, mark.rows, mark.rejected, mark.first_hash, mark.hash,
                                     static_cast<std::uint64_t>(mark.expiry)})
    out.number(number);
  out.text(mark.text);
}

void read_marks(std::string_view bytes, Marks& marks) {
  for (BinaryReader in(bytes); !in.is_at_end();) {
    Mark& mark = marks[std::string(in.text())];
    mark = {in.number(),           in.number(), in.number(),
            in.number(),           in.number(), static_cast<Nanos>(in.number()),
            std::string(in.text())};
  }
}

Nanos wall_time_in(std::string_view bytes) {
  Marks marks;
  read_marks(bytes, marks);
  const auto found = marks.find(kWallTimeMark);
  return found == marks.end() ? kNoTime : static_cast<Nanos>(found->second.rows);
}

}  // namespace weir::journal
