#include "aid/monitor/slowness.h"

#include "aid/monitor/silence.h"
#include "base/numbers.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

/* A loop with no step to speak of waits all the time, so a share alone says nothing. The work that
 * must lie behind it is counted without the time spent waiting for a CPU, which depends on what
 * else the machine does. */
#define LEAST_SHARE 0.3
#define STARVED_SHARE 0.9 /* with so many batches, fewer seconds will do */
#define STARVED_BATCHES 20
#define IDLE_CPU_SHARE 0.05
#define USUAL_MARGIN 2
#define WIDE_MARGIN 8
#define LEAST_WORK_IF_STARVED (2 * SECOND)
#define LEAST_SPIKE_SHARE 0.05
#define LEAST_EPOCHS 3
#define LEAST_WAITED (3 * SECOND / 2)
#define LEAST_WORK (3 * SECOND)
#define LEAST_WAITED_UNEXPLAINED (5 * SECOND)

struct pace {
    const struct history *history;
    const struct rank *rank;
    struct timing timing;
    struct fetching sums;
    int64_t workers;
};

static double part(int64_t some, int64_t all)
{
    return all > 0 ? (double)some / (double)all : 0;
}

static bool is_starving(const struct pace *pace)
{
    return pace->timing.share >= STARVED_SHARE && rank_batches(pace->rank) >= STARVED_BATCHES;
}

/* What its workers did, whatever else the machine had to do. Where CPUs are scarce, a wait for a
 * worker's other threads is a wait for a CPU too. A short run needs a wider `margin` against that.
 */
static int64_t work_done(const struct fetching *sums, int margin)
{
    bool lacks_cpus = margin * sums->queued > sums->busy - sums->computing;
    return lacks_cpus ? sums->computing : sums->busy - sums->queued - sums->slow_first;
}

/* How long its workers would have taken on an idle machine. */
static int64_t wait_for_work(const struct pace *pace)
{
    return work_done(&pace->sums, WIDE_MARGIN) / greater(pace->workers, 1);
}

/* How long the rank and its workers waited for a CPU. */
static int64_t time_queued(const struct pace *pace)
{
    const struct member *member = history_member(pace->history, pace->rank->pid);
    return pace->sums.queued + (member ? member->vitals.cpu_wait : 0);
}

static int64_t wait_without_load(const struct pace *pace)
{
    return pace->timing.waited - pace->timing.longest_wait - time_queued(pace);
}

/* The wait of a job that hardly wanted a CPU while it took batches, and so was not held up by a
 * busy machine; 0 for any other. */
static int64_t wait_while_idle(const struct pace *pace)
{
    const struct usage *first = &pace->rank->first_use, *last = &pace->rank->last_use;
    int64_t span = last->at - first->at;
    if (span <= 0 || part(last->cpu_time - first->cpu_time, span) >= IDLE_CPU_SHARE)
        return 0;
    double queued = part(last->cpu_wait - first->cpu_wait, span) * (double)pace->timing.span;
    return pace->timing.waited - pace->timing.longest_wait - (int64_t)queued;
}

static void blame(struct finding *finding, const char *cause, const char *bottleneck,
                  const char *title)
{
    finding->kind = FINDING_SLOWNESS;
    finding->bottleneck = xstrdup(bottleneck);
    finding_set(finding, cause, CONFIDENCE_MEDIUM, title);
}

static void say_slow_samples(const struct history *history, struct finding *finding)
{
    for (size_t i = 0; i < MOST_SLOW_SAMPLES && history->slow_samples[i].sample; i++) {
        const struct slow_sample *slow = &history->slow_samples[i];
        say(&finding->evidence, "%s took %s, %.0f%% of it waiting and not computing.",
            *slow->sample ? slow->sample : "a sample", about_duration(slow->took).text,
            100 * part(slow->blocked, slow->took));
    }
}

