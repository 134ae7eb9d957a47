// Writes the generated Nexmark events as CSV files.
#pragma once

#include <filesystem>

#include "events.hpp"

namespace weir::nexmark {

/// Writes persons.csv, auctions.csv, bids.csv and labels.csv. Merging the first three by time, with ties in
/// that order, gives the order of the events.
void write_event_files(const Events& events, const std::filesystem::path& folder);

}  // namespace weir::nexmark
