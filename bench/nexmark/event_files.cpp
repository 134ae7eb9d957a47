#include "event_files.hpp"

#include <fstream>

namespace weir::nexmark {
namespace {

// No generated text needs quotes.
const auto& cell(const auto& value) { return value; }
std::int64_t cell(Timestamp time) { return epoch_milliseconds(time); }

void write_csv(const std::filesystem::path& path, std::string_view header, const auto& rows) {
  std::ofstream file(path);
  file << header << '\n';
  const auto write_line = [&](const auto& first, const auto&... rest) {
    ((file << cell(first)), ..., (file << ',' << cell(rest))) << '\n';
  };
  for (const auto& row : rows) std::apply(write_line, columns_of(row));
  if (!file.flush()) throw Error("cannot write " + path.string());
}

}  // namespace

void write_event_files(const Events& events, const std::filesystem::path& folder) {
  std::filesystem::create_directories(folder);
  write_csv(folder / "persons.csv", "id,name,email,credit_card,city,state,date_time,extra", events.persons);
  write_csv(folder / "auctions.csv",
            "id,item,description,initial_bid,reserve,date_time,expires,seller,category,extra",
            events.auctions);
  write_csv(folder / "bids.csv", "auction,bidder,price,channel,url,date_time,extra", events.bids);
  write_csv(folder / "labels.csv", "id,label", events.labels);
}

}  // namespace weir::nexmark
