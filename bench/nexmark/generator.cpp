#include "generator.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <random>
#include <string>

#include <fmt/core.h>

namespace weir::nexmark {
namespace {

using std::chrono::milliseconds;

constexpr std::int64_t kEventsPerMillisecond = 10;
constexpr std::int64_t kCycle = 50;  // Events in a cycle: a person, the auctions, and then bids.
constexpr std::int64_t kAuctionsPerCycle = 3;
constexpr std::int64_t kFirstId = 1'000;
constexpr std::int64_t kActivePersons = 1'000;
constexpr std::int64_t kOpenAuctions = 100;
constexpr std::int64_t kIdsAhead = 10;  // An event may name a person or an auction that is yet to come.
constexpr std::int64_t kIdsPerHotId = 100;
constexpr std::int64_t kFirstCategory = 10;
constexpr std::int64_t kCategories = 5;
constexpr std::int64_t kRareChannels = 10'000;
constexpr std::int64_t kLabels = 10'000;

// The events start just before midnight, so that the queries that group by day see two days.
constexpr Timestamp kStart =
    std::chrono::sys_days(std::chrono::year(2024) / 1 / 3) - std::chrono::seconds(15);

constexpr std::array kFirstNames{"Ada", "Boris", "Carmen", "Dev", "Elin", "Farid", "Grace", "Hugo", "Ines"};
constexpr std::array kLastNames{"Okafor", "Lind", "Moreau", "Tanaka", "Novak", "Reyes", "Quinn", "Haddad"};
constexpr std::array kCities{"Tucson", "Fresno", "San Diego", "Nampa", "Salem", "Eugene", "Tacoma", "Casper"};
constexpr std::array kStates{"AZ", "CA", "ID", "OR", "WA", "WY"};
constexpr std::array kHotChannels{"Apple", "Google", "Facebook", "Baidu"};

class Generator {
 public:
  explicit Generator(std::uint64_t seed) : random_(seed) {
    for (const char* name : kHotChannels) hot_channels_.push_back({name, url()});
    for (std::int64_t i = 0; i < kRareChannels; ++i) {
      Channel& channel = rare_channels_.emplace_back(Channel{fmt::format("channel-{}", i), url()});
      if (!one_in(10)) channel.url += fmt::format("&channel_id={}", below(1'000'000'000));
    }
  }

  Events generate(std::int64_t count) && {
    for (std::int64_t id = 0; id < kLabels; ++id) events_.labels.push_back({id, keep(std::to_string(id))});
    for (std::int64_t i = 0; i < count; ++i) {
      const Timestamp time = kStart + milliseconds(i / kEventsPerMillisecond);
      if (i % kCycle == 0) {
        add_person(time);
      } else if (i % kCycle <= kAuctionsPerCycle) {
        add_auction(time);
      } else {
        add_bid(time);
      }
    }
    return std::move(events_);
  }

 private:
  struct Channel {
    std::string name, url;
  };

  // Braced lists fix the order of the random draws, which function arguments would leave to the compiler.
  void add_person(Timestamp time) {
    const std::array name{one_of(kFirstNames), one_of(kLastNames)};
    const std::array email{word(3, 7), word(3, 5)};
    const std::array card{below(10'000), below(10'000), below(10'000), below(10'000)};
    events_.persons.push_back(
        {.id = kFirstId + std::ssize(events_.persons),
         .name = keep(fmt::format("{} {}", name[0], name[1])),
         .email = keep(fmt::format("{}@{}.example", email[0], email[1])),
         .credit_card = keep(fmt::format("{:04} {:04} {:04} {:04}", card[0], card[1], card[2], card[3])),
         .city = one_of(kCities),
         .state = one_of(kStates),
         .date_time = time,
         .extra = padding(135)});
    events_.order.push_back(Kind::Person);
  }

  void add_auction(Timestamp time) {
    constexpr std::int64_t kMeanLife = kOpenAuctions * kCycle / kAuctionsPerCycle / kEventsPerMillisecond;
    const std::int64_t initial_bid = price();
    events_.auctions.push_back(
        {.id = kFirstId + std::ssize(events_.auctions),
         .item = keep(word(3, 20)),
         .description = keep(word(3, 100)),
         .initial_bid = initial_bid,
         .reserve = initial_bid + price(),
         .date_time = time,
         .expires = time + milliseconds(1 + below(2 * kMeanLife)),
         .seller = one_in(4) ? recent_id(events_.persons, kActivePersons) : hot_id(events_.persons),
         .category = kFirstCategory + below(kCategories),
         .extra = padding(390)});
    events_.order.push_back(Kind::Auction);
  }

  void add_bid(Timestamp time) {
    const Channel& channel = one_of(one_in(2) ? hot_channels_ : rare_channels_);
    events_.bids.push_back(
        {.auction = one_in(2) ? recent_id(events_.auctions, kOpenAuctions) : hot_id(events_.auctions),
         // The hot bidder is not the hot seller.
         .bidder = one_in(4) ? recent_id(events_.persons, kActivePersons) : hot_id(events_.persons) + 1,
         .price = price(),
         .channel = keep(channel.name),
         .url = keep(channel.url),
         .date_time = time,
         .extra = padding(68)});
    events_.order.push_back(Kind::Bid);
  }

  static std::int64_t hot_id(const auto& so_far) {
    return kFirstId + (std::ssize(so_far) - 1) / kIdsPerHotId * kIdsPerHotId;
  }

  std::int64_t recent_id(const auto& so_far, std::int64_t most) {
    const std::int64_t recent = std::min<std::int64_t>(std::ssize(so_far), most);
    return kFirstId + std::ssize(so_far) - recent + below(recent + kIdsAhead);
  }

  /// Returns a price in cents, equally likely in each power of ten from one dollar to a million.
  std::int64_t price() {
    const double fraction = static_cast<double>(random_() >> 11U) * 0x1p-53;
    return std::llround(100 * std::pow(10.0, 6 * fraction));
  }

  std::string url() {
    const std::array folders{word(3, 5), word(3, 5), word(3, 5)};
    return fmt::format("https://www.example.com/{}/{}/{}/item.htm?query=1", folders[0], folders[1],
                       folders[2]);
  }

  std::string word(std::int64_t shortest, std::int64_t longest) {
    std::string letters(shortest + below(longest - shortest + 1), ' ');
    for (char& letter : letters) letter = static_cast<char>('a' + below(26));
    return letters;
  }

  std::string_view padding(std::int64_t mean) { return keep(word(mean - mean / 5, mean + mean / 5)); }

  std::string_view keep(std::string_view text) const {
    auto* copy = static_cast<char*>(events_.text->allocate(text.size(), 1));
    std::ranges::copy(text, copy);
    return {copy, text.size()};
  }

  template <class Choices>
  const Choices::value_type& one_of(const Choices& choices) {
    return choices[below(std::ssize(choices))];
  }

  bool one_in(std::int64_t odds) { return below(odds) == 0; }
  std::int64_t below(std::int64_t limit) { return static_cast<std::int64_t>(random_() % limit); }

  std::mt19937_64 random_;
  std::vector<Channel> hot_channels_, rare_channels_;
  Events events_;
};

}  // namespace

Events generate_events(std::int64_t count, std::uint64_t seed) { return Generator(seed).generate(count); }

}  // namespace weir::nexmark
