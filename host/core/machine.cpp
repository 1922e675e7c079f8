#include "core/machine.hpp"

#include <sched.h>
#include <unistd.h>

#include <algorithm>
#include <fstream>
#include <limits>
#include <string>
#include <thread>

#include "core/bytes.hpp"
#include "core/control_groups.hpp"

namespace corr {

int available_threads() {
  cpu_set_t set;
  const int cpus = sched_getaffinity(0, sizeof set, &set) == 0
                       ? CPU_COUNT(&set)
                       : std::max(1, static_cast<int>(std::thread::hardware_concurrency()));
  return static_cast<int>(std::min<Index>(cpus, control_group_cpus().value_or(cpus)));
}

Index available_host_bytes() {
  Index bytes = Index{sysconf(_SC_PHYS_PAGES)} * sysconf(_SC_PAGESIZE);
  std::ifstream meminfo("/proc/meminfo");
  std::string key;
  for (Index value = 0; meminfo >> key >> value; meminfo.ignore(std::numeric_limits<std::streamsize>::max(), '\n')) {
    if (key != "MemAvailable:") continue;
    bytes = value * kib;
    break;
  }
  return std::min(bytes, control_group_free_bytes().value_or(bytes));
}

}  // namespace corr
