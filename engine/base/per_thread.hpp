// Thread-local objects that are safe to use while the program exits.
#pragma once

#include <utility>

namespace weir {

/// The calling thread's own T. Unlike a plain thread_local, it may still be used by the destructors of static
/// objects, for which a new T is created.
template <class T>
T& of_this_thread() {
  static thread_local T* object = nullptr;
  if (object == nullptr) [[unlikely]] {
    struct Owner {
      ~Owner() { delete std::exchange(object, nullptr); }
    };
    [[maybe_unused]] static thread_local Owner owner;
    object = new T;
  }
  return *object;
}

}  // namespace weir
