#include "connectors/generate/trade_generator.hpp"

#include <algorithm>
#include <string_view>

#include "base/hash.hpp"

namespace weir {
namespace {

// In the order of the schema.
enum TradeColumn { kTime, kSymbol, kPrice, kSize, kBid, kAsk, kVenue };

constexpr std::array<std::string_view, 5> kVenues{"NYSE", "NASDAQ", "ARCA", "BATS", "IEX"};
constexpr std::int64_t kMinBidCents = 100;
constexpr std::int64_t kRoundLot = 100;

// The stride shares no factor with 26, so no two of the first 26^4 symbols are equal.
std::array<char, 4> symbol_at(std::size_t index) {
  constexpr std::uint64_t kStride = 104'729;
  std::uint64_t number = (index + 1) * kStride;
  std::array<char, 4> symbol{};
  for (char& letter : symbol) {
    letter = static_cast<char>('A' + (number % 26));
    number /= 26;
  }
  return symbol;
}

double dollars(std::int64_t cents) { return static_cast<double>(cents) / 100; }

}  // namespace

Schema TradeGenerator::schema() {
  return {{"time", Type::Timestamp}, {"symbol", Type::string(4)}, {"price", Type::Double},
          {"size", Type::Long},      {"bid", Type::Double},       {"ask", Type::Double},
          {"venue", Type::string(6)}};
}

TradeGenerator::TradeGenerator(const Options& options)
    : row_(layout_.size()),
      random_state_(options.seed),
      next_time_(options.start),
      mean_gap_(options.mean_gap) {
  for (std::size_t i = 0; i < options.symbols; ++i)
    listings_.push_back({symbol_at(i), 1'000 + draw_below(49'000)});
}

const std::byte* TradeGenerator::next() {
  // The lesser of two draws makes some symbols much busier than others.
  const std::int64_t first_pick = draw_below(listings_.size());
  Listing& listing = listings_[std::min(first_pick, draw_below(listings_.size()))];
  listing.bid_cents = std::max(kMinBidCents, listing.bid_cents + draw_below(5) - 2);
  const std::int64_t spread = 1 + draw_below(3);
  const std::int64_t price = listing.bid_cents + draw_below(spread + 1);
  const bool is_odd_lot = draw_below(4) == 0;
  const std::int64_t size = is_odd_lot ? 1 + draw_below(kRoundLot - 1) : kRoundLot * (1 + draw_below(10));

  std::byte* row = row_.data();
  layout_[kTime].place.store(row, next_time_);
  layout_[kSymbol].place.store(row, Text{listing.symbol.data(), listing.symbol.size()});
  layout_[kPrice].place.store(row, dollars(price));
  layout_[kSize].place.store(row, size);
  layout_[kBid].place.store(row, dollars(listing.bid_cents));
  layout_[kAsk].place.store(row, dollars(listing.bid_cents + spread));
  layout_[kVenue].place.store(row, Text::of(kVenues[draw_below(kVenues.size())]));
  next_time_ = shifted(next_time_, draw_below((2 * mean_gap_) + 1));
  return row;
}

// SplitMix64, scaled to the limit by a multiplication.
std::int64_t TradeGenerator::draw_below(std::uint64_t limit) {
  std::uint64_t bits = random_state_ += kHashMultiplier;
  bits = (bits ^ (bits >> 30U)) * 0xBF58476D1CE4E5B9;
  bits = (bits ^ (bits >> 27U)) * 0x94D049BB133111EB;
  bits ^= bits >> 31U;
  return static_cast<std::int64_t>((static_cast<__uint128_t>(bits) * limit) >> 64U);
}

}  // namespace weir
