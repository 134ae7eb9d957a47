// Models of the queries that keep running totals of bids.
#include <algorithm>
#include <array>
#include <limits>
#include <map>
#include <set>

#include "calendar.hpp"
#include "query.hpp"

namespace weir::nexmark {
namespace {

enum Band : std::uint8_t { kAll, kLow, kMiddle, kHigh };

Band band_of(const Bid& bid) {
  if (bid.price < 10'000) return kLow;
  return bid.price < 1'000'000 ? kMiddle : kHigh;
}

class Crowd {
 public:
  void add(const Bid& bid) {
    for (const Band band : {kAll, band_of(bid)}) {
      ++bids_[band];
      bidders_[band].insert(bid.bidder);
      auctions_[band].insert(bid.auction);
    }
  }

  void report(Results& results, const auto&... first_columns) const {
    results.add(first_columns..., bids_[kAll], bids_[kLow], bids_[kMiddle], bids_[kHigh],
                std::ssize(bidders_[kAll]), std::ssize(bidders_[kLow]), std::ssize(bidders_[kMiddle]),
                std::ssize(bidders_[kHigh]), std::ssize(auctions_[kAll]), std::ssize(auctions_[kLow]),
                std::ssize(auctions_[kMiddle]), std::ssize(auctions_[kHigh]));
  }

 private:
  std::array<std::int64_t, 4> bids_{};
  std::array<std::set<std::int64_t>, 4> bidders_, auctions_;
};

struct DayReport {
  std::string_view day;
  std::int64_t bids, low_bids, middle_bids, high_bids;
  std::int64_t bidders, low_bidders, middle_bidders, high_bidders;
  std::int64_t auctions, low_auctions, middle_auctions, high_auctions;
};
NEXMARK_COLUMNS(DayReport, day, bids, low_bids, middle_bids, high_bids, bidders, low_bidders, middle_bidders,
                high_bidders, auctions, low_auctions, middle_auctions, high_auctions)

void report_days(const Events& events, Results& results) {
  std::map<std::string, Crowd> crowds;
  for (const Bid& bid : events.bids) {
    const std::string day = day_text(bid.date_time);
    Crowd& crowd = crowds[day];
    crowd.add(bid);
    crowd.report(results, day);
  }
}

struct ChannelReport {
  std::string_view channel, day, minute;
  std::int64_t bids, low_bids, middle_bids, high_bids;
  std::int64_t bidders, low_bidders, middle_bidders, high_bidders;
  std::int64_t auctions, low_auctions, middle_auctions, high_auctions;
};
NEXMARK_COLUMNS(ChannelReport, channel, day, minute, bids, low_bids, middle_bids, high_bids, bidders,
                low_bidders, middle_bidders, high_bidders, auctions, low_auctions, middle_auctions,
                high_auctions)

void report_channels(const Events& events, Results& results) {
  std::map<std::pair<std::string_view, std::string>, Crowd> crowds;
  for (const Bid& bid : events.bids) {
    const std::string day = day_text(bid.date_time);
    Crowd& crowd = crowds[{bid.channel, day}];
    crowd.add(bid);
    crowd.report(results, bid.channel, day, minute_text(bid.date_time));
  }
}

struct AuctionReport {
  std::int64_t auction;
  std::string_view day;
  std::int64_t bids, low_bids, middle_bids, high_bids, lowest, highest, mean_price, total;
};
NEXMARK_COLUMNS(AuctionReport, auction, day, bids, low_bids, middle_bids, high_bids, lowest, highest,
                mean_price, total)

void report_auctions(const Events& events, Results& results) {
  struct Prices {
    std::array<std::int64_t, 4> bids{};
    std::int64_t lowest = std::numeric_limits<std::int64_t>::max(), highest = 0, total = 0;
  };
  std::map<std::pair<std::int64_t, std::string>, Prices> groups;
  for (const Bid& bid : events.bids) {
    const std::string day = day_text(bid.date_time);
    auto& [bids, lowest, highest, total] = groups[{bid.auction, day}];
    ++bids[kAll];
    ++bids[band_of(bid)];
    lowest = std::min(lowest, bid.price);
    highest = std::max(highest, bid.price);
    total += bid.price;
    results.add(bid.auction, day, bids[kAll], bids[kLow], bids[kMiddle], bids[kHigh], lowest, highest,
                total / bids[kAll], total);
  }
}

}  // namespace

std::vector<Query> statistics_queries() {
  return {query_giving<DayReport>(15, report_days, /*key_columns=*/1),
          query_giving<ChannelReport>(16, report_channels, /*key_columns=*/2),
          query_giving<AuctionReport>(17, report_auctions, /*key_columns=*/2)};
}

}  // namespace weir::nexmark
