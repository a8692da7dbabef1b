#include "faults/agent/census.h"

#include "faults/agent/event_log.h"

enum {
    BATCHES_MAX = 4096
};

struct descriptors {
    json_int_t shared, other;
};

/* Those of shared memory come and go with the batches on their way, so they count apart. */
static struct descriptors count_descriptors(pid_t pid)
{
    AUTO_STRINGS struct strings files = {0};
    process_list_files(pid, &files);
    json_int_t shared = 0;
    for (size_t i = 0; i < files.count; i++)
        shared +=
            starts_with(files.items[i], "/dev/shm/") || starts_with(files.items[i], "/memfd:");
    return (struct descriptors){shared, (json_int_t)files.count - shared};
}

/* A page that a fork has copied counts as a new one does. NULL if the worker is gone. */
static json_t *describe_worker(pid_t pid)
{
    char rollup[2048], status[4096];
    json_int_t descriptors = count_descriptors(pid).other;
    if (proc_read(status, sizeof status, "/proc/%d/status", pid) <= 0 ||
        proc_read(rollup, sizeof rollup, "/proc/%d/smaps_rollup", pid) <= 0)
        return NULL;
    json_int_t bytes = proc_bytes(rollup, "Private_Dirty:") + proc_bytes(rollup, "SwapPss:");
    json_int_t switches = proc_field(status, "voluntary_ctxt_switches:", 10) +
                          proc_field(status, "nonvoluntary_ctxt_switches:", 10);
    return json_pack("{si sI sI sI}", "pid", pid, "bytes", bytes, "descriptors", descriptors,
                     "switches", switches);
}

void census_take(const struct process_table *table, pid_t main, int64_t batch)
{
    struct process process;
    if (batch > BATCHES_MAX || !process_read(main, &process))
        return;
    AUTO_PROCESSES struct processes tree = processes_of_tree(main);
    json_t *workers = json_array();
    for (size_t i = 0; i < tree.count; i++) {
        if (process_table_role(table, tree.items[i].pid) == ROLE_WORKER)
            json_array_append_new(workers, describe_worker(tree.items[i].pid));
    }
    struct descriptors descriptors = count_descriptors(main);
    event_log_add("census",
                  json_pack("{sI sI si sI sI so}", "batch", (json_int_t)batch, "processes",
                            (json_int_t)tree.count, "threads", process.threads, "descriptors",
                            descriptors.other, "shared", descriptors.shared, "workers", workers));
}
