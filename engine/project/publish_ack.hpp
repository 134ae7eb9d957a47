// The acknowledgement that tells a publisher what became of its rows.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <tuple>
#include <vector>

#include "schema/rejection.hpp"

namespace weir {

struct PublishAck {
  struct Fault {
    /// The row's number within the channel, from 1.
    std::uint64_t row;
    /// Where a rejected row came from, or the statement at which a row has failed.
    std::string source;
    /// Set only for a rejected row.
    std::optional<RejectCode> code;
    std::string message;
  };
  static constexpr std::size_t kMaxFaults = 20;

  std::uint64_t rows() const { return accepted + rejected + failed; }
  auto counts() { return std::tie(accepted, rejected, failed, late); }

  void add_reject(std::string_view source, const Rejection& why) {
    ++rejected;
    if (faults.size() < kMaxFaults)
      faults.push_back({rows(), std::string(source), why.code, std::string(why.message)});
  }

  std::uint64_t accepted = 0;
  std::uint64_t rejected = 0;
  /// Live rows that were not rejected, but then caused a row error. They are not counted in `accepted`.
  std::uint64_t failed = 0;
  /// How many of the accepted and failed rows were late. A row that a window leaves out has not failed.
  std::uint64_t late = 0;
  /// How many of the rows counted above are duplicates from an earlier request with the same Idempotency-Key.
  std::uint64_t repeated = 0;
  /// The first kMaxFaults rejected or failed rows.
  std::vector<Fault> faults;
  /// False if the project, or its input, ended before the channel did.
  bool is_complete = false;
  /// Why the rows were not taken, if a cluster could not store them or there was no room for their key.
  std::string failure;
  /// Whether an earlier request with the same Idempotency-Key had different rows.
  bool is_conflict = false;
};

}  // namespace weir
