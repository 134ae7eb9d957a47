// Models of the queries with windows.
#include <algorithm>
#include <map>
#include <set>

#include "query.hpp"

namespace weir::nexmark {
namespace {

constexpr Interval kWidth = std::chrono::seconds(10);

Timestamp start_of(Timestamp time, Interval period = kWidth) {
  return time - time.time_since_epoch() % period;
}

struct HotAuction {
  std::int64_t auction, bids;
};
NEXMARK_COLUMNS(HotAuction, auction, bids)

void find_hot_auctions(const Events& events, Results& results) {
  constexpr Interval kStep = std::chrono::seconds(2);
  std::map<Timestamp, std::map<std::int64_t, std::int64_t>> windows;
  for (const Bid& bid : events.bids) {
    for (Timestamp start = start_of(bid.date_time, kStep); start + kWidth > bid.date_time; start -= kStep)
      ++windows[start][bid.auction];
  }
  for (const auto& [start, counts] : windows) {
    std::int64_t most = 0;
    for (const auto& [auction, bids] : counts) most = std::max(most, bids);
    for (const auto& [auction, bids] : counts) {
      if (bids == most) results.add(auction, bids);
    }
  }
}

struct HighestBid {
  std::int64_t auction, bidder, price;
  Timestamp date_time;
  std::string_view extra;
};
NEXMARK_COLUMNS(HighestBid, auction, bidder, price, date_time, extra)

void find_highest_bids(const Events& events, Results& results) {
  std::map<Timestamp, std::int64_t> highest;
  for (const Bid& bid : events.bids) {
    std::int64_t& price = highest[start_of(bid.date_time)];
    price = std::max(price, bid.price);
  }
  for (const auto& [start, price] : highest) {
    // The BETWEEN in Nexmark's own query includes the first instant of the next window.
    const auto first = std::ranges::lower_bound(events.bids, start, {}, &Bid::date_time);
    for (auto bid = first; bid != events.bids.end() && bid->date_time <= start + kWidth; ++bid) {
      if (bid->price == price) results.add(bid->auction, bid->bidder, bid->price, bid->date_time, bid->extra);
    }
  }
}

struct NewSeller {
  std::int64_t id;
  std::string_view name;
  Timestamp window_start;
};
NEXMARK_COLUMNS(NewSeller, id, name, window_start)

void find_new_sellers(const Events& events, Results& results) {
  std::set<std::pair<std::int64_t, Timestamp>> selling;
  for (const Auction& auction : events.auctions) selling.emplace(auction.seller, start_of(auction.date_time));
  for (const Person& person : events.persons) {
    const Timestamp start = start_of(person.date_time);
    if (selling.contains({person.id, start})) results.add(person.id, person.name, start);
  }
}

struct BidCount {
  std::int64_t bidder, bids;
  Timestamp window_start, window_end;
};
NEXMARK_COLUMNS(BidCount, bidder, bids, window_start, window_end)

void count_by_session(const Events& events, Results& results) {
  std::map<std::int64_t, std::vector<BidCount>> by_bidder;
  for (const Bid& bid : events.bids) {
    std::vector<BidCount>& sessions = by_bidder[bid.bidder];
    if (sessions.empty() || bid.date_time >= sessions.back().window_end)
      sessions.push_back({bid.bidder, 0, bid.date_time, {}});
    ++sessions.back().bids;
    sessions.back().window_end = bid.date_time + kWidth;
  }
  for (const auto& [bidder, sessions] : by_bidder) {
    for (const BidCount& session : sessions)
      results.add(bidder, session.bids, session.window_start, session.window_end);
  }
}

void count_by_period(const Events& events, Results& results) {
  std::map<std::pair<std::int64_t, Timestamp>, std::int64_t> counts;
  for (const Bid& bid : events.bids) ++counts[{bid.bidder, start_of(bid.date_time)}];
  for (const auto& [group, bids] : counts)
    results.add(group.first, bids, group.second, group.second + kWidth);
}

}  // namespace

std::vector<Query> window_queries() {
  return {query_giving<HotAuction>(5, find_hot_auctions), query_giving<HighestBid>(7, find_highest_bids),
          query_giving<NewSeller>(8, find_new_sellers), query_giving<BidCount>(11, count_by_session),
          query_giving<BidCount>(12, count_by_period)};
}

}  // namespace weir::nexmark
