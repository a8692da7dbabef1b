#include "aid/monitor/stall.h"

#include "aid/monitor/silence.h"

#include <inttypes.h>
#include <string.h>

enum {
    MOST_SUSPECTS = 4,
    ENDLESS = 100, /* times as long as a sample usually computes */
};

static bool has_any(const char *text, const char *const *marks)
{
    while (*marks && !strstr(text, *marks))
        marks++;
    return *marks != NULL;
}

static bool is_in_collective(const struct stack *stack)
{
    static const char *const marks[] = {"/distributed_c10d.py", "/parallel/distributed.py",
                                        "_engine_run_backward", "/autograd/__init__.py", NULL};
    AUTO_FREE char *frames = stack ? stack_main_thread(stack) : xstrdup("");
    return has_any(frames, marks);
}

static void say_place(const struct history *history, const struct member *member,
                      const struct stack *stack, struct finding *finding)
{
    AUTO_FREE char *line = stack_own_line(stack), *sample = sample_describe(&member->fetcher);
    AUTO_TEXT struct text words = {0};
    text_addf(&words, "%s ", stack->who);
    if (member->fetcher.since)
        text_addf(&words, "has been on %s for %s, and ", *sample ? sample : "one batch",
                  about_duration(history->now - member->fetcher.since).text);
    text_addf(&words, "is %s", stack->waits_in);
    if (line)
        text_addf(&words, ", at %s", line);
    say(&finding->evidence, "%s.", text_get(&words));
}

/* A worker that is idle waits for its next indices. */
static bool holds_up_loader(const struct member *member, const struct stack *stack)
{
    static const char *const idle[] = {"/queues.py", "/connection.py", "/queue.py", NULL};
    if (member->fetcher.since || member->state == 'T' || member->state == 'D')
        return true;
    AUTO_FREE char *frames = stack_main_thread(stack);
    return member->role == ROLE_WORKER && !member->fetcher.pid && stack->is_on_own_lock &&
           !has_any(frames, idle);
}

/* Whether it has no thread that could release the lock: at most those that hand batches over. */
static bool is_alone(const struct stack *stack)
{
    bool feeds = strstr(stack->python, " in _feed\n"),
         serves = strstr(stack->python, " in _serve\n");
    return stack->threads == 1u + feeds + serves;
}

/* A first sample may be a worker's start-up, so it needs others to compare with. */
static bool computes_without_end(const struct history *history, const struct member *member)
{
    const struct fetching *sums = &member->fetcher.fetcher.sums;
    return member->state == 'R' && member->fetcher.since && sums->samples > 0 &&
           history->now - member->fetcher.since >= ENDLESS * (sums->computing / sums->samples);
}

static void find_in_suspect(const struct history *history, const struct member *member,
                            const struct stack *stack, struct finding *finding)
{
    static const char *const remote[] = {"/socket.py", "/ssl.py", "/http/client.py", NULL};
    static const char *const reading[] = {
        "in read of /",     "in pread64 of /", "in openat", "fifo_open",
        "wait_for_partner", "of socket:",      NULL};
    AUTO_FREE char *frames = stack_main_thread(stack);
    if (member->role == ROLE_WORKER && member->is_forked && member->threads_at_fork != 0 &&
        stack->is_on_some_lock && stack->threads == 1) {
        finding_set(finding, "fork-deadlock", CONFIDENCE_LOW, NULL);
        say(&finding->evidence, "it was made by fork, waits on a lock, and has no other thread. "
                                "The kernel does not show whether another process holds the lock.");
    } else if (member->role == ROLE_WORKER && member->is_forked && member->threads_at_fork != 0 &&
               stack->is_on_own_lock && is_alone(stack)) {
        bool is_sure = member->python_threads_at_fork > 0 && !strstr(frames, "/synchronize.py");
        finding_set(finding, "fork-deadlock", is_sure ? CONFIDENCE_HIGH : CONFIDENCE_MEDIUM, NULL);
        say(&finding->evidence,
            "it was made by fork, waits on a lock with no timeout, and has no thread that could "
            "release it.");
        if (member->threads_at_fork > 0)
            say(&finding->evidence,
                "the fork left behind %" PRId64 " of its parent's threads, of which %" PRId64
                " ran the job's Python code.",
                member->threads_at_fork, member->python_threads_at_fork);
    } else if (member->state == 'D' || has_any(frames, remote) ||
               has_any(stack->waits_in, reading)) {
        finding_set(finding, "slow-storage-stall", CONFIDENCE_MEDIUM,
                    "the loader has stalled in a read from storage or the network");
    } else if (member->state == 'T') {
        finding_set(finding, "unknown", CONFIDENCE_LOW,
                    "the loader has stalled, because a signal has stopped a worker");
        say(&finding->next_steps, "let it go on with kill -CONT %d, and find who stopped it.",
            member->pid);
    } else if (computes_without_end(history, member)) {
        finding_set(
            finding, "decoder-hang", CONFIDENCE_LOW,
            "the loader has stalled, computing on one sample, as a decoder can on a bad file");
        say(&finding->next_steps,
            "load that sample by itself, or see where it loops with py-spy dump --pid %d.",
            member->pid);
    }
}

