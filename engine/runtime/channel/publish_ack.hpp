#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <tuple>
#include <vector>

#include "schema/rejection.hpp"

namespace weir {

/// What has become of a channel's rows.
struct PublishAck {
  struct Fault {
    /// Among the channel's rows, from 1.
    std::uint64_t row;
    /// Where a rejected row came from, or the statement at which a row has failed.
    std::string source;
    /// Only a rejected row has one.
    std::optional<RejectCode> code;
    std::string message;
  };
  static constexpr std::size_t kMostFaults = 20;

  std::uint64_t rows() const { return accepted + rejected + failed; }
  auto counts() { return std::tie(accepted, rejected, failed); }

  void add_reject(std::string_view source, const Rejection& why) {
    ++rejected;
    if (faults.size() < kMostFaults)
      faults.push_back({rows(), std::string(source), why.code, std::string(why.message)});
  }

  std::uint64_t accepted = 0;
  std::uint64_t rejected = 0;
  /// Live rows that were taken and then led to a row error. They are not among the accepted.
  std::uint64_t failed = 0;
  /// Those of all three kinds that an earlier request with the same key had brought.
  std::uint64_t repeated = 0;
  /// The first few.
  std::vector<Fault> faults;
  /// False if the project, or its input, ended before the channel did.
  bool is_complete = false;
  /// Why the rows were not taken, if a cluster could not store them or there was no room for their key.
  std::string failure;
  /// Whether that earlier request had other rows.
  bool is_conflict = false;
};

}  // namespace weir
