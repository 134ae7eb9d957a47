// The rows of the Nexmark auction benchmark: persons, auctions and bids.
#pragma once

#include <chrono>
#include <cstdint>
#include <memory>
#include <memory_resource>
#include <string_view>
#include <tuple>
#include <vector>

#include "weir/weir.hpp"

/// Expands to WEIR_FIELDS, and defines `columns_of`, which returns a struct's members as a tuple.
#define NEXMARK_COLUMNS(Struct, ...)          \
  WEIR_FIELDS(Struct, __VA_ARGS__)            \
  inline auto columns_of(const Struct& row) { \
    const auto& [__VA_ARGS__] = row;          \
    return std::tie(__VA_ARGS__);             \
  }

namespace weir::nexmark {

struct Person {
  std::int64_t id;
  std::string_view name, email, credit_card, city, state;
  Timestamp date_time;
  std::string_view extra;
};
NEXMARK_COLUMNS(Person, id, name, email, credit_card, city, state, date_time, extra)

struct Auction {
  std::int64_t id;
  std::string_view item, description;
  std::int64_t initial_bid, reserve;
  Timestamp date_time, expires;
  std::int64_t seller, category;
  std::string_view extra;
};
NEXMARK_COLUMNS(Auction, id, item, description, initial_bid, reserve, date_time, expires, seller, category,
                extra)

struct Bid {
  std::int64_t auction, bidder, price;
  std::string_view channel, url;
  Timestamp date_time;
  std::string_view extra;
};
NEXMARK_COLUMNS(Bid, auction, bidder, price, channel, url, date_time, extra)

/// A row of the table that q13 joins.
struct Label {
  std::int64_t id;
  std::string_view label;
};
NEXMARK_COLUMNS(Label, id, label)

enum class Kind : std::uint8_t { Person, Auction, Bid };

/// Each list is in the order of its times, which are whole milliseconds.
struct Events {
  std::vector<Person> persons;
  std::vector<Auction> auctions;
  std::vector<Bid> bids;
  std::vector<Label> labels;
  /// Which list each event comes from.
  std::vector<Kind> order;
  /// Owns the text that the rows' string views point to.
  std::unique_ptr<std::pmr::memory_resource> text = std::make_unique<std::pmr::monotonic_buffer_resource>();
};

inline std::int64_t epoch_milliseconds(Timestamp time) {
  return std::chrono::floor<std::chrono::milliseconds>(time).time_since_epoch().count();
}

}  // namespace weir::nexmark
