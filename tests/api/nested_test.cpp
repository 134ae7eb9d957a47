// Decimals, blobs, tuples and lists as members of C++ structs.
#include "api/allocation_counter.hpp"
#include "api/ticks.hpp"

namespace weir::testing {
namespace {

using Price = Decimal<10, 4>;

struct Leg {
  std::string venue;
  std::optional<Price> price;
  std::vector<bool> flags;

  bool operator==(const Leg&) const = default;
};
WEIR_FIELDS(Leg, venue, price, flags)

struct Spread {
  Decimal<38, 2> notional;
  std::vector<std::byte> signature;
  std::optional<Leg> hedge;
  std::vector<std::optional<Leg>> legs;
  std::optional<std::vector<std::vector<std::int32_t>>> grid;

  bool operator==(const Spread&) const = default;
};
WEIR_FIELDS(Spread, notional, signature, hedge, legs, grid)

struct Side {
  std::string side;
};
WEIR_FIELDS(Side, side)

struct Sides {
  std::vector<Side> legs;
};
WEIR_FIELDS(Sides, legs)

struct Fault {
  std::string errorMessage;  // NOLINT(readability-identifier-naming)
};
WEIR_FIELDS(Fault, errorMessage)

struct Spreads {
  Project project = Project::compile(
      "CREATE SCHEMA Leg (flags bool[], side string DEFAULT 'buy', price decimal(10,4), venue string(20));"
      "CREATE INPUT STREAM Spreads (grid int[][], legs Leg[], hedge Leg, signature blob, notional "
      "decimal(38,2));");
  Input<Spread> input = project.input<Spread>("Spreads");
  Spread full{Decimal<38, 2>::parse("123456789012345678901234567890.12"),
              {std::byte{0}, std::byte{255}},
              Leg{"a rather long venue", Price::parse("-1.5"), {true, false}},
              {Leg{"X", {}, {}}, std::nullopt, Leg{"Y", Price::from_units(7), {true}}},
              {{{1, 2}, {}, {3}}}};
};

TEST_CASE("a Decimal is exact, or throws") {
  CHECK(Price::parse("181.7").units() == 1'817'000);
  CHECK(Price::from_units(-5).to_string() == "-0.0005");
  CHECK(Price::parse("0.1").to_double() == 0.1);
  CHECK(Price::parse("2") > Price::parse("1.9999"));
  CHECK(error_of([] { Price::parse("0.00001"); }) == "'0.00001' is no decimal(10,4)");
  CHECK(error_of([] { Price::from_units(10'000'000'000); }) == "'1000000.0000' is no decimal(10,4)");
}

TEST_CASE_FIXTURE(Spreads, "nested members survive a round trip, whatever the previous row held") {
  const Recorder<Spread> seen(project, "Spreads");
  const std::vector<Spread> rows{full, {}, full};
  for (const Spread& row : rows) input.push(row);
  CHECK((seen.rows() == rows));
}

TEST_CASE_FIXTURE(
    Spreads, "a tuple's member that the struct lacks takes its DEFAULT, and a NULL inside is a row error") {
  const Recorder<Sides> seen(project, "Spreads");
  const Recorder<Fault> errors(project, "ERRORS");
  input.push(full);
  CHECK(errors.rows().at(0).errorMessage ==
        "'legs[]' is NULL, but the struct's member is not a std::optional");
  full.legs.resize(1);
  input.push(full);
  CHECK(seen.rows().at(0).legs.at(0).side == "buy");
}

TEST_CASE_FIXTURE(Spreads, "a pushed string that is too long is rejected, however deep it lies") {
  const Recorder<Fault> rejects(project, "Spreads.REJECT");
  full.legs.back()->venue.assign(21, 'x');
  input.push(full);
  CHECK_CONTAINS(rejects.rows().at(0).errorMessage, "column 'legs[].venue' is string(20)");
}

TEST_CASE_FIXTURE(Spreads, "a push from a callback leaves the current row's lists as they are") {
  Spread other = full;
  other.legs.assign(50, Leg{"other", {}, {}});
  const Subscription again = project.subscribe<Spread>("Spreads", [&](const Spread& row) {
    if (row != full) return;
    input.push(other);
    input.push(other);
  });
  const Recorder<Spread> seen(project, "Spreads");
  input.push(full);
  CHECK((seen.rows() == std::vector{full, other, other}));
}

TEST_CASE_FIXTURE(Spreads, "pushing and reading lists allocates nothing in the steady state") {
  int rows = 0;
  const Subscription counter = project.subscribe<Spread>("Spreads", [&](const Spread&) { ++rows; });
  input.push(full);
  const auto push_many = [&] {
    for (int i = 0; i < 2000; ++i) input.push(full);
  };
  CHECK(allocations_in(push_many) == 0);
  CHECK(rows == 2001);
}

struct Numbers {
  std::vector<std::int32_t> all;
};
WEIR_FIELDS(Numbers, all)

TEST_CASE("unnesting holds a list once, and not once for each element") {
  for (const std::string statements :
       {"CREATE STREAM O AS SELECT (all[n:]::long[])[1] AS n FROM T, UNNEST(all) AS n;",
        "CREATE STREAM U AS SELECT *, unnest(all)::long AS n FROM T; CREATE STREAM O AS SELECT n FROM U "
        "UNION ALL SELECT len(all) FROM U;"}) {
    Project project = Project::compile("CREATE INPUT STREAM T (all int[]);" + statements);
    const Input<Numbers> input = project.input<Numbers>("T");
    int rows = 0;
    const Subscription counter = project.subscribe<Number>("O", [&](const Number&) { ++rows; });
    input.push({{1}});  // compiles the kernels
    rows = 0;
    const Numbers numbers{std::vector<std::int32_t>(2000, 1)};
    // An arena's blocks have 256 KiB, so a copy for each element would take over a hundred.
    CHECK(allocations_in([&] { input.push(numbers); }) < 80);
    CHECK(rows >= 2000);
  }
}

TEST_CASE("mismatches inside tuples and lists are listed with the others") {
  Project project = Project::compile(
      "CREATE INPUT STREAM S (notional decimal(38,3), signature string, hedge (venue int, Price int, flags "
      "bool[], id int NOT NULL),"
      "  legs int[], grid long[][]);");
  CHECK(error_of([&] { project.input<Spread>("S"); }) ==
        "the struct does not fit the stream S:\n"
        "    member 'notional' is decimal(38,2), but its column is decimal(38,3)\n"
        "    member 'signature' is blob, but its column is string\n"
        "    member 'hedge.venue' is string, but its column is int\n"
        "    member 'hedge.price' has no column, though there is 'Price'\n"
        "    column 'hedge.id' cannot be NULL, and has no member\n"
        "    member 'legs[]' is a struct, but its column is int\n"
        "    member 'grid[][]' is int, but its column is long");
}

}  // namespace
}  // namespace weir::testing