static bool find_slow_samples(const struct pace *pace, struct finding *finding)
{
    const struct fetching *sums = &pace->sums;
    int64_t count = sums->slow_samples, time = sums->slow_time;
    /* If every worker's first sample is slow, that is their start-up. */
    bool is_start = pace->rank->slow_firsts == pace->rank->fetchers;
    count -= is_start ? pace->rank->slow_firsts : 0;
    time -= is_start ? sums->slow_first : 0;
    int64_t usual = (sums->busy - sums->slow_time) / greater(sums->samples - sums->slow_samples, 1);
    int64_t lost = lesser(time, pace->timing.long_waited);
    if (count <= 0 || count * 4 > sums->samples || time / count < 10 * usual || lost < SECOND ||
        part(lost, pace->timing.span) < LEAST_SPIKE_SHARE)
        return false;
    if (part(sums->slow_blocked, sums->slow_time) >= 0.5)
        blame(finding, "slow-storage-stall", "samples",
              "a few samples wait long, as on slow storage, and hold up the whole loader");
    else
        blame(finding, "slow-loader", "samples",
              "a few samples take long to compute, and hold up the whole loader");
    say(&finding->evidence,
        "%" PRId64 " of %" PRId64 " samples were slow; the others took %s each. The longest wait "
        "for a batch was %s.",
        count, sums->samples, about_duration(greater(usual, 0)).text,
        about_duration(pace->timing.longest_wait).text);
    say_slow_samples(pace->history, finding);
    say(&finding->next_steps,
        "load those samples by themselves. If they are slow again it is their "
        "files, and otherwise the storage at that moment.");
    return true;
}

static bool find_start_up(const struct pace *pace, struct finding *finding)
{
    int64_t restarts = 0;
    for (size_t i = 0; i < pace->rank->loader_count; i++)
        restarts += greater(pace->rank->loaders[i].loader.epochs - 1, 0);
    /* An epoch's first batch has to be made, however it starts. */
    int64_t lost =
        pace->timing.starting - restarts * (pace->sums.busy / greater(pace->rank->fetches, 1));
    /* Workers that persist start nothing, so the time that anyone waited for a CPU explains it. */
    if (pace->rank->fetchers && pace->rank->fetchers < restarts * pace->workers / 2 + 1)
        lost -= time_queued(pace);
    if (rank_main_loader(pace->rank)->loader.epochs < LEAST_EPOCHS || pace->workers == 0 ||
        lost < LEAST_WORK || lost * 2 < pace->timing.waited ||
        part(lost, pace->timing.span) < LEAST_SHARE)
        return false;
    blame(finding, "worker-startup-cost", "start-up",
          "training waits for the loader to start each epoch");
    say(&finding->evidence, "after the first epoch it started %" PRId64 " times, at %s each.",
        restarts, about_duration(lost / greater(restarts, 1)).text);
    say(&finding->next_steps, "keep the workers between epochs (persistent_workers=True), and move "
                              "work out of worker_init_fn and __iter__.");
    return true;
}

static void blame_computing(const struct pace *pace, struct finding *finding)
{
    const struct history *history = pace->history;
    int64_t ranks = 0;
    for (size_t i = 0; i < history->rank_count; i++)
        ranks += history->ranks[i] == pace->rank || history->ranks[i]->number != pace->rank->number;
    int64_t throttled = history->cgroup.throttled - history->cgroup_at_start.throttled;
    bool is_throttled = part(throttled, pace->timing.span) >= 0.2;
    if (part(pace->sums.queued, pace->sums.busy) >= 0.3 || is_throttled) {
        blame(finding, "slow-loader", "cpus", "the loader is slow, because it has too few CPUs");
        if (is_throttled)
            say(&finding->evidence, "the CPU quota held the job back for %s.",
                about_duration(throttled).text);
        say(&finding->next_steps,
            "give the job more CPUs (it has %.3g), or run less beside it. More workers will not "
            "help.",
            history->cpus);
    } else if ((double)(greater(pace->workers, 1) * ranks + 1) <= history->cpus) {
        blame(finding, "slow-loader", "workers",
              "the loader is slow, because it has too few workers");
        say(&finding->next_steps, "raise num_workers from %" PRId64 ": the job has %.3g CPUs.",
            greater(pace->workers, 0), history->cpus);
    } else {
        blame(finding, "slow-loader", "cpu",
              "the loader is slow, because its samples take long to compute");
    }
}

/* Workers that are each pinned to a CPU of their own are sound. */
static bool find_crowded_workers(const struct pace *pace, struct finding *finding)
{
    const struct history *history = pace->history;
    const struct fetcher_slot *first = NULL;
    int64_t alike = 0;
    for (size_t i = 0; i < history->member_count; i++) {
        const struct member *member = history->members[i];
        const struct fetcher_slot *own = &member->fetcher.fetcher;
        if (member->role != ROLE_WORKER || member->rank != pace->rank->pid || !own->cpu_count)
            continue;
        first = first ?: own;
        if (own->cpu_count != first->cpu_count || own->first_cpu != first->first_cpu)
            return false;
        alike++;
    }
    /* Ranks may have shared the CPUs out among them. */
    double share = history->cpus_at_start / (double)history->rank_count;
    if (alike < 2 || first->cpu_count >= pace->workers || 2 * (double)first->cpu_count > share ||
        pace->sums.computing < pace->sums.busy - pace->sums.queued - pace->sums.computing)
        return false;
    blame(finding, "cpu-affinity", "cpus", NULL);
    say(&finding->evidence,
        "all %" PRId64 " workers may run on only %" PRId64
        " of the job's %.3g CPUs, from CPU %" PRId64 ".",
        pace->workers, first->cpu_count, history->cpus_at_start, first->first_cpu);
    return true;
}

