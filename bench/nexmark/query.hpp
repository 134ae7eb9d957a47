// Describes a Nexmark query, and lists the queries by family.
#pragma once

#include <string>

#include <fmt/core.h>

#include "results.hpp"

namespace weir::nexmark {

/// One file of queries/, whose output is the stream `Results`.
struct Query {
  int number;
  std::size_t key_columns;
  /// The query's model, which computes the same rows in the plainest C++.
  void (*model)(const Events&, Results&);
  Subscription (*subscribe_to_check)(Project&, Results&);
  Subscription (*subscribe_to_count)(Project&, std::uint64_t& rows);

  std::string name() const { return fmt::format("q{}", number); }
};

template <class Result>
Query query_giving(int number, void (*model)(const Events&, Results&), std::size_t key_columns = 0) {
  const auto check = [](Project& project, Results& results) {
    return project.subscribe<Result>("Results", [&results](const Result& result) {
      std::apply([&](const auto&... values) { results.add(values...); }, columns_of(result));
    });
  };
  const auto count = [](Project& project, std::uint64_t& rows) {
    return project.subscribe<Result>("Results", [&rows](const Result& result) {
      asm volatile("" : : "r"(&result) : "memory");  // Forces the compiler to fill the struct.
      ++rows;
    });
  };
  return {number, key_columns, model, check, count};
}

std::vector<Query> projection_queries();
std::vector<Query> join_queries();
std::vector<Query> window_queries();
std::vector<Query> statistics_queries();
std::vector<Query> ranking_queries();

}  // namespace weir::nexmark
