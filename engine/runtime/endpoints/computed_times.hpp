// Gives a recorded source's rows the times that their input computes, by which they are merged and paced.
#pragma once

#include <memory>

#include "project/computed_input.hpp"
#include "weir/connector.hpp"

namespace weir {

std::shared_ptr<Source> with_computed_times(std::shared_ptr<Source> source, RowPreview preview);

}  // namespace weir
