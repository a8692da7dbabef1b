#include "lab/sweep/plans.h"

#include "base/numbers.h"
#include "base/random.h"
#include "faults/fault.h"

#include <inttypes.h>

enum {
    RANDOM_FAULTS_MIN = 2,
    RANDOM_FAULTS_MAX = 4,
    USUAL_MIXED_PLANS = 60,
    USUAL_NOISE_PLANS = 40,
    NOISY_CALLS =
        8, /* the most pauses in a plan, so that it takes little longer than a clean run */
};

static bool is_swept(const struct sweep *sweep, int point)
{
    if (sweep->points)
        return sweep->points & POINT_BIT(point);
    if (point == POINT_CHECKPOINT)
        return sweep->spec->restarts;
    if (point == POINT_HTTP)
        return sweep->spec->sandbox.serve;
    return !point_is_cuda(point) || sweep->spec->sandbox.cuda != CUDA_UNSET;
}

/* A batch cannot fail, so a worker is killed there. The sweep's filters are for calls. */
static char *failure(const struct sweep *sweep, int point, const char *action, const char *when,
                     const char *after)
{
    struct text fault = {0};
    text_addf(&fault, "%s:%s:%s", points[point].name, action, when);
    if (point != POINT_BATCH && sweep->filters)
        text_addf(&fault, ":%s", sweep->filters);
    if (point != POINT_BATCH && after)
        text_addf(&fault, ":after=%s", after);
    return text_take(&fault);
}

static char *usual_action(int point)
{
    const char *errors = points[point].errors;
    if (point == POINT_HTTP)
        return xstrdup("status=503");
    return errors ? xformat("error=%.*s", (int)strcspn(errors, ","), errors)
                  : xstrdup("signal=KILL:who=worker");
}

static bool has_filter(const struct sweep *sweep, const char *name)
{
    return sweep->filters && strstr(sweep->filters, name);
}

void plans_add_counters(const struct plans *plans, bool warm, struct strings *faults)
{
    const struct sweep *sweep = plans->sweep;
    bool has_after = has_filter(sweep, "after=");
    if (warm && !plans->is_split && !has_after)
        return;
    for (int point = 0; points[point].name; point++) {
        if (!is_swept(sweep, point) || (has_filter(sweep, "path=") && !points[point].has_path) ||
            (has_filter(sweep, "request=") && point != POINT_HTTP))
            continue;
        AUTO_FREE char *action = usual_action(point);
        bool is_whole = has_after || point == POINT_BATCH;
        if (is_whole || !warm)
            strings_adopt(faults, failure(sweep, point, action, "when=" WHEN_NEVER, NULL));
        if (is_whole)
            continue;
        strings_adopt(faults, failure(sweep, point, action, "when=" WHEN_NEVER, "begin"));
        strings_adopt(faults, failure(sweep, point, action, "when=" WHEN_NEVER, "batch1"));
    }
}

static void read_counters(struct plans *plans, const struct record *record)
{
    bool has_after = has_filter(plans->sweep, "after=");
    for (size_t i = plans->sweep->spec->faults.count; i < record->faults.count; i++) {
        const struct record_fault *counter = &record->faults.items[i];
        AUTO_FREE char *name = xstrndup(counter->spec, strcspn(counter->spec, ":"));
        int point = point_find(name);
        if (point == POINT_BATCH)
            plans->all[point] = plans->after_begin[point] = plans->after_batch[point] =
                counter->calls;
        else if (!has_after && ends_with(counter->spec, ":after=begin"))
            plans->after_begin[point] = counter->calls;
        else if (!has_after && ends_with(counter->spec, ":after=batch1"))
            plans->after_batch[point] = counter->calls;
        else
            plans->all[point] = counter->calls;
    }
}

/* How many calls there are, if no point has more than `limit`. */
static int64_t count_calls(const int64_t *calls, int64_t limit)
{
    int64_t sum = 0;
    for (int point = 0; points[point].name; point++)
        sum += lesser(calls[point], limit);
    return sum;
}

/* A plan's shard follows from what the plan is, and not from its place in the order, which depends
 * on the counts. So shards whose counts differ still never try one plan twice. */
static bool is_ours(const struct sweep *sweep, int64_t key)
{
    return !sweep->shard_count || key % sweep->shard_count == sweep->shard - 1;
}

/* How many of the `count` keys from `first` on are ours. */
static int64_t count_ours(const struct sweep *sweep, int64_t first, int64_t count)
{
    int64_t shards = greater(sweep->shard_count, 1), ours = count / shards;
    for (int64_t key = first; key < first + count % shards; key++)
        ours += is_ours(sweep, key);
    return ours;
}

