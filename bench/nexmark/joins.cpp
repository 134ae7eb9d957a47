// Models of the queries that only join.
#include "by_id.hpp"
#include "query.hpp"

namespace weir::nexmark {
namespace {

struct LocalSeller {
  std::string_view name, city, state;
  std::int64_t id;
};
NEXMARK_COLUMNS(LocalSeller, name, city, state, id)

void find_local_sellers(const Events& events, Results& results) {
  for (const Auction& auction : events.auctions) {
    const Person* seller = find_by_id(events.persons, auction.seller);
    if (seller == nullptr || auction.category != 10) continue;
    if (seller->state == "OR" || seller->state == "ID" || seller->state == "CA")
      results.add(seller->name, seller->city, seller->state, auction.id);
  }
}

struct LabelledBid {
  std::int64_t auction, bidder, price;
  Timestamp date_time;
  std::string_view label;
};
NEXMARK_COLUMNS(LabelledBid, auction, bidder, price, date_time, label)

void label_bids(const Events& events, Results& results) {
  for (const Bid& bid : events.bids) {
    if (const Label* label = find_by_id(events.labels, bid.auction % 10'000))
      results.add(bid.auction, bid.bidder, bid.price, bid.date_time, label->label);
  }
}

struct ExpandedBid {
  std::int64_t auction, bidder, price;
  std::string_view channel, url;
  Timestamp date_time;
  std::string_view extra, item, description;
  std::int64_t initial_bid, reserve;
  Timestamp auction_time, expires;
  std::int64_t seller, category;
  std::string_view auction_extra;
};
NEXMARK_COLUMNS(ExpandedBid, auction, bidder, price, channel, url, date_time, extra, item, description,
                initial_bid, reserve, auction_time, expires, seller, category, auction_extra)

void expand_bids(const Events& events, Results& results) {
  for (const Bid& bid : events.bids) {
    const Auction* auction = find_by_id(events.auctions, bid.auction);
    if (auction == nullptr || auction->category != 10) continue;
    results.add(bid.auction, bid.bidder, bid.price, bid.channel, bid.url, bid.date_time, bid.extra,
                auction->item, auction->description, auction->initial_bid, auction->reserve,
                auction->date_time, auction->expires, auction->seller, auction->category, auction->extra);
  }
}

}  // namespace

std::vector<Query> join_queries() {
  return {query_giving<LocalSeller>(3, find_local_sellers), query_giving<LabelledBid>(13, label_bids),
          query_giving<ExpandedBid>(20, expand_bids)};
}

}  // namespace weir::nexmark
