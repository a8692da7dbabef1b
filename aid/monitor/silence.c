#include "aid/monitor/silence.h"

#include "base/numbers.h"

#define LEAST_SUSPECT (3 * SECOND)
enum {
    /* What goes on showing signs of life gets so many times the limit. */
    PATIENCE = 10,
    PAUSE_PER_COST = 200,
    LEAST_CPU_PERCENT = 10,
};

int64_t rank_waits_since(const struct rank *rank)
{
    int64_t since = 0;
    for (size_t i = 0; i < rank->loader_count && !rank->has_ended; i++) {
        const struct slot *slot = &rank->loaders[i];
        if (slot->since && (!since || slot->since < since))
            since = slot->since;
    }
    return since;
}

static int64_t last_batch_at(const struct history *history, const struct rank *rank)
{
    int64_t last = greater(history->paused_at, rank->fetched_at);
    for (size_t i = 0; i < rank->loader_count; i++)
        last = greater(last, greater(rank->loaders[i].last_at, rank->loaders[i].since));
    return last;
}

static bool is_starting(const struct rank *rank)
{
    for (size_t i = 0; i < rank->loader_count; i++) {
        if (rank->loaders[i].since && !rank->loaders[i].loader.epoch_batches)
            return true;
    }
    return false;
}

static bool is_foreground(void *context, pid_t pid, pid_t thread)
{
    const struct history *history = context;
    const struct member *member = history_member(history, pid);
    return thread == pid && (!history->rank_count || !member || member->role != ROLE_OTHER);
}

/* The CPU time that the samples have anyway spares most looks at each thread. */
static void look_for_work(struct silence *silence, const struct history *history, int64_t batch_at)
{
    int64_t now = history->now, pace = lesser(silence->limit / 8, SECOND);
    if (now < silence->next_look_at)
        return;
    bool has_computed = (history->cpu_time - silence->cpu_time) * 100 >
                        (now - silence->cpu_taken_at) * LEAST_CPU_PERCENT;
    silence->cpu_time = history->cpu_time;
    silence->cpu_taken_at = now;
    silence->next_look_at = now + pace;
    if (has_computed)
        silence->worked_at = silence->computed_at = now;
    if (has_computed || now - batch_at < silence->limit / 4)
        return;
    /* The first look after a gap only sees what happened in it. */
    bool is_fresh = silence->looked_at > greater(silence->computed_at, batch_at) ||
                    silence->looked_at == silence->computed_at;
    silence->activity.is_foreground = is_foreground;
    silence->activity.context = (void *)history;
    silence->activity.window = lesser(silence->limit, 10 * SECOND);
    enum activity_level level = activity_look(&silence->activity, history->root);
    if (silence->looked_at && is_fresh && level >= ACTIVITY_WORK)
        silence->worked_at = now;
    if (silence->looked_at && is_fresh && level == ACTIVITY_HEAVY)
        silence->computed_at = now;
    silence->looked_at = now;
    silence->next_look_at =
        now + lesser(greater(pace, (clock_now() - now) * PAUSE_PER_COST), silence->limit / 4);
}

int64_t silence_suspect(const struct silence *silence, const struct history *history)
{
    for (size_t i = 0; i < history->rank_count; i++) {
        const struct rank *rank = history->ranks[i];
        int64_t since = last_batch_at(history, rank), waited = history->now - since;
        if (rank_waits_since(rank) && waited >= LEAST_SUSPECT &&
            waited >= PATIENCE * rank_timing(history, rank).longest_wait &&
            (!is_starting(rank) || history->now - silence->worked_at >= LEAST_SUSPECT))
            return since;
    }
    return 0;
}

void silence_excuse(struct silence *silence)
{
    silence->looked_at = 0;
}

int64_t silence_check(struct silence *silence, const struct history *history)
{
    int64_t now = history->now, limit = silence->limit;
    int64_t batch_at = greater(history->began_at, history->paused_at);
    size_t in_epoch = 0;
    for (size_t i = 0; i < history->rank_count; i++) {
        batch_at = greater(batch_at, last_batch_at(history, history->ranks[i]));
        in_epoch += !history->ranks[i]->has_ended &&
                    rank_main_loader(history->ranks[i])->loader.is_in_epoch;
    }
    look_for_work(silence, history, batch_at);
    bool is_idle = now - silence->worked_at >= limit;
    for (size_t i = 0; i < history->rank_count; i++) {
        const struct rank *rank = history->ranks[i];
        int64_t since = last_batch_at(history, rank);
        if (rank_waits_since(rank) &&
            now - since >= (is_starting(rank) && !is_idle ? PATIENCE * limit : limit))
            return since;
    }
    /* A loop may only poll or log; and a rank that waits in NCCL for one that has left, spins. */
    bool may_only_seem_busy =
        in_epoch && (now - silence->computed_at >= limit || in_epoch < history->rank_count);
    if (now - batch_at >= limit && is_idle)
        return greater(batch_at, silence->worked_at);
    return now - batch_at >= PATIENCE * limit && may_only_seem_busy ? batch_at : 0;
}
