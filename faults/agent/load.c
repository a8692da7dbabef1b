#include "faults/agent/load.h"

#include "base/clock.h"

#include <sys/stat.h>
#include <unistd.h>

#define INTERVAL (100 * MILLISECOND)

void load_report(struct load *load, int64_t now)
{
    if (now < load->next_look_at)
        return;
    struct usage usage = usage_of_tree(getpid());
    int64_t wanted = usage.cpu_time - load->last.cpu_time + usage.cpu_wait - load->last.cpu_wait;
    /* The one busy thread is our own. */
    bool idle =
        load->next_look_at && wanted >= 0 && wanted < INTERVAL / 5 && usage.busy_threads <= 1;
    if (idle && !load->idle)
        mknod(load->idle_path, S_IFREG | 0644, 0);
    if (!idle && load->idle)
        unlink(load->idle_path);
    *load = (struct load){load->idle_path, usage, now + INTERVAL, idle};
}
