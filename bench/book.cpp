#include "book.hpp"

#include "timing.hpp"
#include "workloads.hpp"

namespace weir::bench {
namespace {

constexpr std::size_t kDepth = 5;
constexpr std::size_t kUntimedMessages = 1'024;
constexpr std::size_t kTimedMessages = 900'000;

struct Level {
  double price;
  std::int64_t size;
  std::int64_t orders;
};
WEIR_FIELDS(Level, price, size, orders)

struct Best {
  static constexpr std::string_view kStream = "book/Best";

  std::string_view symbol;
  std::optional<double> bid;
  std::optional<std::int64_t> bid_size;
  std::optional<double> ask;
  std::optional<std::int64_t> ask_size;

  double checksum() const {
    return bid.value_or(0) * static_cast<double>(bid_size.value_or(0)) +
           2 * ask.value_or(0) * static_cast<double>(ask_size.value_or(0));
  }
};
WEIR_FIELDS(Best, symbol, bid, bid_size, ask, ask_size)

struct Levels {
  static constexpr std::string_view kStream = "book/Levels";

  std::string_view symbol;
  std::vector<Level> bids;
  std::vector<Level> asks;

  double checksum() const {
    double sum = 0;
    for (const Level& level : bids) sum += level.price * static_cast<double>(level.size + level.orders);
    for (const Level& level : asks) sum += level.price * static_cast<double>(level.size - level.orders);
    return sum;
  }
};
WEIR_FIELDS(Levels, symbol, bids, asks)

/// The usual fast design: a flat hash table of orders, and for each side a sorted array of levels with the
/// best last, which is searched from that end. It trusts its feed, and so checks nothing.
template <class Output>
class BookByHand {
 public:
  explicit BookByHand(std::function<void(const Output&)> emit) : emit_(std::move(emit)) {}

  void push(const BookMessage& message) {
    Book& book = books_[message.symbol];
    const std::size_t rank = message.action.front() == 'a' ? add(book, message) : reduce(book, message);
    if (rank >= (std::same_as<Output, Best> ? 1 : kDepth)) return;
    output_.symbol = message.symbol;
    describe(book, output_);
    emit_(output_);
  }

 private:
  struct Order {
    double price;
    std::int64_t size;
    bool is_buy;
  };
  struct Book {
    boost::unordered_flat_map<std::int64_t, Order> orders;
    std::vector<Level> bids;
    std::vector<Level> asks;
  };

  /// Returns the number of levels that are better than the order.
  static std::size_t rank_of(const std::vector<Level>& side, const Order& order) {
    const double sign = order.is_buy ? 1 : -1;
    const auto is_no_better = [&](const Level& level) { return sign * level.price <= sign * order.price; };
    return std::find_if(side.rbegin(), side.rend(), is_no_better) - side.rbegin();
  }

  static std::size_t add(Book& book, const BookMessage& message) {
    const Order order{message.price, message.size, message.side.front() == 'b'};
    book.orders.emplace(message.order_id, order);
    std::vector<Level>& side = order.is_buy ? book.bids : book.asks;
    const std::size_t rank = rank_of(side, order);
    const auto better = side.end() - static_cast<std::ptrdiff_t>(rank);
    if (better != side.begin() && better[-1].price == order.price) {
      better[-1].size += order.size;
      ++better[-1].orders;
    } else {
      side.insert(better, {order.price, order.size, 1});
    }
    return rank;
  }

  static std::size_t reduce(Book& book, const BookMessage& message) {
    const auto found = book.orders.find(message.order_id);
    Order& order = found->second;
    std::vector<Level>& side = order.is_buy ? book.bids : book.asks;
    const std::size_t rank = rank_of(side, order);
    const auto level = side.end() - 1 - static_cast<std::ptrdiff_t>(rank);
    level->size -= message.size;
    order.size -= message.size;
    if (order.size != 0) return rank;
    book.orders.erase(found);
    if (--level->orders == 0) side.erase(level);
    return rank;
  }

  static void describe(const Book& book, Best& best) {
    best = {best.symbol, {}, {}, {}, {}};
    if (!book.bids.empty())
      std::tie(best.bid, best.bid_size) = std::tie(book.bids.back().price, book.bids.back().size);
    if (!book.asks.empty())
      std::tie(best.ask, best.ask_size) = std::tie(book.asks.back().price, book.asks.back().size);
  }

  static void describe(const Book& book, Levels& levels) {
    for (const auto& [from, to] : {std::pair(&book.bids, &levels.bids), std::pair(&book.asks, &levels.asks)})
      to->assign(from->rbegin(),
                 from->rbegin() + static_cast<std::ptrdiff_t>(std::min(kDepth, from->size())));
  }

  BySymbol<Book> books_;
  Output output_;
  std::function<void(const Output&)> emit_;
};

template <class Output>
class BookInWeir {
 public:
  template <class Callback>
  explicit BookInWeir(Callback emit)
      : output_(project_.subscribe<Output>(Output::kStream, std::move(emit))) {}

  void push(const BookMessage& message) const { feed_.push(message); }

 private:
  Project project_ = Project::compile(fmt::format(R"(
    CREATE INPUT STREAM Feed (time timestamp, symbol string, action string, order_id long, side string,
                              price double, size long) TIME time;
    LOAD MODULE 'order_book' AS book INPUT Messages = Feed PARAMETERS depth = {};)",
                                                  kDepth));
  Input<BookMessage> feed_ = project_.input<BookMessage>("Feed");
  Subscription output_;
};

/// A short feed is run several times, each in a new book. Its first messages are not timed, as a project
/// compiles its pipelines when rows first reach them.
template <template <class> class Book, class Output>
Round run(std::span<const BookMessage> feed) {
  const std::span timed = feed.subspan(kUntimedMessages);
  const std::size_t passes = 1 + kTimedMessages / timed.size();
  Round round;
  double nanoseconds_per_row = 0;
  for (std::size_t pass = 0; pass < passes; ++pass) {
    Book<Output> book([&round](const Output& output) { round.add({output.symbol, output.checksum()}); });
    for (const BookMessage& message : feed.first(kUntimedMessages)) book.push(message);
    round.time(passes * timed.size(), [&] {
      for (const BookMessage& message : timed) book.push(message);
    });
    nanoseconds_per_row += round.nanoseconds_per_row;
  }
  round.nanoseconds_per_row = nanoseconds_per_row;
  return round;
}

template <class Output>
void compare_books(std::string_view name, std::span<const BookMessage> feed) {
  compare(
      name, "by hand", [&] { return run<BookByHand, Output>(feed); },
      [&] { return run<BookInWeir, Output>(feed); });
}

}  // namespace

void measure_book(std::span<const BookMessage> feed) {
  if (feed.size() < 10 * kUntimedMessages) throw Error("the order book's feed is too short to time");
  compare_books<Best>("book, best prices", feed);
  compare_books<Levels>("book, five levels", feed);
}

}  // namespace weir::bench
