#include "lab/judge/restart/steps.h"

#include "base/numbers.h"

enum {
    HELD_BATCHES_MAX = 8 /* by a wrapper of which nothing is known */
};

static const struct ledger_mark ledger_end = {INT64_MAX, INT64_MAX};

static struct range range_of(int64_t least, int64_t most)
{
    return (struct range){.least = least, .most = most};
}

struct pace pace_of(const struct job *trial, const struct job *control, const struct leg *leg)
{
    return (struct pace){trial, control, leg, job_leg(control, leg->loader, leg->rank, 0)};
}

static int64_t first_line_of(const struct leg *leg, int64_t batch)
{
    for (size_t i = 0; i < leg->items.count; i++) {
        if (leg->items.items[i].batch == batch)
            return leg->items.items[i].sample->line;
    }
    return INT64_MAX;
}

/* Those from the coming of that batch until `end`. `first` gets the line of the first; may be NULL.
 */
static int64_t count_steps(const struct job *job, const struct leg *leg, int64_t batch,
                           struct ledger_mark end, int64_t *first)
{
    const struct account *account = &job->execution->account;
    int64_t count = 0, line = first_line_of(leg, batch);
    for (size_t i = 0; i < account->step_count && account->steps[i].at.notes < end.notes; i++) {
        const struct training_step *step = &account->steps[i];
        if (!step->is_update && leg_is_of(leg, step->pid) && step->at.lines >= line &&
            count++ == 0 && first)
            *first = step->at.lines;
    }
    return count;
}

/* How many batches came before its first step; 0 if it has none. */
static int64_t lead_of(const struct job *job, const struct leg *leg)
{
    int64_t line = 0;
    count_steps(job, leg, 0, ledger_end, &line);
    return leg_batches_by(leg, line);
}

static int64_t ahead_of(const struct leg *leg)
{
    return leg->pass_count ? leg->passes[0]->ahead : 0;
}

/* The item that ends that many batches, which are not 0. */
static const struct item *last_of(const struct leg *leg, int64_t batches)
{
    size_t count = leg->items.count;
    while (leg->items.items[count - 1].batch >= batches)
        count--;
    return &leg->items.items[count - 1];
}

bool pace_shows_drops(const struct pace *pace)
{
    return lead_of(pace->control, pace->usual) && ahead_of(pace->leg) != BEHIND_THREAD;
}

struct range pace_dropped(const struct pace *pace)
{
    const struct leg *leg = pace->leg;
    int64_t lead = lead_of(pace->trial, leg),
            least = greater(lead - lead_of(pace->control, pace->usual), 0);
    if (!lead)
        return (struct range){0};
    /* At the end of an epoch there is less to fetch ahead. */
    const struct item *last = last_of(leg, lead);
    bool ends_epoch =
        (size_t)(last - leg->items.items) + 1 == items_find_epoch(&leg->items, last->epoch + 1);
    return range_of(least, ends_epoch ? greater(lead - 1, least) : least);
}

/* 0 unless the control takes the same whole number for each. */
static int64_t steps_for_each_batch(const struct pace *pace, int64_t lead)
{
    int64_t batches = leg_batches(pace->usual);
    int64_t steps = count_steps(pace->control, pace->usual, 0, ledger_end, NULL);
    int64_t each = (steps + batches / 2) / batches, unused = 0;
    for (size_t i = 0; i < pace->usual->pass_count; i++) {
        if (pace->usual->passes[i]->end != EPOCH_COMPLETE)
            unused += ahead_of(pace->usual) == BEHIND_THREAD ? lead + HELD_BATCHES_MAX : lead;
    }
    return steps <= each * batches && steps >= each * (batches - unused) ? each : 0;
}

static struct range done_by_steps(const struct pace *pace, struct ledger_mark at, int64_t come,
                                  int64_t dropped, int64_t lead)
{
    const struct leg *leg = pace->leg;
    bool has_thread = ahead_of(leg) == BEHIND_THREAD;
    if (lead == 1 && !has_thread) {
        int64_t done = come - !count_steps(pace->trial, leg, come - 1, at, NULL);
        return range_of(done, done);
    }
    int64_t each = steps_for_each_batch(pace, lead);
    if (!each)
        return range_of(greater(come - lead, 0), come);
    /* What was fetched ahead in an epoch that it left is never used. */
    int epoch = has_thread ? 0 : last_of(leg, come)->epoch;
    int64_t first = leg->items.items[items_find_epoch(&leg->items, epoch)].batch;
    int64_t done = lesser(
        greater(first, dropped) + count_steps(pace->trial, leg, first, at, NULL) / each, come);
    return range_of(done, done);
}

/* A signal at a batch comes before the loop has that batch, and its handler may save at once. */
static bool may_be_in_handler(const struct pace *pace, int64_t come)
{
    const struct restart *end = &pace->trial->execution->launch.history.restarts[pace->leg->run];
    return come == leg_batches(pace->leg) && end->had_notice;
}

/* Gradients that have yet to reach the weights are in no checkpoint, as a rule. So a job that
 * accumulates them may go back to its last update. */
static struct ledger_mark last_update(const struct pace *pace, struct ledger_mark at)
{
    const struct account *account = &pace->trial->execution->account;
    struct ledger_mark found = at;
    for (size_t i = 0; i < account->step_count && account->steps[i].at.notes < at.notes; i++) {
        if (account->steps[i].is_update && leg_is_of(pace->leg, account->steps[i].pid))
            found = account->steps[i].at;
    }
    return found;
}

static struct range done_by(const struct pace *pace, struct ledger_mark at, int64_t dropped)
{
    int64_t come = leg_batches_by(pace->leg, at.lines), ahead = ahead_of(pace->usual);
    if (!come)
        return (struct range){0};
    const struct pass *pass = pace->leg->passes[last_of(pace->leg, come)->epoch];
    bool has_ended = pass->end != EPOCH_OPEN && pass->last_line <= at.lines;
    int64_t lead = lead_of(pace->control, pace->usual);
    if (has_ended && (pass->end == EPOCH_STOPPED || ahead == 0))
        return range_of(come, come);
    if (lead)
        return done_by_steps(pace, at, come, dropped, lead);
    if (ahead < 0)
        return (struct range){greater(come - HELD_BATCHES_MAX, 0), come, true, has_ended};
    if (has_ended)
        return range_of(greater(come - ahead + 1, 0), come);
    int64_t done = greater(come - ahead, 0);
    return range_of(greater(done - may_be_in_handler(pace, come), 0), done);
}

struct range pace_done(const struct pace *pace, struct ledger_mark at, int64_t dropped)
{
    struct range done = done_by(pace, at, dropped);
    done.least = lesser(done.least, done_by(pace, last_update(pace, at), dropped).least);
    return done;
}
