// Models of the queries that keep the best or the last bids.
#include <algorithm>
#include <deque>
#include <map>
#include <numeric>

#include "by_id.hpp"
#include "query.hpp"

namespace weir::nexmark {
namespace {

/// Calls back with each bid that becomes the highest in an open auction, and with the price that it beats, or
/// 0.
void for_each_lead(const Events& events, const auto& callback) {
  std::map<std::int64_t, std::int64_t> leading;
  for (const Bid& bid : events.bids) {
    const Auction* auction = find_by_id(events.auctions, bid.auction);
    if (auction == nullptr || bid.date_time < auction->date_time || bid.date_time > auction->expires)
      continue;
    std::int64_t& price = leading[auction->id];
    if (bid.price <= price) continue;
    callback(*auction, bid, price);
    price = bid.price;
  }
}

struct CategoryMean {
  std::int64_t category, mean_price;
};
NEXMARK_COLUMNS(CategoryMean, category, mean_price)

void average_categories(const Events& events, Results& results) {
  std::map<std::int64_t, std::pair<std::int64_t, std::int64_t>> categories;
  for_each_lead(events, [&](const Auction& auction, const Bid& bid, std::int64_t beaten) {
    auto& [total, auctions] = categories[auction.category];
    total += bid.price - beaten;
    if (beaten == 0) ++auctions;
    results.add(auction.category, total / auctions);
  });
}

struct SellerMean {
  std::int64_t seller, mean_price;
};
NEXMARK_COLUMNS(SellerMean, seller, mean_price)

Timestamp end_of(const Events& events) {
  if (events.order.back() == Kind::Person) return events.persons.back().date_time;
  return events.order.back() == Kind::Auction ? events.auctions.back().date_time
                                              : events.bids.back().date_time;
}

void average_sellers(const Events& events, Results& results) {
  std::map<std::pair<Timestamp, std::int64_t>, std::pair<std::int64_t, std::int64_t>> sales_by_closing;
  for_each_lead(events, [&](const Auction& auction, const Bid& bid, std::int64_t) {
    if (auction.expires <= end_of(events))
      sales_by_closing[{auction.expires, auction.id}] = {auction.seller, bid.price};
  });
  std::map<std::int64_t, std::deque<std::int64_t>> by_seller;
  for (const auto& [closing, sale] : sales_by_closing) {
    const auto [seller, price] = sale;
    std::deque<std::int64_t>& prices = by_seller[seller];
    prices.push_back(price);
    if (prices.size() > 10) prices.pop_front();
    results.add(seller, std::reduce(prices.begin(), prices.end()) / std::ssize(prices));
  }
}

struct LeadingBid {
  std::int64_t id;
  std::string_view item, description;
  std::int64_t initial_bid, reserve;
  Timestamp date_time, expires;
  std::int64_t seller, category;
  std::string_view extra;
  std::int64_t auction, bidder, price;
  Timestamp bid_time;
  std::string_view bid_extra;
};
NEXMARK_COLUMNS(LeadingBid, id, item, description, initial_bid, reserve, date_time, expires, seller, category,
                extra, auction, bidder, price, bid_time, bid_extra)

void follow_leading_bids(const Events& events, Results& results) {
  for_each_lead(events, [&](const Auction& auction, const Bid& bid, std::int64_t) {
    results.add(auction.id, auction.item, auction.description, auction.initial_bid, auction.reserve,
                auction.date_time, auction.expires, auction.seller, auction.category, auction.extra,
                bid.auction, bid.bidder, bid.price, bid.date_time, bid.extra);
  });
}

void follow_last_bids(const Events& events, Results& results) {
  for (const Bid& bid : events.bids)
    results.add(bid.auction, bid.bidder, bid.price, bid.channel, bid.url, bid.date_time, bid.extra);
}

struct PlacedBid {
  std::int64_t auction, place, bidder, price;
  std::string_view channel, url;
  Timestamp date_time;
  std::string_view extra;
};
NEXMARK_COLUMNS(PlacedBid, auction, place, bidder, price, channel, url, date_time, extra)

void follow_top_bids(const Events& events, Results& results) {
  constexpr std::size_t kPlaces = 10;
  std::map<std::int64_t, std::vector<Bid>> tops;
  for (const Bid& newest : events.bids) {
    std::vector<Bid>& top = tops[newest.auction];
    if (top.size() == kPlaces && newest.price <= top.back().price) continue;
    top.insert(std::ranges::upper_bound(top, newest.price, std::greater(), &Bid::price), newest);
    if (top.size() > kPlaces) top.pop_back();
    std::int64_t place = 0;
    for (const Bid& bid : top) {
      ++place;
      if (bid.price <= newest.price)
        results.add(bid.auction, place, bid.bidder, bid.price, bid.channel, bid.url, bid.date_time,
                    bid.extra);
    }
  }
}

}  // namespace

std::vector<Query> ranking_queries() {
  return {query_giving<CategoryMean>(4, average_categories, /*key_columns=*/1),
          query_giving<SellerMean>(6, average_sellers),
          query_giving<LeadingBid>(9, follow_leading_bids, /*key_columns=*/1),
          query_giving<Bid>(18, follow_last_bids, /*key_columns=*/2),
          query_giving<PlacedBid>(19, follow_top_bids, /*key_columns=*/2)};
}

}  // namespace weir::nexmark
