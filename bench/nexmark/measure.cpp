#include "measure.hpp"

#include <algorithm>
#include <ctime>
#include <fstream>
#include <sstream>

#include <fmt/core.h>

#include "../memory.hpp"

namespace weir::nexmark {
namespace {

std::string sql_of(std::string_view name) {
  const std::string path = fmt::format("{}/{}.sql", WEIR_NEXMARK_QUERIES, name);
  std::ostringstream text;
  if (!(text << std::ifstream(path).rdbuf())) throw Error("cannot read " + path);
  return text.str();
}

Project prepare(const Query& query, const Events& events) {
  Project project = Project::compile(sql_of("inputs") + sql_of(query.name()));
  if (std::ranges::count(project.table_names(), "Labels") > 0) {
    const auto labels = project.input<Label>("Labels");
    for (const Label& label : events.labels) labels.push(label);
  }
  return project;
}

/// Pushes all the events, and returns the seconds of processor time that this took.
double run(Project& project, const Events& events) {
  const auto persons = project.input<Person>("Persons");
  const auto auctions = project.input<Auction>("Auctions");
  const auto bids = project.input<Bid>("Bids");
  const Person* person = events.persons.data();
  const Auction* auction = events.auctions.data();
  const Bid* bid = events.bids.data();

  const std::clock_t start = std::clock();
  for (const Kind kind : events.order) {
    switch (kind) {
      case Kind::Person: persons.push(*person++); break;
      case Kind::Auction: auctions.push(*auction++); break;
      case Kind::Bid: bids.push(*bid++); break;
    }
  }
  project.finish();
  return static_cast<double>(std::clock() - start) / CLOCKS_PER_SEC;
}

void require_same(const Query& query, Digest found, Digest expected) {
  if (found == expected) return;
  throw Error(fmt::format("{} gave {} rows with the checksum {}, but its model {} with {}", query.name(),
                          found.rows, found.checksum, expected.rows, expected.checksum));
}

Measurement check(const Query& query, const Events& events) {
  Results found(query.key_columns), expected(query.key_columns);
  Project project = prepare(query, events);
  const Subscription subscription = query.subscribe_to_check(project, found);
  run(project, events);
  query.model(events, expected);
  require_same(query, found.given(), expected.given());
  require_same(query, found.standing(), expected.standing());
  return {.rows_given = found.given().rows, .standing = found.standing()};
}

void time_round(const Query& query, const Events& events, Measurement& measurement) {
  const bench::MemoryWatch memory;
  std::uint64_t rows = 0;
  Project project = prepare(query, events);
  const Subscription subscription = query.subscribe_to_count(project, rows);
  const double seconds = run(project, events);
  if (rows != measurement.rows_given)
    throw Error(fmt::format("{} gave {} rows, and then {}", query.name(), measurement.rows_given, rows));

  measurement.events_per_second =
      std::max(measurement.events_per_second, static_cast<double>(events.order.size()) / seconds);
  measurement.peak_mebibytes = std::max(measurement.peak_mebibytes, memory.peak());
}

}  // namespace

Measurement measure(const Query& query, const Events& events, int rounds) {
  Measurement measurement = check(query, events);
  for (int round = 0; round < rounds; ++round) time_round(query, events, measurement);
  return measurement;
}

}  // namespace weir::nexmark
