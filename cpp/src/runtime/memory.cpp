#include "runtime/memory.hpp"

#include <algorithm>
#include <fstream>
#include <iomanip>

#ifdef _WIN32
#ifndef NOMINMAX
#define NOMINMAX
#endif
#include <windows.h>
#else
#include <sys/resource.h>
#include <unistd.h>
#endif

#include "runtime/checks.hpp"
#include "softroot/common.hpp"

namespace softroot {

double memory_limit() {
#ifdef _WIN32
  MEMORYSTATUSEX status{};
  status.dwLength = sizeof(status);
  GlobalMemoryStatusEx(&status);
  return static_cast<double>(status.ullTotalPhys);
#else
  static const double machine = [] {
    double bytes = static_cast<double>(sysconf(_SC_PHYS_PAGES)) * sysconf(_SC_PAGESIZE);
    for (auto path : {"/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes"}) {
      if (double quota; std::ifstream(path) >> quota) bytes = std::min(bytes, quota);
    }
    return bytes;
  }();
  rlimit address_space{};
  getrlimit(RLIMIT_AS, &address_space);
  return std::min(machine, static_cast<double>(address_space.rlim_cur));
#endif
}

void require_memory(double bytes, const std::string& job, const std::string& alternative) {
  const double limit = memory_limit();
  if (bytes <= limit) return;
  throw TooLarge(text(std::fixed, std::setprecision(1), job, " needs ", bytes / 1e9,
                      " GB of memory, but only ", limit / 1e9, " GB is available. ", alternative));
}

}  // namespace softroot
