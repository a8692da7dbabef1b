#include "lab/judge/view_ranks.h"

#include "base/numbers.h"
#include "faults/fault.h"
#include "lab/judge/pooling.h"

enum {
    RANKS_MAX = 64, /* a set of them is one word */
    PROGRESS_POINTS = 32,
};

struct rank {
    char *name;
    int64_t pid;
    bool is_waiting;
    struct counts {
        int64_t samples, batches, skipped, padded;
    } trial, control;
    int64_t *batch_numbers; /* among those of all ranks, from 0 */
    int64_t shared, same_index, shared_with[RANKS_MAX];
};

struct ranks {
    struct rank items[RANKS_MAX];
    size_t count;
    bool is_control;                   /* the ledger that is being read */
    int of_stream[LEDGER_STREAMS_MAX]; /* the trial's, from 1; or 0 */
    int64_t batches;
};

static void ranks_free(struct ranks **ranks)
{
    for (size_t i = 0; i < (*ranks)->count; i++) {
        free((*ranks)->items[i].name);
        free((*ranks)->items[i].batch_numbers);
    }
    free(*ranks);
}

/* NULL for a stream that names none, and beyond RANKS_MAX. */
static struct rank *rank_of(struct ranks *ranks, const char *stream)
{
    const char *at = strrchr(stream, '@');
    for (size_t i = 0; at && i < ranks->count; i++) {
        if (strcmp(ranks->items[i].name, at + 1) == 0)
            return &ranks->items[i];
    }
    if (!at || ranks->count == RANKS_MAX)
        return NULL;
    ranks->items[ranks->count].name = xstrdup(at + 1);
    return &ranks->items[ranks->count++];
}

static void count_line(void *context, const struct ledger_line *line, struct entry *entry)
{
    struct ranks *ranks = context;
    struct rank *rank = rank_of(ranks, line->stream);
    int64_t number = ranks->batches;
    ranks->batches += line->verb == LEDGER_BATCH && !ranks->is_control;
    if (!rank)
        return;
    struct counts *counts = ranks->is_control ? &rank->control : &rank->trial;
    if (!ranks->is_control) {
        ranks->of_stream[entry->stream] = (int)(rank - ranks->items) + 1;
        rank->pid = line->verb == LEDGER_BEGIN ? line->pid : rank->pid;
        rank->is_waiting = line->verb == LEDGER_WAIT;
    }
    if (!ranks->is_control && line->verb == LEDGER_BATCH) {
        rank->batch_numbers = xgrow(rank->batch_numbers, (size_t)counts->batches, sizeof(int64_t));
        rank->batch_numbers[counts->batches] = number;
    }
    counts->samples += line->verb == LEDGER_SAMPLE;
    counts->batches += line->verb == LEDGER_BATCH;
    counts->skipped += line->verb == LEDGER_SKIP;
    counts->padded += line->verb == LEDGER_PAD;
}

static void count_ledger(struct ranks *ranks, const struct account *account)
{
    if (!account->bytes)
        return;
    CLEANUP(stream_names_free) struct stream_names names = {0};
    account_visit(account, &names, &(struct account_visitor){count_line, NULL, ranks, NULL});
}

static bool is_same_name(const struct entry *next, const struct entry *first)
{
    return next && next->stream == first->stream && next->epoch == first->epoch &&
           next->id == first->id && (first->id != NO_ID || next->digest == first->digest);
}

/* Takes all the deliveries of one sample in one epoch. Ranks that have cut the data up by hand each
 * count from 0, so an index names one sample only together with its contents. */
static void take_sample(struct ranks *ranks, struct sorter *sorter)
{
    struct entry first = *sorter_peek(sorter);
    uint64_t holders = 0, alike = 0, proven = 0, digest = first.digest;
    while (is_same_name(sorter_peek(sorter), &first)) {
        struct entry entry = sorter_take(sorter);
        int number = ranks->of_stream[entry.position];
        uint64_t bit = number ? UINT64_C(1) << (number - 1) : 0;
        alike = bit | (entry.digest == digest || !(entry.flags & POOLED_BY_INDEX) ? alike : 0);
        digest = entry.digest;
        holders |= bit;
        proven |= __builtin_popcountll(alike) > 1 ? alike : 0;
    }
    for (size_t i = 0; __builtin_popcountll(holders) > 1 && i < ranks->count; i++) {
        struct rank *rank = &ranks->items[i];
        rank->shared += proven >> i & 1;
        rank->same_index += (holders & ~proven) >> i & 1;
        for (size_t k = 0; proven >> i & 1 && k < ranks->count; k++)
            rank->shared_with[k] += k != i && proven >> k & 1;
    }
}

