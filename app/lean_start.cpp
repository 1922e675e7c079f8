// As it is loaded, OpenBLAS starts a thread for each CPU that the process may use. corr multiplies on its own threads
// and asks for OpenBLAS's only to factor a matrix, so those would just spin for the first tens of milliseconds and
// delay the exit. Its environment variable cannot be set that early, as libc resets the environment in between; instead
// it gets to see a single CPU.

#include <sched.h>

namespace {

cpu_set_t allowed_cpus;
bool narrowed = false;

void narrow_to_this_cpu() {
  const int cpu = sched_getcpu();
  if (cpu < 0 || sched_getaffinity(0, sizeof allowed_cpus, &allowed_cpus) != 0) return;
  cpu_set_t only;
  CPU_ZERO(&only);
  CPU_SET(cpu, &only);
  narrowed = sched_setaffinity(0, sizeof only, &only) == 0;
}

/// Runs before the initializers of all shared libraries.
[[gnu::section(".preinit_array"), gnu::used]] void (*const before_libraries)() = narrow_to_this_cpu;

/// Runs after those, and before the program's own.
[[gnu::constructor(101)]] void widen_again() {
  if (narrowed) sched_setaffinity(0, sizeof allowed_cpus, &allowed_cpus);
}

}  // namespace
