// Finds the offsets of sources among a journal's marks.
#pragma once

#include <string>

#include "journal/writer.hpp"
#include "weir/connector.hpp"

namespace weir {

/// The name of an offset's mark is this, the source's name in the journal, and any part.
constexpr std::string_view kOffsetMark = "offset:";

/// A source's name in the journal. `id` tells it from the input's other sources.
inline std::string source_name(const std::string& input, const std::string& id) {
  return "source:" + input + ":" + id;
}

/// Returns the offsets of the source with that name. Those that release 0.3.0 stored are converted.
Offsets offsets_of(const std::string& source, journal::Writer& journal);

/// Gives a source that has no offsets those of a source with its id whose input the code no longer has, as
/// when the input has been renamed. Returns that input, or nothing if there is none.
std::optional<std::string> inherit_offsets(const std::string& input, const std::string& id,
                                           const plan::Plan& plan, journal::Writer& journal);
/// Forgets the offsets of the inputs that the code no longer has.
void forget_offsets_of_former_inputs(const plan::Plan& plan, journal::Writer& journal);
/// Forgets the offsets of the input's sources, which therefore start again at the next start.
void forget_offsets_of(const std::string& input, journal::Writer& journal);

}  // namespace weir
