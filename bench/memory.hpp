// Measures the memory that a piece of work adds to the process.
#pragma once

#include <fstream>
#include <string>

#include <malloc.h>

namespace weir::bench {

/// Reports how much the resident set has grown since the constructor ran, in MiB.
class MemoryWatch {
 public:
  MemoryWatch() {
    ::malloc_trim(0);
    std::ofstream("/proc/self/clear_refs") << "5";  // Resets the peak, VmHWM.
    before_ = mebibytes_of("VmRSS:");
  }

  double held() const { return mebibytes_of("VmRSS:") - before_; }
  double peak() const { return mebibytes_of("VmHWM:") - before_; }

 private:
  static double mebibytes_of(const std::string& field) {
    std::ifstream status("/proc/self/status");
    double kibibytes = 0;
    for (std::string word; status >> word;) {
      if (word == field) status >> kibibytes;
    }
    return kibibytes / 1024;
  }

  double before_ = 0;
};

}  // namespace weir::bench
