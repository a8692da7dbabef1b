/* The part of machine.h that allocates. It is a file apart so that libloaderlab does not link it.
 */
#include "base/machine.h"

#include "base/cgroup.h"
#include "base/files.h"
#include "base/numbers.h"
#include "base/units.h"

#include <math.h>
#include <string.h>

double machine_usable_cpus(void)
{
    return fmin(machine_cpus(), cgroup_cpu_quota(""));
}

int64_t machine_available_memory(void)
{
    static const char label[] = "MemAvailable:";
    struct error unreadable;
    AUTO_TEXT struct text meminfo = {0};
    file_read("/proc/meminfo", &meminfo, &unreadable);
    const char *line = strstr(text_get(&meminfo), label);
    return lesser(line ? strtoll(line + strlen(label), NULL, 10) * KIB : machine_memory(),
                  cgroup_memory("").available);
}