static bool are_workers_idle(const struct pace *pace)
{
    return part(pace->sums.busy, greater(pace->workers, 1) * pace->timing.span) < 0.3;
}

/* Its workers work all the time: on what? */
static bool find_steady_work(const struct pace *pace, struct finding *finding)
{
    const struct fetching *sums = &pace->sums;
    bool is_enough = work_done(sums, USUAL_MARGIN) >= LEAST_WORK ||
                     (is_starving(pace) && wait_for_work(pace) >= LEAST_WORK_IF_STARVED);
    if (!is_enough || are_workers_idle(pace))
        return false;
    double blocked = fmax(part(sums->busy - sums->queued - sums->computing, sums->busy), 0);
    bool is_throttled = pace->history->cgroup.throttled - pace->history->cgroup_at_start.throttled >
                        pace->timing.span / 5;
    say(&finding->evidence,
        "a batch takes %s to make: %.0f%% computing, %.0f%% waiting for a CPU, and %.0f%% waiting "
        "for something else, such as storage, the network, a lock or a sleep.",
        about_duration(sums->busy / greater(pace->rank->fetches, 1)).text,
        100 * part(sums->computing, sums->busy), 100 * fmin(part(sums->queued, sums->busy), 1),
        100 * blocked);
    if (blocked >= 0.5 && !is_throttled)
        blame(finding, "slow-storage-stall", "storage",
              "the loader is slow, because it waits for storage or the like");
    else
        blame_computing(pace, finding);
    return true;
}

static bool find_unexplained(const struct pace *pace, struct finding *finding)
{
    if (wait_without_load(pace) < LEAST_WAITED_UNEXPLAINED &&
        !(is_starving(pace) && wait_while_idle(pace) >= LEAST_WORK))
        return false;
    if (pace->rank->fetchers && pace->workers > 0) {
        if (!are_workers_idle(pace))
            return false;
        blame(finding, "slow-loader", "hand-over",
              "the loader is slow, though its workers are mostly idle");
        say(&finding->evidence, "its workers spent only %s making batches.",
            about_duration(pace->sums.busy).text);
        say(&finding->next_steps, "look at the sampler, and at what a batch costs to hand over: "
                                  "few large tensors are cheaper than many small objects.");
    } else {
        blame(finding, "slow-loader", "loader", NULL);
        say(&finding->evidence, "the job kept %.1f of its %.3g CPUs busy.",
            part(pace->history->cpu_time, pace->history->now - pace->history->began_at),
            pace->history->cpus);
    }
    finding->confidence = CONFIDENCE_LOW;
    return true;
}

/* For a loader whose samples cannot be seen. */
static bool find_spikes(const struct pace *pace, struct finding *finding)
{
    const struct timing *timing = &pace->timing;
    int64_t batches = rank_batches(pace->rank);
    if (pace->rank->fetchers || timing->longest_wait < SECOND ||
        timing->long_waits * 10 > batches || timing->long_waited < LEAST_WAITED ||
        part(timing->long_waited, timing->span) < 2 * LEAST_SPIKE_SHARE)
        return false;
    blame(finding, "slow-loader", "samples",
          "a few batches take long, and training waits for them");
    finding->confidence = CONFIDENCE_LOW;
    say(&finding->evidence, "%" PRId64 " of %" PRId64 " batches were slow; the slowest took %s.",
        timing->long_waits, batches, about_duration(timing->longest_wait).text);
    return true;
}

const struct rank *slowness_worst_rank(const struct history *history)
{
    const struct rank *worst = NULL;
    for (size_t i = 0; i < history->rank_count; i++) {
        struct timing own = rank_timing(history, history->ranks[i]);
        struct timing most = worst ? rank_timing(history, worst) : own;
        if (!worst || (own.is_in_background == most.is_in_background ? own.waited > most.waited
                                                                     : most.is_in_background))
            worst = history->ranks[i];
    }
    return worst;
}

static void leave_open(struct finding *finding, const char *title, const char *next_step)
{
    finding->kind = FINDING_SLOWNESS;
    finding_set(finding, "unknown", CONFIDENCE_LOW, title);
    say(&finding->next_steps, "%s", next_step);
}