/* The epochs of a job that was started again do not line up between its runs. */
static bool count_shared(struct ranks *ranks, const struct execution *trial)
{
    if (trial->launch.history.restart_count)
        return false;
    AUTO_SORTER struct sorter sorter = {.directory = trial->directory};
    free(pool_samples(&trial->account, &sorter));
    sorter_sort(&sorter);
    while (sorter_peek(&sorter))
        take_sample(ranks, &sorter);
    struct error then_not_known;
    return sorter_check(&sorter, &then_not_known) == 0;
}

static void tell_ending(const struct rank *rank, const struct history *history,
                        struct record_rank *told)
{
    const struct process_exit *exit = NULL;
    for (size_t i = 0; rank->pid && i < history->exit_count; i++)
        exit = history->exits[i].pid == rank->pid ? &history->exits[i] : exit;
    told->ended_at_s = exit ? exit->time : NAN;
    bool is_stuck = history->ending == END_STALL || history->ending == END_TIMEOUT;
    told->failed = exit ? exit->signal || exit->status > 0 : is_stuck || !rank->pid;
    if (exit && exit->signal)
        told->ended = xformat("died of %s%s", signal_name(exit->signal).text,
                              exit->planned ? ", which the trial sent" : "");
    else if (exit && exit->status >= 0)
        told->ended = xformat("exited with status %d", exit->status);
    else if (!rank->pid && !rank->trial.samples)
        told->ended = xstrdup("never began to load");
    else if (exit || history->ending == END_EXIT || !rank->pid)
        told->ended = xstrdup("its end was not seen");
    else if (is_stuck)
        told->ended = xstrdup(rank->is_waiting ? "was waiting for a batch when the trial ended"
                                               : "was outside its loader when the trial ended");
    else
        told->ended = xstrdup("was stopped by the trial");
    told->failed &= rank->pid || !rank->trial.samples;
}

/* The agent has timed the batches of all ranks together, and thinned them evenly. */
static json_t *tell_progress(const struct rank *rank, const struct history *history)
{
    json_t *series = json_array();
    int64_t times = (int64_t)json_array_size(history->batch_times), batches = rank->trial.batches;
    int64_t count = times && history->batches ? lesser(batches, PROGRESS_POINTS) : 0;
    for (int64_t i = 1; i <= count; i++) {
        int64_t had = batches * i / count;
        int64_t at = lesser(rank->batch_numbers[had - 1] * times / history->batches, times - 1);
        json_array_append_new(
            series,
            json_pack("[OI]", json_array_get(history->batch_times, (size_t)at), (json_int_t)had));
    }
    return series;
}

static int compare_names(const void *left, const void *right)
{
    return strverscmp((*(struct rank *const *)left)->name, (*(struct rank *const *)right)->name);
}

void view_ranks(const struct evidence *evidence, struct record *record)
{
    const struct execution *trial = &evidence->trial, *control = &evidence->controls[CONTROL_FIRST];
    CLEANUP(ranks_free) struct ranks *ranks = xcalloc(1, sizeof *ranks);
    count_ledger(ranks, &trial->account);
    if (ranks->count < 2 && control->account.streams.count < 2)
        return;
    ranks->is_control = true;
    if (control->ran)
        count_ledger(ranks, &control->account);
    if (ranks->count < 2)
        return;
    bool knows_shared = count_shared(ranks, trial);
    struct rank *sorted[RANKS_MAX];
    for (size_t i = 0; i < ranks->count; i++)
        sorted[i] = &ranks->items[i];
    qsort(sorted, ranks->count, sizeof(struct rank *), compare_names);
    record->ranks.items = xcalloc(ranks->count, sizeof *record->ranks.items);
    for (; record->ranks.count < ranks->count; record->ranks.count++) {
        const struct rank *rank = sorted[record->ranks.count];
        struct record_rank *told = &record->ranks.items[record->ranks.count];
        *told = (struct record_rank){.name = xstrdup(rank->name),
                                     .samples = rank->trial.samples,
                                     .batches = rank->trial.batches,
                                     .skipped = rank->trial.skipped,
                                     .padded = rank->trial.padded,
                                     .control_samples = control->ran ? rank->control.samples : -1,
                                     .control_batches = control->ran ? rank->control.batches : -1,
                                     .shared = knows_shared ? rank->shared : -1,
                                     .shared_with = json_array(),
                                     .same_index = knows_shared ? rank->same_index : 0,
                                     .progress = tell_progress(rank, &trial->launch.history)};
        for (size_t k = 0; told->shared > 0 && k < ranks->count; k++)
            json_array_append_new(told->shared_with,
                                  json_integer(rank->shared_with[sorted[k] - ranks->items]));
        tell_ending(rank, &trial->launch.history, told);
    }
}
