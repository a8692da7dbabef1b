#include "lab/sweep/plans.h"

#include "base/random.h"
#include "faults/fault.h"

#include <inttypes.h>

enum {
    RANDOM_FAULTS_MIN = 2,
    RANDOM_FAULTS_MAX = 4,
};

static bool is_swept(const struct sweep *sweep, int point)
{
    if (sweep->points)
        return sweep->points & POINT_BIT(point);
    return !point_is_cuda(point) || sweep->spec->sandbox.cuda != CUDA_UNSET;
}

/* A batch cannot fail, so a worker is killed there. The sweep's filters are for calls. */
static char *failure(const struct sweep *sweep, int point, const char *action, const char *when)
{
    const char *filters = point == POINT_BATCH ? NULL : sweep->filters;
    return xformat("%s:%s:%s%s%s", points[point].name, action, when, filters ? ":" : "",
                   filters ? filters : "");
}

static char *usual_action(int point)
{
    const char *errors = points[point].errors;
    return errors ? xformat("error=%.*s", (int)strcspn(errors, ","), errors)
                  : xstrdup("signal=KILL:who=worker");
}

void plans_add_counters(const struct sweep *sweep, struct strings *faults)
{
    bool by_path = sweep->filters && strstr(sweep->filters, "path=");
    for (int point = 0; points[point].name; point++) {
        AUTO_FREE char *action = usual_action(point);
        if (is_swept(sweep, point) && (!by_path || points[point].has_path))
            strings_adopt(faults, failure(sweep, point, action, "when=" WHEN_NEVER));
    }
}

/* How many calls there are, if no point has more than `limit`. */
static int64_t count_calls(const struct plans *plans, int64_t limit)
{
    int64_t sum = 0;
    for (int point = 0; points[point].name; point++)
        sum += plans->calls[point] < limit ? plans->calls[point] : limit;
    return sum;
}

int64_t plans_count(const struct plans *plans)
{
    int64_t calls = count_calls(plans, INT64_MAX);
    return calls && plans->sweep->random ? plans->sweep->random : 2 * calls;
}

static int64_t common_divisor(int64_t first, int64_t second)
{
    return second ? common_divisor(second, first % second) : first;
}

/* Steps of the golden ratio visit every call once, and spread any first few over the whole run. */
static int64_t spread(int64_t round, int64_t calls)
{
    int64_t step = (int64_t)((double)calls * 0.618) + 1;
    while (common_divisor(step, calls) != 1)
        step++;
    return round * step % calls + 1;
}

/* The points take turns, so that a sweep which runs out of time has still tried each. */
static void get_in_turn(const struct plans *plans, int64_t number, struct strings *faults)
{
    bool persistent = number % 2;
    int64_t call = number / 2, round = 0;
    for (int64_t step = INT64_C(1) << 40; step > 0; step /= 2)
        round += count_calls(plans, round + step) <= call ? step : 0;
    int point = 0;
    for (int64_t turn = call - count_calls(plans, round);; point++) {
        if (plans->calls[point] > round && turn-- == 0)
            break;
    }
    int64_t chosen = plans->sweep->budget ? spread(round, plans->calls[point]) : round + 1;
    AUTO_FREE char *action = usual_action(point);
    AUTO_FREE char *when = xformat("when=%" PRId64 "%s", chosen, persistent ? "+" : "");
    strings_adopt(faults, failure(plans->sweep, point, action, when));
}

static char *pick(uint64_t *state, const char *choices)
{
    AUTO_STRINGS struct strings list = {0};
    strings_split(&list, choices, ',');
    return xstrdup(list.items[list.count > 1 ? random_below(state, list.count) : 0]);
}

static bool is_useful(const struct spec *spec, int point, enum action action)
{
    const struct action_info *info = &actions[action];
    /* Only where 0 is a result that a sick file system really gives. */
    if (action == ACTION_RETVAL)
        return point == POINT_READ || point == POINT_FALLOCATE || point == POINT_FTRUNCATE;
    if (info->needs & NEEDS_SANDBOX && spec->sandbox.backend == BACKEND_NONE)
        return false;
    if (info->needs & NEEDS_SIZED_SHM)
        return spec->sandbox.limits.shm == SHM_SIZED;
    return !(info->spoils & SPOILS_FILES) || spec->data || point == POINT_SHM_OPEN ||
           point == POINT_BATCH;
}

/* Errors are the commonest faults in life, and the cheapest to try. */
static enum action random_action(const struct spec *spec, int point, uint64_t *state)
{
    if (points[point].errors && random_unit(state) < 0.4)
        return ACTION_ERROR;
    for (;;) {
        enum action action = random_below(state, ACTION_COUNT);
        if (action_works_at(action, point) && is_useful(spec, point, action))
            return action;
    }
}

static char *random_value(int point, enum action action, uint64_t *state)
{
    const char *choices = action == ACTION_ERROR ? points[point].errors : actions[action].tried;
    return choices ? pick(state, choices) : NULL;
}

static char *random_when(int64_t calls, bool must_end, uint64_t *state)
{
    int64_t first = (int64_t)random_below(state, (uint64_t)calls) + 1;
    switch (random_below(state, must_end ? 3 : 6)) {
    case 2:
        return xformat("when=%" PRId64 "..%" PRId64, first,
                       first + 1 + (int64_t)random_below(state, 3));
    case 3:
        return xformat("when=%" PRId64 "+", first);
    case 4:
        return xformat("when=%" PRId64 "+%d", first, 2 + (int)random_below(state, 9));
    case 5:
        return xstrdup("prob=0.05");
    default:
        return xformat("when=%" PRId64, first);
    }
}

static char *random_fault(const struct plans *plans, uint64_t *state)
{
    int point;
    do
        point = (int)random_below(state, POINTS_MAX);
    while (plans->calls[point] == 0);
    const struct sweep *sweep = plans->sweep;
    enum action action = random_action(sweep->spec, point, state);
    AUTO_FREE char *value = random_value(point, action, state);
    /* Nothing defends a main process against these, so most go to workers, which make fewer calls.
     */
    bool at_worker =
        (action == ACTION_SIGNAL || (action == ACTION_STALL && point != POINT_BATCH)) &&
        random_unit(state) < 0.8 && !(sweep->filters && strstr(sweep->filters, "who="));
    AUTO_FREE char *how = xformat("%s%s%s%s", actions[action].name, value ? "=" : "",
                                  value ? value : "", at_worker ? ":who=worker" : "");
    int64_t calls =
        at_worker && point != POINT_BATCH ? plans->calls[point] / 4 + 1 : plans->calls[point];
    /* Programs rightly retry EINTR for as long as it comes. */
    bool must_end =
        action == ACTION_DELAY || action == ACTION_STALL || (value && strcmp(value, "EINTR") == 0);
    AUTO_FREE char *when = random_when(calls, must_end, state);
    return failure(sweep, point, how, when);
}

void plans_get(const struct plans *plans, int64_t number, struct strings *faults)
{
    if (!plans->sweep->random) {
        get_in_turn(plans, number, faults);
        return;
    }
    uint64_t state = random_derive((uint64_t)plans->sweep->spec->seed, (uint64_t)number);
    uint64_t count =
        RANDOM_FAULTS_MIN + random_below(&state, RANDOM_FAULTS_MAX - RANDOM_FAULTS_MIN + 1);
    while (count-- > 0)
        strings_adopt(faults, random_fault(plans, &state));
}