static int64_t key_of_call(enum phase phase, int point, int64_t call)
{
    return (int64_t)phase + point + call;
}

/* Drawn plans keep clear of start-up, but --random asks for the whole run. */
static bool is_after_begin(const struct plans *plans, enum phase phase)
{
    if (phase == PHASE_MIXED && plans->sweep->random)
        return false;
    return phase == PHASE_BEGIN || (plans->is_split && PHASE_BIT(phase) & PHASES_DRAWN);
}

static int64_t calls_in(const struct plans *plans, enum phase phase, int point)
{
    switch (phase) {
    case PHASE_BATCHES:
        return plans->after_batch[point];
    case PHASE_BEGIN:
        return greater(plans->after_begin[point] - plans->after_batch[point], 0);
    case PHASE_STARTUP:
        return greater(plans->all[point] - plans->after_begin[point], 0);
    default:
        return is_after_begin(plans, phase) ? plans->after_begin[point] : plans->all[point];
    }
}

static void count_phase(const struct plans *plans, enum phase phase)
{
    const struct sweep *sweep = plans->sweep;
    struct phase_result *counts = &plans->counts[phase];
    *counts = (struct phase_result){0};
    for (int point = 0; plans->phases & PHASE_BIT(phase) && points[point].name; point++) {
        int64_t calls = counts->calls[point] = calls_in(plans, phase, point);
        counts->total += 2 * calls;
        counts->planned += 2 * count_ours(sweep, key_of_call(phase, point, 1), calls);
    }
    if (!counts->total || !(PHASE_BIT(phase) & PHASES_DRAWN))
        return;
    counts->total = phase == PHASE_NOISE ? (sweep->noise ? sweep->noise : USUAL_NOISE_PLANS)
                                         : (sweep->random ? sweep->random : USUAL_MIXED_PLANS);
    counts->planned = count_ours(sweep, 0, counts->total);
}

static unsigned wanted_phases(const struct sweep *sweep, const struct record *clean)
{
    unsigned named = sweep->phases | (sweep->random ? PHASE_BIT(PHASE_MIXED) : 0) |
                     (sweep->noise ? PHASE_BIT(PHASE_NOISE) : 0);
    if (named)
        return named;
    bool goes_further = !sweep->points && !sweep->filters && clean->checked != CHECKED_NOTHING;
    return PHASES_SPLIT | (goes_further ? PHASES_DRAWN : 0);
}

int plans_take_counts(struct plans *plans, const struct record *clean, struct error *err)
{
    bool has_after = has_filter(plans->sweep, "after=");
    plans->is_split = clean->batches > 0 && !has_after;
    plans->phases = wanted_phases(plans->sweep, clean);
    if (!plans->is_split && (plans->phases & PHASES_SPLIT) == PHASES_SPLIT)
        plans->phases |= PHASE_BIT(PHASE_CALLS);
    if (plans->phases & PHASE_BIT(PHASE_CALLS))
        plans->phases &= ~(unsigned)PHASES_SPLIT;
    if (!plans->is_split && plans->phases & PHASES_SPLIT)
        return error_set(err, ERROR_INPUT,
                         "--phases: batches, begin and startup cannot be told apart, since %s: "
                         "give --phases calls",
                         has_after ? "--only has an after=" : "the command's ledger has no batch");
    read_counters(plans, clean);
    int64_t total = 0;
    for (int phase = 0; phase < PHASE_COUNT; phase++) {
        count_phase(plans, phase);
        total += plans->counts[phase].total;
    }
    return total
               ? 0
               : error_set(err, ERROR_INPUT,
                           "the command makes no call at those points%s, so there is none to fail",
                           plans->sweep->phases ? " in those phases" : "");
}

void plans_take_warm_counts(struct plans *plans, const struct record *warm)
{
    read_counters(plans, warm);
    for (int phase = 0; phase < PHASE_COUNT; phase++) {
        if (phase != PHASE_STARTUP)
            count_phase(plans, phase);
    }
}

