#include "faults/agent/trigger.h"

#include "base/files.h"
#include "base/numbers.h"
#include "base/random.h"
#include "faults/agent/event_log.h"
#include "faults/agent/shm.h"
#include "observe/proc.h"

#include <search.h>
#include <xxhash.h>

enum {
    NOTED_FIRINGS_MAX = 256
};

struct occurrence {
    uint64_t hash, count;
};

static int compare_occurrences(const void *a, const void *b)
{
    const struct occurrence *first = a, *second = b;
    return compare_numbers((int64_t)first->hash, (int64_t)second->hash);
}

static uint64_t count_occurrence(struct trigger *trigger, uint64_t hash)
{
    struct occurrence *first = xcalloc(1, sizeof *first);
    first->hash = hash;
    struct occurrence **found = tsearch(first, &trigger->occurrences, compare_occurrences);
    if (!found)
        abort();
    if (*found != first)
        free(first);
    return ++(*found)->count;
}

bool trigger_is_open(const struct trigger *trigger, int64_t batches)
{
    const struct fault *fault = trigger->fault;
    return batches >= fault->after_batches && (!fault->after_begin || trial_lines() > 0) &&
           (!fault->after_time || trial_time() >= fault->after_time);
}

/* How much of the path is the same in every run: not the number in "pipe:[1234]", nor names that
 * are made of process IDs or at random. */
static size_t steady_length(const char *path)
{
    if (*path != '/')
        return strcspn(path, "[");
    if (path_is_within(path, SHM_DIR))
        return strlen(SHM_DIR);
    return path_is_within(path, "/proc") ? strlen("/proc") : strlen(path);
}

/* Of the nearest root that holds the path, or 0. */
static size_t root_length(const struct strings *roots, const char *path)
{
    size_t longest = 0;
    for (size_t i = 0; i < roots->count; i++) {
        size_t length = strlen(roots->items[i]);
        if (length > longest && path_is_within(path, roots->items[i]))
            longest = length;
    }
    return longest;
}

bool trigger_count(struct trigger *trigger, const char *path, uint64_t *draw)
{
    const struct fault *fault = trigger->fault;
    bool selected = fault_selects_call(fault, ++trigger->calls);
    if (selected && fault->duration) {
        int64_t now = trial_time();
        trigger->ends_at =
            trigger->ends_at ? trigger->ends_at : now + lesser(fault->duration, NEVER - now);
        selected = now < trigger->ends_at;
    }
    trigger->last_call_line = trial_lines();
    *draw = random_derive(trigger->seed, (uint64_t)trigger->calls);
    if (fault->probability >= 1)
        return selected;
    size_t from = root_length(trigger->roots, path), to = from ? strlen(path) : steady_length(path);
    *draw = random_derive(XXH3_64bits_withSeed(path + from, to - from, trigger->seed),
                          count_occurrence(trigger, XXH3_64bits(path, to)));
    return selected && random_unit(draw) < fault->probability;
}

void trigger_note_fired(struct trigger *trigger)
{
    if (trigger->fired++ == 0) {
        trigger->first_at = trial_time();
        trigger->first_call = trigger->calls;
        trigger->first_line = trial_lines();
    }
    if (trigger->fired <= NOTED_FIRINGS_MAX)
        event_log_add("fault", json_pack("{sI}", "index", (json_int_t)trigger->index));
}

/* Its parent may still be living on what it had queued. */
static bool is_unnoticed(pid_t victim)
{
    struct process process;
    return victim && process_read(victim, &process) && strchr("ZT", process.state);
}

/* It is past once the run has doubled since. On chosen files their calls must have doubled too, and
 * gone on beside the batches: a loader that reads all first may deliver any of it last. */
bool trigger_review(struct trigger *trigger, int64_t first_batch_line)
{
    const struct fault *fault = trigger->fault;
    /* A client may give up on a reply that is merely late. */
    bool is_http = fault->point == POINT_HTTP;
    bool reads_lag =
        (is_http || (*fault->path && fault_spoils(fault) && fault->point != POINT_BATCH)) &&
        (trigger->calls < 2 * trigger->first_call || trigger->last_call_line < first_batch_line);
    bool is_harmless = !is_http && (fault->action == ACTION_DELAY || fault->action == ACTION_PAUSE);
    return trigger->is_recent = trigger->fired && !is_harmless &&
                                (trial_lines() < 2 * trigger->first_line || reads_lag ||
                                 is_unnoticed(trigger->victim));
}

json_t *trigger_json(const struct trigger *trigger)
{
    return json_pack("{sI sI so sb sb sb sI sb}", "count", (json_int_t)trigger->fired, "calls",
                     (json_int_t)trigger->calls, "first_at",
                     trigger->fired ? json_real(to_seconds(trigger->first_at)) : json_null(),
                     "asynchronous", trigger->asynchronous, "hit_main", trigger->hit_main,
                     "hit_linker", trigger->hit_linker, "first_line",
                     (json_int_t)trigger->first_line, "recent", trigger->is_recent);
}
