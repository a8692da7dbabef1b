#include "aid/monitor/timelines.h"

#include "aid/monitor/finding.h"
#include "base/json.h"
#include "base/machine.h"

#include <inttypes.h>
#include <math.h>
#include <sys/resource.h>

enum {
    MOST_LINES = 8,
    MOST_ROWS = 160,
};

/* What stands for a sum is shown as its rate. */
static json_t *describe_line(const char *name, const struct series *series, bool is_sum)
{
    json_t *points = json_array();
    for (size_t i = is_sum; i < series->count; i++) {
        const struct point *point = &series->points[i];
        double value = point->value;
        if (is_sum)
            value =
                fmax(value - point[-1].value, 0) / fmax(point->seconds - point[-1].seconds, 1e-3);
        json_array_append_new(points, json_pack("[ff]", (double)point->seconds, value));
    }
    return json_pack("{so so}", "name", json_text(name), "points", points);
}

static json_t *add_chart(json_t *charts, const char *title, const char *unit, int64_t limit)
{
    json_t *lines = json_array();
    json_array_append_new(charts,
                          json_pack("{ss ss sI so}", "title", title, "unit", unit, "limit",
                                    (json_int_t)(limit == UNLIMITED || limit < 0 ? 0 : limit),
                                    "lines", lines));
    return lines;
}

static void add_rank_charts(const struct history *history, json_t *charts)
{
    json_t *waits = add_chart(charts, "Time waiting for data", "share", 0);
    json_t *batches = add_chart(charts, "Batches a second", "count", 0);
    size_t first = history->rank_count > MOST_LINES ? history->rank_count - MOST_LINES : 0;
    for (size_t i = first; i < history->rank_count; i++) {
        const struct rank *rank = history->ranks[i];
        AUTO_FREE char *name = rank->number >= 0 ? xformat("rank %" PRId64, rank->number)
                                                 : xformat("pid %d", rank->pid);
        json_array_append_new(waits, describe_line(name, &rank->waited, true));
        json_array_append_new(batches, describe_line(name, &rank->batches, true));
    }
}

static void add_job_charts(const struct history *history, json_t *charts)
{
    json_t *cpu = add_chart(charts, "CPUs in use", "count", (int64_t)ceil(history->cpus));
    json_array_append_new(cpu, describe_line("the job", &history->cpu, true));
    if (history->cgroup.throttled > history->cgroup_at_start.throttled)
        json_array_append_new(cpu, describe_line("throttled", &history->throttled, true));
    json_t *memory = add_chart(charts, "Memory of the job", "bytes", history->cgroup.memory.limit);
    json_array_append_new(memory,
                          describe_line("each process's, added up", &history->anonymous, false));
    json_array_append_new(memory, describe_line("private", &history->private_memory, false));
    json_array_append_new(memory,
                          describe_line("shared, as mapped", &history->shared_memory, false));
    json_array_append_new(add_chart(charts, "/dev/shm", "bytes", history->shm.size),
                          describe_line("in use", &history->shm_used, false));
    json_array_append_new(add_chart(charts, "Processes", "count", 0),
                          describe_line("running", &history->processes, false));
}

/* Those that died, then the ranks, and then the largest. */
static double interest_of(const struct member *member)
{
    return member->anonymous.count < 2
               ? 0
               : 4e15 * member->is_buried + 1e15 * (member->role == ROLE_RANK) +
                     (double)member->vitals.anonymous + 1;
}

static void add_member_charts(const struct history *history, json_t *charts)
{
    json_t *cpu = add_chart(charts, "CPUs by process", "count", 0);
    json_t *memory = add_chart(charts, "Private memory by process", "bytes", 0);
    json_t *anonymous = add_chart(charts, "Memory by process, with what forks share", "bytes", 0);
    json_t *files = add_chart(charts, "Descriptors by process", "count", 0);
    json_t *mappings = add_chart(charts, "Mappings by process", "count", history->mapping_limit);
    for (size_t i = 0; i < history->member_count && json_array_size(cpu) < MOST_LINES; i++) {
        const struct member *member = history->members[i];
        size_t above = 0;
        for (size_t k = 0; k < history->member_count; k++)
            above += interest_of(history->members[k]) > interest_of(member);
        if (above >= MOST_LINES || interest_of(member) == 0)
            continue;
        AUTO_FREE char *name = member_describe(history, member);
        json_array_append_new(cpu, describe_line(name, &member->cpu, true));
        json_array_append_new(memory, describe_line(name, &member->memory, false));
        json_array_append_new(anonymous, describe_line(name, &member->anonymous, false));
        json_array_append_new(files, describe_line(name, &member->descriptors, false));
        json_array_append_new(mappings, describe_line(name, &member->mappings, false));
    }
}

