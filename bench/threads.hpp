// Benchmarks of projects that run on threads of their own. Both need two cores.
#pragma once

namespace weir::bench {

/// Compares the latency from a row's callback in one project to its callback in another with that of a bare
/// queue between two threads.
void measure_hop();
/// Runs two equally heavy projects, one bound to the other, and compares two cores with one.
void measure_two_cores();

}  // namespace weir::bench
