#pragma once

#include <system_error>
#include <thread>
#include <utility>

#include <weir/error.hpp>

namespace weir {

/// Throws an Error if the system has no thread to give.
template <class Work>
std::jthread start_thread(Work work) {
  try {
    return std::jthread(std::move(work));
  } catch (const std::system_error& refusal) {
    throw Error("cannot start a thread: " + refusal.code().message());
  }
}

}  // namespace weir
