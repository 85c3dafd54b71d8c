#pragma once

#include <sched.h>

namespace lede {

// The number of cores in the calling thread's affinity mask.
inline int UsableCoreCount() {
  cpu_set_t cores;
  return sched_getaffinity(0, sizeof cores, &cores) == 0 ? CPU_COUNT(&cores) : 1;
}

}  // namespace lede