static json_t *describe_member(const struct history *history, const struct member *member)
{
    static const char *const roles[] = {"other", "rank", "worker"};
    AUTO_FREE char *who = member_describe(history, member);
    AUTO_FREE char *end = member->ended_at ? status_describe(member->status) : NULL;
    AUTO_FREE char *sample = member->fetcher.since ? sample_describe(&member->fetcher) : NULL;
    // clang-format off
    return json_pack("{si so ss sf so so so sf sf sf sI sI sI sI}",
                     "pid", abs(member->pid),
                     "who", json_text(who),
                     "role", roles[member->role],
                     "born_s", history_seconds(history, member->born_at),
                     "ended_s", end ? json_real(history_seconds(history, member->ended_at)) : json_null(),
                     "end", json_text(end),
                     "sample", json_text(sample),
                     "cpu_s", to_seconds(member->vitals.cpu_time),
                     "cpu_wait_s", to_seconds(member->vitals.cpu_wait),
                     "io_wait_share", member->looks ? (double)member->looks_in_io / (double)member->looks : 0,
                     "private_bytes", (json_int_t)member->footprint.private_memory,
                     "shared_bytes", (json_int_t)member->vitals.shared,
                     "descriptors", (json_int_t)member->vitals.descriptors,
                     "mappings", (json_int_t)member->footprint.mappings);
    // clang-format on
}

static json_t *describe_loader(const struct rank *rank, const struct slot *slot)
{
    const struct loader_slot *loader = &slot->loader;
    // clang-format off
    return json_pack("{so sI sI sI sI sf sf sf sf sf}",
                     "name", json_text(slot->text),
                     "rank", (json_int_t)rank->number,
                     "workers", (json_int_t)loader->workers,
                     "epochs", (json_int_t)loader->epochs,
                     "batches", (json_int_t)slot->batches,
                     "first_batch_s", to_seconds(loader->first_start),
                     "waited_s", to_seconds(loader->waited),
                     "restarts_s", to_seconds(loader->starting),
                     "step_s", to_seconds(loader->stepped),
                     "longest_wait_s", to_seconds(loader->longest_wait));
    // clang-format on
}

static json_t *describe_incident(const struct history *history, const struct incident *incident)
{
    /* Whole, since the redactor comes later. */
    AUTO_FREE char *what =
        incident->error ? error_summary(incident->error) : status_describe(incident->status);
    return json_pack("{sf so so so}", "at_s", history_seconds(history, incident->at), "who",
                     json_text(incident->who), "sample", json_text(incident->sample), "what",
                     json_text(what));
}

/* What the recorder has cost, beside what the job has used. */
static json_t *describe_cost(const struct history *history)
{
    struct rusage own;
    getrusage(RUSAGE_SELF, &own);
    return json_pack("{sf sI sf}", "cpu_s", to_seconds(cpu_time_used(RUSAGE_SELF)), "peak_bytes",
                     (json_int_t)own.ru_maxrss * KIB, "job_cpu_s", to_seconds(history->cpu_time));
}

json_t *timelines_describe(const struct history *history, const char *node)
{
    json_t *charts = json_array(), *loaders = json_array(), *processes = json_array();
    json_t *incidents = json_array();
    add_rank_charts(history, charts);
    add_job_charts(history, charts);
    add_member_charts(history, charts);
    for (size_t i = 0; i < history->rank_count; i++) {
        const struct rank *rank = history->ranks[i];
        for (size_t k = 0; k < rank->loader_count; k++)
            json_array_append_new(loaders, describe_loader(rank, &rank->loaders[k]));
    }
    for (size_t i = 0; i < history->member_count; i++) {
        const struct member *member = history->members[i];
        if (i + MOST_ROWS >= history->member_count || member->role == ROLE_RANK ||
            member->is_buried)
            json_array_append_new(processes, describe_member(history, member));
    }
    for (size_t i = 0; i < history->incident_count; i++)
        json_array_append_new(incidents, describe_incident(history, &history->incidents[i]));
    return json_pack("{so so sf so so so so}", "name", json_text(node), "cost",
                     describe_cost(history), "seconds", history_seconds(history, history->now),
                     "loaders", loaders, "processes", processes, "incidents", incidents, "charts",
                     charts);
}
