// Models of the queries that look at one bid at a time.
#include <algorithm>
#include <map>

#include "calendar.hpp"
#include "query.hpp"

namespace weir::nexmark {
namespace {

Euros euros_of(const Bid& bid) { return Euros::from_units(__int128_t{bid.price} * 908); }

struct PlainBid {
  std::int64_t auction, bidder, price;
  Timestamp date_time;
  std::string_view extra;
};
NEXMARK_COLUMNS(PlainBid, auction, bidder, price, date_time, extra)

void pass_through(const Events& events, Results& results) {
  for (const Bid& bid : events.bids)
    results.add(bid.auction, bid.bidder, bid.price, bid.date_time, bid.extra);
}

struct EuroBid {
  std::int64_t auction, bidder;
  Euros euros;
  Timestamp date_time;
  std::string_view extra;
};
NEXMARK_COLUMNS(EuroBid, auction, bidder, euros, date_time, extra)

void convert_currency(const Events& events, Results& results) {
  for (const Bid& bid : events.bids)
    results.add(bid.auction, bid.bidder, euros_of(bid), bid.date_time, bid.extra);
}

struct AuctionPrice {
  std::int64_t auction, price;
};
NEXMARK_COLUMNS(AuctionPrice, auction, price)

void select_auctions(const Events& events, Results& results) {
  for (const Bid& bid : events.bids) {
    if (bid.auction % 123 == 0) results.add(bid.auction, bid.price);
  }
}

struct FiledBid {
  std::int64_t auction, bidder, price;
  Timestamp date_time;
  std::string_view extra, day, minute;
};
NEXMARK_COLUMNS(FiledBid, auction, bidder, price, date_time, extra, day, minute)

void name_files(const Events& events, Results& results) {
  for (const Bid& bid : events.bids) {
    results.add(bid.auction, bid.bidder, bid.price, bid.date_time, bid.extra, day_text(bid.date_time),
                minute_text(bid.date_time));
  }
}

struct ComputedBid {
  std::int64_t auction, bidder;
  Euros euros;
  std::string_view part_of_day;
  Timestamp date_time;
  std::string_view extra;
  std::int64_t letters;
};
NEXMARK_COLUMNS(ComputedBid, auction, bidder, euros, part_of_day, date_time, extra, letters)

std::string_view part_of_day_at(Timestamp time) {
  const std::int64_t hour = minute_of_day(time) / 60;
  if (hour == 7 || hour == 19) return "otherTime";
  return hour > 7 && hour < 19 ? "dayTime" : "nightTime";
}

void compute_columns(const Events& events, Results& results) {
  const Euros least = Euros::parse("1000000"), most = Euros::parse("50000000");
  for (const Bid& bid : events.bids) {
    if (euros_of(bid) <= least || euros_of(bid) >= most) continue;
    results.add(bid.auction, bid.bidder, euros_of(bid), part_of_day_at(bid.date_time), bid.date_time,
                bid.extra, std::ranges::count(bid.extra, 'c'));
  }
}

struct ChannelBid {
  std::int64_t auction, bidder, price;
  std::string_view channel, channel_id;
};
NEXMARK_COLUMNS(ChannelBid, auction, bidder, price, channel, channel_id)

void find_channel_ids(const Events& events, Results& results) {
  const std::map<std::string_view, std::string_view> known{
      {"Apple", "0"}, {"Google", "1"}, {"Facebook", "2"}, {"Baidu", "3"}};
  constexpr std::string_view kParameter = "&channel_id=";
  for (const Bid& bid : events.bids) {
    if (known.contains(bid.channel)) {
      results.add(bid.auction, bid.bidder, bid.price, bid.channel, known.at(bid.channel));
    } else if (const std::size_t start = bid.url.find(kParameter); start != std::string_view::npos) {
      results.add(bid.auction, bid.bidder, bid.price, bid.channel, bid.url.substr(start + kParameter.size()));
    }
  }
}

struct FolderBid {
  std::int64_t auction, bidder, price;
  std::string_view channel, folder1, folder2, folder3;
};
NEXMARK_COLUMNS(FolderBid, auction, bidder, price, channel, folder1, folder2, folder3)

std::string_view after_slashes(std::string_view url, int slashes) {
  for (int i = 0; i < slashes; ++i) url.remove_prefix(url.find('/') + 1);
  return url.substr(0, url.find('/'));
}

void split_urls(const Events& events, Results& results) {
  for (const Bid& bid : events.bids) {
    results.add(bid.auction, bid.bidder, bid.price, bid.channel, after_slashes(bid.url, 3),
                after_slashes(bid.url, 4), after_slashes(bid.url, 5));
  }
}

}  // namespace

std::vector<Query> projection_queries() {
  return {query_giving<PlainBid>(0, pass_through),        query_giving<EuroBid>(1, convert_currency),
          query_giving<AuctionPrice>(2, select_auctions), query_giving<FiledBid>(10, name_files),
          query_giving<ComputedBid>(14, compute_columns), query_giving<ChannelBid>(21, find_channel_ids),
          query_giving<FolderBid>(22, split_urls)};
}

}  // namespace weir::nexmark
