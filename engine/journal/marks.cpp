#include "journal/marks.hpp"

namespace weir::journal {

std::uint64_t stream_rows_in(const Marks& marks, const std::string& path) {
  const auto found = marks.find(stream_mark(path));
  return found == marks.end() ? 0 : found->second.rows;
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

}  // namespace weir::journal
