// Starts and stops a real daemon for a benchmark, and reads its use of memory and processor time.
#pragma once

#include <csignal>
#include <filesystem>
#include <fstream>
#include <stdexcept>

#include <fmt/core.h>
#include <unistd.h>

namespace weir::bench {

inline void write_file(const std::string& path, std::string_view text) { std::ofstream(path) << text; }

/// `weir serve` on a free port, with one project `p`, in the working folder.
class DaemonProcess {
 public:
  DaemonProcess(const std::string& program, std::string_view sql, std::string_view config = "",
                std::string_view data_dir = "false") {
    write_file("p.sql", sql);
    write_file("p.toml",
               fmt::format("data_dir = {}\nserver.listen = '127.0.0.1:0'\nprojects.p.module = 'p.sql'\n{}",
                           data_dir, config));
    // NOLINTNEXTLINE(bugprone-command-processor): the shell tells the process id.
    output_ = ::popen(fmt::format("echo $$; exec '{}' serve p.toml --log-level error", program).c_str(), "r");
    // NOLINTNEXTLINE(bugprone-unchecked-string-to-number-conversion): both numbers are our own.
    if (output_ == nullptr || std::fscanf(output_, "%d listening on 127.0.0.1:%hu", &id_, &port_) != 2)
      throw std::runtime_error("the daemon did not start");
  }
  DaemonProcess(const DaemonProcess&) = delete;
  DaemonProcess& operator=(const DaemonProcess&) = delete;
  ~DaemonProcess() {
    ::kill(id_, SIGTERM);
    ::pclose(output_);
  }

  std::uint16_t port() const { return port_; }

  double resident_mib() const {
    double all = 0;
    double pages = 0;
    std::ifstream(fmt::format("/proc/{}/statm", id_)) >> all >> pages;
    return pages * static_cast<double>(::getpagesize()) / (1U << 20U);
  }

  double cpu_seconds() const {
    clockid_t clock{};
    timespec time{};
    if (::clock_getcpuclockid(id_, &clock) != 0 || ::clock_gettime(clock, &time) != 0)
      throw std::runtime_error("the daemon has ended");
    return static_cast<double>(time.tv_sec) + static_cast<double>(time.tv_nsec) / 1e9;
  }

 private:
  std::FILE* output_;
  pid_t id_ = 0;
  std::uint16_t port_ = 0;
};

}  // namespace weir::bench
