#include "lab/sweep/schedule.h"

#include "base/numbers.h"

static const int shares[PHASE_COUNT] = {
    [PHASE_CALLS] = 7, [PHASE_BATCHES] = 4, [PHASE_BEGIN] = 2,
    [PHASE_NOISE] = 1, [PHASE_MIXED] = 2,   [PHASE_STARTUP] = 1,
};

static int64_t time_allowed(const struct schedule *schedule, enum phase phase)
{
    return phase == PHASE_STARTUP ? schedule->startup_limit - schedule->spent[phase] : INT64_MAX;
}

static int64_t plans_left(const struct schedule *schedule, enum phase phase)
{
    return time_allowed(schedule, phase) > 0
               ? schedule->plans->counts[phase].planned - schedule->started[phase]
               : 0;
}

/* Gives the turn to the first phase from `first` on that has plans left. */
static bool pass_turn(struct schedule *schedule, int first, int64_t now)
{
    int sum = 0;
    for (int phase = PHASE_COUNT - 1; phase >= first; phase--) {
        if (plans_left(schedule, phase)) {
            schedule->phase = phase;
            sum += shares[phase];
        }
    }
    if (sum)
        schedule->turn_ends =
            schedule->deadline == INT64_MAX
                ? INT64_MAX
                : now + (schedule->deadline - now) / sum * shares[schedule->phase];
    return sum;
}

bool schedule_next(struct schedule *schedule, int64_t now, struct scheduled *plan)
{
    bool is_first = !schedule->asked_at;
    schedule->spent[schedule->phase] += is_first ? 0 : now - schedule->asked_at;
    schedule->asked_at = now;
    if (now >= schedule->deadline)
        return false;
    if ((now >= schedule->turn_ends || !plans_left(schedule, schedule->phase)) &&
        !pass_turn(schedule, is_first ? 0 : (int)schedule->phase + 1, now) &&
        !pass_turn(schedule, 0, now))
        return false;
    enum phase phase = plan->phase = schedule->phase;
    while (!plans_get(schedule->plans, phase, schedule->next[phase], &plan->faults))
        schedule->next[phase]++;
    plan->place = (int64_t)phase << 48 | schedule->next[phase]++;
    schedule->started[phase]++;
    return true;
}

int64_t schedule_time_left(const struct schedule *schedule, int64_t now)
{
    int64_t spent = 0, started = 0;
    for (int phase = 0; phase < PHASE_COUNT; phase++) {
        spent += schedule->spent[phase];
        started += schedule->started[phase];
    }
    double left = 0, usual = (double)spent / (double)greater(started, 1);
    for (int phase = 0; phase < PHASE_COUNT; phase++) {
        double pace = schedule->started[phase] > 1
                          ? (double)schedule->spent[phase] / (double)schedule->started[phase]
                          : usual;
        double needed = pace * (double)plans_left(schedule, phase);
        double allowed = (double)greater(time_allowed(schedule, phase), 0);
        left += needed < allowed ? needed : allowed;
    }
    int64_t most = greater(schedule->deadline - now, 0);
    return left < (double)most ? (int64_t)left : most;
}
