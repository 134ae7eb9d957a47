// Runs the journal's events that are no rows, live and on replay.
#pragma once

#include "journal/events.hpp"
#include "project/executor.hpp"

namespace weir {

void run_event(Executor& executor, const journal::ClockEvent& event);
/// Does nothing if the code has no such stream.
void run_event(Executor& executor, const journal::SinkErrorEvent& event);
/// Whether the event may move the clock. Returns false only if `run_event` would change nothing.
bool moves_clock(const Executor& executor, const journal::ClockEvent& event);

}  // namespace weir