static const char *after_of(const struct plans *plans, enum phase phase)
{
    return phase == PHASE_BATCHES ? "batch1" : is_after_begin(plans, phase) ? "begin" : NULL;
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
static bool get_in_turn(const struct plans *plans, enum phase phase, int64_t number,
                        struct strings *faults)
{
    const int64_t *calls = plans->counts[phase].calls;
    bool persistent = number % 2;
    int64_t call = number / 2, round = 0;
    for (int64_t step = INT64_C(1) << 40; step > 0; step /= 2)
        round += count_calls(calls, round + step) <= call ? step : 0;
    int point = 0;
    for (int64_t turn = call - count_calls(calls, round);; point++) {
        if (calls[point] > round && turn-- == 0)
            break;
    }
    int64_t chosen = plans->spreads ? spread(round, calls[point]) : round + 1;
    if (!is_ours(plans->sweep, key_of_call(phase, point, chosen)))
        return false;
    AUTO_FREE char *action = usual_action(point);
    AUTO_FREE char *when = xformat("when=%" PRId64 "%s", chosen, persistent ? "+" : "");
    strings_adopt(faults, failure(plans->sweep, point, action, when, after_of(plans, phase)));
    return true;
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
        enum action action =
            random_below(state, point == POINT_HTTP ? ACTION_COUNT : ACTION_STATUS);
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

static int random_point(const int64_t *calls, uint64_t *state)
{
    int point;
    do
        point = (int)random_below(state, POINTS_MAX);
    while (calls[point] == 0);
    return point;
}

static char *random_fault(const struct plans *plans, int point, uint64_t *state)
{
    const struct sweep *sweep = plans->sweep;
    enum action action = random_action(sweep->spec, point, state);
    AUTO_FREE char *value = random_value(point, action, state);
    /* Nothing defends a main process against these, so most go to workers, which make fewer calls.
     */
    bool at_worker =
        (action == ACTION_SIGNAL || (action == ACTION_STALL && point != POINT_BATCH)) &&
        random_unit(state) < 0.8 && !has_filter(sweep, "who=");
    AUTO_FREE char *how = xformat("%s%s%s%s", actions[action].name, value ? "=" : "",
                                  value ? value : "", at_worker ? ":who=worker" : "");
    int64_t calls = plans->counts[PHASE_MIXED].calls[point];
    calls = at_worker && point != POINT_BATCH ? calls / 4 + 1 : calls;
    /* Programs rightly retry EINTR for as long as it comes. */
    bool must_end = action == ACTION_DELAY || action == ACTION_PAUSE || action == ACTION_STALL ||
                    (value && strcmp(value, "EINTR") == 0);
    AUTO_FREE char *when = random_when(calls, must_end, state);
    return failure(sweep, point, how, when, after_of(plans, PHASE_MIXED));
}

/* Each set of trapped points needs a control of its own. So unless --random asks for more, a plan
 * keeps to one point, whose control the sweep has anyway, and to batches, which are not trapped. */
static void get_mixed(const struct plans *plans, uint64_t *state, struct strings *faults)
{
    const int64_t *calls = plans->counts[PHASE_MIXED].calls;
    uint64_t count =
        RANDOM_FAULTS_MIN + random_below(state, RANDOM_FAULTS_MAX - RANDOM_FAULTS_MIN + 1);
    int first = random_point(calls, state);
    strings_adopt(faults, random_fault(plans, first, state));
    while (--count > 0) {
        int point = plans->sweep->random                           ? random_point(calls, state)
                    : calls[POINT_BATCH] && random_below(state, 2) ? POINT_BATCH
                                                                   : first;
        strings_adopt(faults, random_fault(plans, point, state));
    }
}

/* A pause strikes anywhere, and a delay at the calls around which races are narrowest. Lengths are
 * spread over every scale from 2 to 255 ms, since nothing tells which one a race has. */
static void get_noise(const struct plans *plans, uint64_t *state, struct strings *faults)
{
    const int64_t *calls = plans->counts[PHASE_NOISE].calls;
    int point =
        calls[POINT_BATCH] && random_below(state, 4) ? POINT_BATCH : random_point(calls, state);
    uint64_t scale = UINT64_C(2) << random_below(state, 7);
    AUTO_FREE char *how = xformat("%s=%" PRIu64 "ms", point == POINT_BATCH ? "pause" : "delay",
                                  scale + random_below(state, scale));
    /* A range may begin before the first call, so that the first are chosen as often as any. */
    int64_t last = 1 + (int64_t)random_below(state, (uint64_t)calls[point] + NOISY_CALLS - 1);
    AUTO_FREE char *when = xformat("when=%" PRId64 "..%" PRId64, greater(last - NOISY_CALLS + 1, 1),
                                   lesser(last, calls[point]));
    strings_adopt(faults, failure(plans->sweep, point, how, when, after_of(plans, PHASE_NOISE)));
}

bool plans_get(const struct plans *plans, enum phase phase, int64_t number, struct strings *faults)
{
    if (!(PHASE_BIT(phase) & PHASES_DRAWN))
        return get_in_turn(plans, phase, number, faults);
    if (!is_ours(plans->sweep, number))
        return false;
    uint64_t state = random_derive((uint64_t)plans->sweep->spec->seed, (uint64_t)number);
    (phase == PHASE_NOISE ? get_noise : get_mixed)(plans, &state, faults);
    return true;
}
