// Projects on threads. Both need two cores.
#pragma once

namespace weir::bench {

/// From a row's callback in one project to that in another, beside a bare queue between two threads.
void measure_hop();
/// Two equally heavy projects, one bound to the other, on two cores and on one.
void measure_two_cores();

}  // namespace weir::bench