/* `rank` is 0 where no loader could be seen. Returns how many there are. */
static size_t find_suspects(const struct history *history, pid_t rank, struct stall *stall)
{
    size_t count = 0;
    for (size_t i = 0; i < history->member_count; i++) {
        const struct member *member = history->members[i];
        const struct stack *stack = stacks_find(&stall->stacks, member->pid);
        if (!stack || member->ended_at || member->rank != rank || !holds_up_loader(member, stack) ||
            ++count > MOST_SUSPECTS)
            continue;
        say_place(history, member, stack, &stall->finding);
        if (!cause_is_definite(stall->finding.cause))
            find_in_suspect(history, member, stack, &stall->finding);
    }
    if (count > MOST_SUSPECTS)
        say(&stall->finding.evidence, "%zu more are stuck too.", count - MOST_SUSPECTS);
    return count;
}

static void examine_loader(const struct history *history, const struct rank *rank,
                           struct stall *stall)
{
    struct finding *finding = &stall->finding;
    const struct member *member = history_member(history, rank->pid);
    AUTO_FREE char *who = member ? member_describe(history, member) : xstrdup("training");
    stall->is_in_loader = true;
    finding_set(finding, "unknown", CONFIDENCE_LOW,
                stall->kind == STALL_TIMED_OUT
                    ? "the loader timed out, waiting for a batch"
                    : "the job has stalled in the loader: it hangs, waiting for a batch");
    say(&finding->evidence, "%s has waited %s for a batch, after %" PRId64 " batches.", who,
        about_duration(history->now - stall->since).text, rank_batches(rank));
    if (!find_suspects(history, rank->pid, stall) && rank->fetchers)
        say(&finding->evidence, "no worker is in the middle of a batch, so one may have been lost "
                                "on its way, or the sampler is stuck.");
}

static void examine_step(const struct history *history, struct stall *stall)
{
    struct finding *finding = &stall->finding;
    finding_set(finding, "unknown", CONFIDENCE_LOW,
                history->rank_count
                    ? "the job has stalled in the training step: it hangs, but not in the loader"
                    : "the job has stalled: it hangs, and neither computes, reads nor writes");
    say(&finding->evidence,
        history->rank_count ? "no batch has been asked for in %s." : "it has stood still for %s.",
        about_duration(history->now - stall->since).text);
    if (!history->rank_count && find_suspects(history, 0, stall))
        return;
    size_t said = 0;
    for (size_t i = 0; i < history->member_count && said < MOST_SUSPECTS; i++) {
        const struct member *member = history->members[i];
        const struct stack *stack = stacks_find(&stall->stacks, member->pid);
        if (stack && (member->role == ROLE_RANK || !history->rank_count)) {
            say_place(history, member, stack, finding);
            said++;
        }
    }
    ranks_find_uneven(&stall->views, finding);
}

struct stall stall_examine(const struct history *history, const struct channel *channel,
                           enum stall_kind kind, int64_t since)
{
    const struct rank *waiting = NULL;
    for (size_t i = 0; !since && i < history->member_count; i++) {
        const struct member *member = history->members[i];
        if (!member->ended_at && member->fetcher.since && history_rank(history, member->rank)) {
            since = member->fetcher.since;
            waiting = history_rank(history, member->rank);
        }
    }
    if (!since)
        return (struct stall){0};
    struct stall stall = {kind, since,
                          .stacks = stacks_take(history, kind == STALL_SUSPECTED ? NULL : channel),
                          .views = ranks_view(history)};
    stall.finding.kind = FINDING_STALL;
    stall.finding.seconds = history_seconds(history, since);
    for (size_t i = 0; i < history->rank_count; i++) {
        const struct rank *rank = history->ranks[i];
        for (size_t k = 0; k < stall.views.count; k++) {
            if (stall.views.items[k].number == rank->number && !rank->has_ended)
                stall.views.items[k].is_in_collective =
                    is_in_collective(stacks_find(&stall.stacks, rank->pid));
        }
        if (rank_waits_since(rank) &&
            (!waiting || rank_waits_since(rank) < rank_waits_since(waiting)))
            waiting = rank;
    }
    if (waiting)
        examine_loader(history, waiting, &stall);
    else
        examine_step(history, &stall);
    ranks_say_who_waits(&stall.views, &stall.finding.evidence);
    if (!cause_is_definite(stall.finding.cause) && kind == STALL_SUSPECTED)
        say(&stall.finding.next_steps, "it was ended before --stall had passed. To get its Python "
                                       "stacks, wait for that or give a shorter one.");
    else if (!cause_is_definite(stall.finding.cause))
        say(&stall.finding.next_steps,
            "read the stacks below. If such a pause is usual for this job, give %s.",
            kind == STALL_TIMED_OUT ? "the loader a longer timeout" : "a longer --stall");
    return stall;
}

void stall_free(struct stall *stall)
{
    finding_free(&stall->finding);
    stacks_free(&stall->stacks);
    free(stall->views.items);
    *stall = (struct stall){0};
}
