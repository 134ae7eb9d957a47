#include "book_feed.hpp"

#include <algorithm>
#include <array>
#include <fstream>
#include <random>
#include <sstream>
#include <unordered_set>

namespace weir::bench {

std::vector<BookMessage> generated_book_feed() {
  constexpr std::size_t kMessages = 1'000'000;
  constexpr std::size_t kUsualOrders = 2'000;
  constexpr auto kSymbols = std::to_array<std::string_view>({"ACME", "BOLT", "COG", "DYNA"});
  std::mt19937_64 random(13);
  std::geometric_distribution<std::int64_t> ticks_away(0.1);
  std::geometric_distribution<std::size_t> age(0.02);
  std::vector<BookMessage> messages;
  std::vector<BookMessage> resting;
  for (Timestamp time; messages.size() < kMessages; messages.back().time = time) {
    time += std::chrono::microseconds(random() % 100);
    if (random() % (2 * kUsualOrders) >= resting.size()) {
      const bool buys = random() % 2 == 0;
      const std::int64_t cents = 10'000 + (buys ? -1 : 1) * (1 + ticks_away(random));
      resting.push_back({time, kSymbols[random() % kSymbols.size()], "add", std::ssize(messages),
                         buys ? "buy" : "sell", static_cast<double>(cents) / 100,
                         static_cast<std::int64_t>(100 * (1 + random() % 5))});
      messages.push_back(resting.back());
      continue;
    }
    const auto order = resting.end() - 1 - static_cast<std::ptrdiff_t>(age(random) % resting.size());
    BookMessage& message = messages.emplace_back(*order);
    const bool executes = random() % 10 == 0;
    message.action = executes ? "execute" : "cancel";
    if (executes) message.size = 100;
    order->size -= message.size;
    if (order->size == 0) resting.erase(order);
  }
  return messages;
}

std::vector<BookMessage> lobster_feed(const std::string& path) {
  enum Type { Add = 1, Execute = 4 };
  std::ifstream file(path);
  if (!file) throw Error("cannot read " + path);
  std::vector<BookMessage> messages;
  std::unordered_set<std::int64_t> added;
  for (std::string line; std::getline(file, line);) {
    std::ranges::replace(line, ',', ' ');
    double seconds = 0;
    std::int64_t type = 0, id = 0, size = 0, price = 0, direction = 0;
    if (!(std::istringstream(line) >> seconds >> type >> id >> size >> price >> direction))
      throw Error(path + " is not an uncompressed LOBSTER message file");
    if (type == Add) added.insert(id);
    if (type > Execute || !added.contains(id)) continue;
    const std::string_view reduction = type == Execute ? "execute" : "cancel";
    messages.push_back({Timestamp(std::chrono::round<Interval>(std::chrono::duration<double>(seconds))),
                        "STOCK", type == Add ? "add" : reduction, id, direction > 0 ? "buy" : "sell",
                        static_cast<double>(price) / 10'000, size});
  }
  return messages;
}

}  // namespace weir::bench