/* Too long to clear the loader, whatever held it up. One long wait may be a start or a pause. */
static bool has_waited_long(const struct pace *pace)
{
    return pace->timing.share >= LEAST_SHARE &&
           pace->timing.waited - pace->timing.longest_wait >= LEAST_WAITED_UNEXPLAINED;
}

/* Nothing was enough to blame the loader. That alone does not clear it. */
static void judge_the_rest(const struct pace *pace, bool waits, struct finding *finding)
{
    const struct timing *timing = &pace->timing;
    bool keeps_up = timing->share < LEAST_SHARE && timing->span > 0;
    bool is_notable =
        waits && (wait_for_work(pace) >= LEAST_WAITED ||
                  work_done(&pace->sums, USUAL_MARGIN) >= LEAST_WORK ||
                  wait_while_idle(pace) >= LEAST_WAITED || wait_without_load(pace) >= LEAST_WORK);
    bool lacked_cpus = waits && part(pace->sums.queued, pace->sums.busy) >= 0.5;
    if (!rank_batches(pace->rank) &&
        (rank_waits_since(pace->rank) || pace->history->was_told_to_end)) {
        leave_open(finding, "the loader has given no batch yet", "run it longer.");
    } else if ((is_notable || has_waited_long(pace)) && timing->is_in_background) {
        leave_open(finding,
                   "a background thread takes the batches, so whether training waits for them was "
                   "not seen",
                   "to have that timed, loop over the loader in the main thread.");
    } else if (is_notable) {
        leave_open(finding, "training waited for data, but too briefly to say why: run it longer",
                   "run it longer.");
    } else if (has_waited_long(pace)) {
        leave_open(finding,
                   "training waited for data, but the CPUs were busy, which may be the only reason",
                   "run it longer, or with less beside it.");
    } else if (keeps_up) {
        finding_set(finding, "none", CONFIDENCE_MEDIUM,
                    "the loader keeps up, and the model's step sets the pace");
        finding->bottleneck = xstrdup("model");
    } else {
        finding_set(finding, "none", CONFIDENCE_LOW, "nothing was seen to go wrong");
        say(&finding->evidence, "the loader had too little to do for its speed to be judged.");
    }
    if (lacked_cpus)
        say(&finding->evidence,
            "the loader spent %.0f%% of its time waiting for a CPU, and computed for only %s.",
            100 * fmin(part(pace->sums.queued, pace->sums.busy), 1),
            about_duration(pace->sums.computing).text);
}

struct finding slowness_find(const struct history *history)
{
    struct finding finding = {0};
    const struct rank *rank = slowness_worst_rank(history);
    if (!rank) {
        finding_set(&finding, "none", CONFIDENCE_LOW, "nothing was seen to go wrong");
        return finding;
    }
    struct pace pace = {history, rank, rank_timing(history, rank), rank->sums,
                        rank_main_loader(rank)->loader.workers};
    bool is_seen = !pace.timing.is_in_background;
    AUTO_FREE char *who = !is_seen
                              ? xstrdup("a background thread, which may fetch ahead of the step,")
                          : rank->number >= 0 ? xformat("rank %" PRId64, rank->number)
                                              : xstrdup("the training loop");
    say(&finding.evidence,
        "%s waited for data for %.0f%% of the time: %s of %s, over %" PRId64 " batches.", who,
        100 * pace.timing.share, about_duration(pace.timing.waited).text,
        about_duration(pace.timing.span).text, rank_batches(rank));
    if (history->paused_at) {
        if (has_waited_long(&pace))
            leave_open(&finding, "training waited for data, but a pause may be the reason",
                       "run it again, and do not stop it.");
        else
            finding_set(&finding, "none", CONFIDENCE_LOW, "nothing was seen to go wrong");
        say(&finding.evidence, "the job was stopped for a while, so its speed is not judged.");
        return finding;
    }
    bool waits = pace.timing.share >= LEAST_SHARE && pace.timing.waited >= LEAST_WAITED;
    bool is_slow =
        is_seen &&
        (find_slow_samples(&pace, &finding) || find_spikes(&pace, &finding) ||
         (pace.timing.share >= LEAST_SHARE && find_crowded_workers(&pace, &finding)) ||
         (waits && (find_start_up(&pace, &finding) || find_steady_work(&pace, &finding) ||
                    find_unexplained(&pace, &finding))));
    if (!is_slow)
        judge_the_rest(&pace, waits, &finding);
    return finding;
}
