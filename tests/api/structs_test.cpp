#include <limits>

#include "api/ticks.hpp"

namespace weir::testing {
namespace {

using namespace std::chrono_literals;

template <class T>
using Plain = T;

template <template <class> class Holder>
struct Everything {
  Holder<bool> flag;
  Holder<std::int32_t> small;
  Holder<std::int64_t> big;
  Holder<double> real;
  Holder<std::string_view> view;
  Holder<std::string> text;
  Holder<Interval> span;
  Holder<Timestamp> stamp;
  Timestamp time;

  bool operator==(const Everything&) const = default;
};
using Filled = Everything<Plain>;
using Optionals = Everything<std::optional>;
WEIR_FIELDS(Filled, flag, small, big, real, view, text, span, stamp, time)
WEIR_FIELDS(Optionals, flag, small, big, real, view, text, span, stamp, time)

/// Checks that the values come back as they were pushed, both straight from the input and through a query.
template <class Struct>
void check_round_trip(const std::vector<Struct>& values, const std::string& time_clause) {
  Project project = Project::compile(
      "CREATE INPUT STREAM Things (flag bool, small int, big long, real double, view string, text string,"
      "  span interval, stamp timestamp, time timestamp) " +
      time_clause +
      ";"
      "CREATE OUTPUT STREAM Turned AS SELECT time, stamp, span, text, view, real, big, small, flag,"
      "  row_number() OVER () AS n FROM Things;");
  std::vector<int> matches;
  const Struct* pushed = nullptr;
  const auto compare = [&](const Struct& value) { matches.back() += value == *pushed ? 1 : 0; };
  const Subscription straight = project.subscribe<Struct>("Things", compare);
  const Subscription turned = project.subscribe<Struct>("Turned", compare);
  const Input<Struct> things = project.input<Struct>("Things");
  for (const Struct& value : values) {
    pushed = &value;
    matches.push_back(0);
    things.push(value);
  }
  CHECK(matches == std::vector(values.size(), 2));
}

// A plain struct, which Weir reads in place. It has no default constructor, a member that is not a column,
// and its members in another order than the columns.
struct InPlace {
  InPlace(int its_small, std::string_view its_view)
      : view(its_view), flag(its_small % 2 != 0), small(its_small), time(1s * (its_small + 10)) {}

  char unlisted = 'x';
  std::string_view view;
  bool flag;
  std::int32_t small;
  Decimal<30, 2> wide = Decimal<30, 2>::parse("-1234567890123456789012.34");
  Timestamp time;
};
WEIR_FIELDS(InPlace, time, flag, small, wide, view)

struct Line {
  std::string line;
};
WEIR_FIELDS(Line, line)

TEST_CASE("a plain struct that is read in place gives the same rows and errors as a row would") {
  static_assert(detail::Members<InPlace>::kIsPlain && !detail::Members<Filled>::kIsPlain);
  Project project = Project::compile(R"(
    CREATE INPUT STREAM Things (time timestamp, flag bool, small int, wide decimal(30,2), view string) TIME time;
    CREATE OUTPUT STREAM Totals AS
      SELECT time, flag, wide, view, sum(12 // small) OVER w AS total FROM Things WHERE small <> 1
      WINDOW w AS (PARTITION BY time, flag, wide, view ROWS UNBOUNDED PRECEDING);
    CREATE OUTPUT STREAM Lines AS SELECT concat_ws(' ', second(time), flag, wide, view, total) AS line FROM Totals;
    INSERT INTO Lines SELECT errorRow FROM ERRORS;)");
  std::vector<std::string> lines;
  const Subscription reading =
      project.subscribe<Line>("Lines", [&](const Line& row) { lines.push_back(row.line); });
  const Input<InPlace> things = project.input<InPlace>("Things");
  for (const int small : {-3, -3, 0, 1, 2, 2}) things.push({small, small < 0 ? "" : "ab"});
  REQUIRE(lines.size() == 5);
  CHECK(lines[0] == "7 true -1234567890123456789012.34  -4");
  CHECK(lines[1] == "7 true -1234567890123456789012.34  -8");
  CHECK(lines[2].find(R"("small":0,"wide":-1234567890123456789012.34,"view":"ab")") != std::string::npos);
  CHECK(lines[4] == "12 false -1234567890123456789012.34 ab 12");
}

TEST_CASE("members of every type survive a round trip, optional or not") {
  const std::string long_text(100, 'x');
  constexpr auto kMinInt = std::numeric_limits<std::int32_t>::min();
  constexpr auto kMaxLong = std::numeric_limits<std::int64_t>::max();
  for (const char* time_clause : {"TIME time", ""}) {
    CAPTURE(time_clause);
    check_round_trip<Filled>({{true, kMinInt, kMaxLong, -0.25, "né", long_text, -3ns, at(-9), at(1)},
                              {false, 7, -1, 1e300, "", "", 24h, at(9), at(2)}},
                             time_clause);
    check_round_trip<Optionals>({{true, 1, 2, 3.5, "a", long_text, 1s, at(4), at(1)},
                                 {{}, {}, {}, {}, {}, {}, {}, {}, at(2)},
                                 {false, {}, 0, {}, "", {}, 0s, {}, at(3)},
                                 {{}, 0, {}, 0.0, {}, "", {}, at(0), at(4)}},
                                time_clause);
  }
}

constexpr std::string_view kOrders = R"(
  CREATE INPUT STREAM Orders (
    time timestamp, symbol string NOT NULL, venue string DEFAULT 'XNYS', size long NOT NULL DEFAULT 100, note string
  ) TIME time;
  CREATE OUTPUT STREAM Notes AS SELECT note FROM Orders;
)";

struct Order {
  std::optional<std::string> note;
  std::optional<std::int64_t> size;
  std::optional<std::string> venue;
  std::optional<std::string> symbol;
  std::optional<Timestamp> time;

