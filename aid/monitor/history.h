/* All that the recorder remembers of a job. Every list has a fixed size, however long the job runs.
 * Times are those of clock_now(). */
#pragma once

#include "aid/monitor/channel.h"
#include "aid/monitor/series.h"
#include "aid/triage/diagnosis.h"
#include "base/cgroup.h"
#include "base/clock.h"
#include "observe/vitals.h"

enum {
    MOST_RUNNING = 1024,
    MOST_ENDED = 128,
    MOST_RANKS = 64,
    MOST_LOADERS = 16,
    MOST_INCIDENTS = 32,
    MOST_SLOW_SAMPLES = 5,
    MOST_NAMES = 256,
    MOST_FEEDERS = 8,
};

enum role {
    ROLE_OTHER,
    ROLE_RANK, /* it takes batches from a loader */
    ROLE_WORKER,
};

/* A process of the job. */
struct member {
    pid_t pid, parent;
    pid_t rank; /* the process whose batches it makes or takes, or 0 */
    enum role role;
    char name[32], state;
    int pidfd;
    bool is_forked, may_be_worker;
    bool is_announced;           /* the hook saw multiprocessing start it */
    bool is_of_loader;           /* the hook saw a loader start it */
    pid_t feeders[MOST_FEEDERS]; /* the latest threads of its multiprocessing queues, in a ring */
    size_t feeders_seen;
    int64_t declared_rank;
    int64_t python_threads_at_fork, threads_at_fork; /* its parent's others; -1 if not known */
    int64_t born_at, ended_at;                       /* the latter is 0 while it runs */
    int status;                                      /* as waitpid gives it, or -1 */
    bool is_buried;                                  /* its death is among the incidents */
    int64_t looks, looks_in_io, descriptor_limit;
    struct vitals vitals;
    struct footprint footprint;
    struct slot fetcher;                                         /* its pid is 0 if it has none */
    struct series cpu, anonymous, memory, descriptors, mappings; /* the third is private memory */
};

/* The job's CPU time, and how long a rank had waited for a CPU, at one look. */
struct usage {
    int64_t at, batches, cpu_time, cpu_wait;
};

struct rank {
    pid_t pid;
    int64_t number; /* -1 if the job has no ranks */
    bool has_ended;
    struct slot loaders[MOST_LOADERS];
    size_t slots[MOST_LOADERS], loader_count;
    /* Of the threads that make its batches: those that have ended, and all. */
    struct fetching ended, sums;
    int64_t ended_fetchers, fetchers, ended_fetches, fetches, ended_slow_firsts, slow_firsts;
    int64_t fetched_at;               /* when one last began or finished a sample */
    struct usage first_use, last_use; /* the looks between which it took batches */
    struct series batches, waited;
};

/* An exception, or a process that ended badly. */
struct incident {
    int64_t at;
    pid_t pid, rank;
    enum role role;
    bool is_of_helper; /* neither the command, nor a rank, nor a worker */
    bool is_guessed;   /* it is a child such as loaders start, but none was seen to start it */
    int64_t batches;   /* that its rank had taken by then */
    char *who, *sample;
    int64_t shm_used;

    int status; /* of a death; 0 for an exception */
    bool is_forked;
    int64_t memory, oom_kills;

    char *where; /* dataset, loader, queue, thread, process or uncaught */
    char *error, *moved_file;
    int64_t descriptors, descriptor_limit, mappings; /* the first is -1 if none was left */
    const char *cause; /* what triage makes of `error`; NULL till then */
    enum confidence confidence;
};

struct slow_sample {
    int64_t took, blocked;
    char *sample;
};

struct shm_name {
    char name[64];
    int64_t made_at, removed_at; /* 0 if that was not seen */
};

struct shm {
    char path[48];
    bool exists, is_writable;
    int64_t size, used, peak, used_at_start;
    struct shm_name names[MOST_NAMES]; /* the latest, in a ring */
    size_t names_seen;
    int notifier;
};

struct history {
    pid_t root;
    bool is_attached;
    int64_t began_at, now;
    double began_on; /* in seconds since 1970 */
    int64_t ended_at;
    int status;                    /* the command's, or -1 */
    bool was_told_to_end;          /* by Ctrl-C or a like signal */
    int64_t paused_at;             /* when the job was last found suspended, as by Ctrl-Z */
    int64_t stalls, longest_stall; /* after which it went on */

    struct member *members[MOST_RUNNING + MOST_ENDED]; /* by birth */
    size_t member_count;
    int64_t workers_ended;
    struct rank *ranks[MOST_RANKS];
    size_t rank_count;
    struct incident incidents[MOST_INCIDENTS];
    size_t incident_count;
    int64_t errors, endings; /* exceptions; and deaths, with the exceptions that nobody caught */
    struct slow_sample slow_samples[MOST_SLOW_SAMPLES]; /* the slowest first */

    char *cuda_place, *fork_place; /* where CUDA began, and the first fork after it */
    char *shared_reader;           /* a file that two threads read through one reader */
    char *hook_failure;
    char *output_tail; /* of its standard error, if that is a file */

    struct shm shm;
    struct cgroup_state cgroup, cgroup_at_start;
    int64_t memory_available, machine_oom_kills, machine_oom_kills_at_start, mapping_limit;
    int64_t oom_kill_seen_at;
    double cpus, cpus_at_start;
    int64_t cpu_time; /* of all its processes, while they were followed */
    struct series shm_used, anonymous, shared_memory, private_memory, cpu, throttled, processes;
    struct series workers; /* those that a known loader has started */
};

double history_seconds(const struct history *history, int64_t at);
/* The latest with that PID, or NULL. */
struct member *history_member(const struct history *history, pid_t pid);
struct rank *history_rank(const struct history *history, pid_t pid);
/* Finds it, or begins to follow it. NULL if there is no room. */
struct member *history_follow(struct history *history, pid_t pid, pid_t parent);
struct rank *history_add_rank(struct history *history, pid_t pid);
/* Fills in who it befell. When the list is full, one that the job has survived makes room. */
struct incident *history_add_incident(struct history *history, const struct member *member,
                                      int64_t at);
/* Fills that in again, when more is known of the member. */
void history_attribute(const struct history *history, const struct member *member,
                       struct incident *incident);
/* Whether the loader went on well beyond the batches that were in flight at the time. */
bool history_has_survived(const struct history *history, const struct incident *incident);
int64_t history_batches(const struct history *history);
/* Since the job began; UNKNOWN if the kernel does not say. */
int64_t history_oom_kills(const struct history *history);

/* "worker 1 of rank 3 (pid 77)". The caller frees it. */
NEVER_NULL char *member_describe(const struct history *history, const struct member *member);
int64_t rank_batches(const struct rank *rank);
/* The loader that gave the most batches. */
const struct slot *rank_main_loader(const struct rank *rank);

/* A rank's time, from its first batch to its latest. */
struct timing {
    int64_t span, waited, starting; /* the second includes the third */
    int64_t long_waits, long_waited, longest_wait;
    bool is_in_background; /* only a thread in the background takes its batches */
    double share;
};
struct timing rank_timing(const struct history *history, const struct rank *rank);