  bool operator==(const Order&) const = default;
};
WEIR_FIELDS(Order, note, size, venue, symbol, time)

struct BareOrder {
  std::string symbol;
  Timestamp time;
};
WEIR_FIELDS(BareOrder, symbol, time)

struct Misfit {
  std::int32_t size;
  std::string Note;
  double price;
};
WEIR_FIELDS(Misfit, size, Note, price)

struct Note {
  std::string note;
};
WEIR_FIELDS(Note, note)

struct Reject {
  std::optional<std::int64_t> size;
  std::string errorCode;
  std::string errorMessage;
  std::string errorSource;
};
WEIR_FIELDS(Reject, size, errorCode, errorMessage, errorSource)

struct RowError {
  Timestamp time;
  std::string statement;
  std::string errorMessage;
  std::string errorRow;
};
WEIR_FIELDS(RowError, time, statement, errorMessage, errorRow)

struct Orders {
  Project project = Project::compile(kOrders);
  Input<Order> input = project.input<Order>("Orders");
  Recorder<Order> orders{project, "Orders"};
};

TEST_CASE_FIXTURE(Orders, "members match by name, in any order, and may be fewer than the columns") {
  const Recorder<BareOrder> bare(project, "Orders");
  const Order order{"at once", 5, "XNAS", "IBM", at(1)};
  input.push(order);
  CHECK(orders.rows() == std::vector{order});
  REQUIRE(bare.rows().size() == 1);
  CHECK(bare.rows()[0].symbol == "IBM");
  CHECK(bare.rows()[0].time == at(1));
}

TEST_CASE_FIXTURE(Orders, "a column with no member takes its DEFAULT, but an empty member is NULL") {
  const Order without_venue{"first", 5, {}, "IBM", at(1)};
  input.push(without_venue);
  project.input<BareOrder>("Orders").push({"KO", at(2)});
  CHECK(orders.rows() == std::vector<Order>{without_venue, {{}, 100, "XNYS", "KO", at(2)}});
}

TEST_CASE_FIXTURE(Orders, "one message lists all the ways in which a struct does not fit") {
  const std::string of_members =
      "the struct does not fit the stream Orders:\n"
      "    member 'size' is int, but its column is long\n"
      "    member 'Note' has no column, though there is 'note'\n"
      "    member 'price' has no column";
  CHECK(error_of([&] { Recorder<Misfit>(project, "Orders"); }) == of_members);
  CHECK(error_of([&] { project.input<Misfit>("Orders"); }) ==
        of_members +
            "\n    column 'time' cannot be NULL, and has no member"
            "\n    column 'symbol' cannot be NULL, and has no member");
}

TEST_CASE_FIXTURE(Orders, "only a stream that exists can be read, and only an input takes pushes") {
  CHECK_CONTAINS(error_of([&] { Recorder<Note>(project, "notes"); }), "did you mean 'Notes'?");
  CHECK_CONTAINS(error_of([&] { project.input<Note>("Notes"); }), "not an input");
}

TEST_CASE_FIXTURE(Orders, "NULL at a member that is not optional is a row error for that subscriber alone") {
  const Recorder<Note> notes(project, "Notes");
  const Recorder<RowError> errors(project, "ERRORS");
  input.push({{}, 1, {}, "IBM", at(1)});
  input.push({"second", 2, {}, "IBM", at(2)});
  CHECK(orders.rows().size() == 2);
  REQUIRE(notes.rows().size() == 1);
  CHECK(notes.rows()[0].note == "second");
  REQUIRE(errors.rows().size() == 1);
  CHECK(errors.rows()[0].time == at(1));
  CHECK_CONTAINS(errors.rows()[0].errorMessage, "'note' is NULL");
  CHECK(errors.rows()[0].errorRow == R"({"note":null})");
}

TEST_CASE_FIXTURE(Orders, "a push that breaks a constraint goes to REJECT, and nowhere else") {
  const Recorder<Reject> rejects(project, "Orders.REJECT");
  input.push({{}, 1, {}, {}, at(1)});
  input.push({{}, 2, {}, "IBM", {}});
  input.push({});
  CHECK(orders.rows().empty());
  REQUIRE(rejects.rows().size() == 3);
  CHECK(rejects.rows()[0].size == 1);
  CHECK(rejects.rows()[0].errorCode == "4");
  CHECK(rejects.rows()[0].errorSource == "push");
  CHECK_CONTAINS(rejects.rows()[0].errorMessage, "'symbol'");
  CHECK_CONTAINS(rejects.rows()[1].errorMessage, "'time'");
  CHECK(rejects.rows()[2].errorCode == "16");
}

TEST_CASE("a row that fails in a query goes to ERRORS, and the next one runs") {
  Project project = with_ticks("CREATE OUTPUT STREAM Shares AS SELECT 12 // n AS n FROM Ticks;");
  const NumberRecorder shares(project, "Shares");
  const Recorder<RowError> errors(project, "ERRORS");
  for (const int n : {3, 0, 4}) project.input<Tick>("Ticks").push({at(1), n});
  CHECK(shares.text() == "4 3");
  REQUIRE(errors.rows().size() == 1);
  CHECK(errors.rows()[0].statement == "<sql>:2");
  CHECK_CONTAINS(errors.rows()[0].errorMessage, "by zero");
}

}  // namespace
}  // namespace weir::testing
