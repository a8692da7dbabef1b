#include "lab/sweep/replay.h"

#include "base/clock.h"

#include <inttypes.h>
#include <signal.h>

static struct record *run(struct replayer *replayer, const struct strings *more,
                          enum temperature start, struct error *err)
{
    AUTO_STRINGS struct strings faults = {0};
    strings_extend(&faults, &replayer->base.faults);
    strings_extend(&faults, more);
    struct spec spec = replayer->base;
    spec.faults = faults;
    spec.may_start_warm = start != TRY_COLD && !replayer->cold;
    spec.is_cold_replay = start == TRY_FIRST;
    return runner_run(&replayer->runner, &spec, err);
}

struct record *replay_try(struct replayer *replayer, const struct strings *more,
                          enum temperature start, struct error *err)
{
    struct record *record = run(replayer, more, start, err);
    if (!record || (!record->started_warm && !record->had_warm_control) ||
        (!record->doubt && record->outcome > OUTCOME_INCONCLUSIVE))
        return record;
    record_free(record);
    return run(replayer, more, TRY_COLD, err);
}

/* Why no program could have withstood this fault, or NULL. */
static const char *excuse_for(enum outcome outcome, const struct record_fault *fired)
{
    struct fault fault;
    struct error err;
    if (fault_parse(fired->spec, &fault, &err) < 0)
        return NULL;
    bool corrupt = outcome == OUTCOME_CORRUPT, crashed = outcome == OUTCOME_CRASH;
    /* It trusts the headers that it reads, and glibc's does not check its first allocation. */
    if (crashed && fired->hit_linker)
        return "a fault in the dynamic linker";
    /* Bad bytes and an early end of file may deceive a program, but must not bring it down. */
    if (fault.action == ACTION_FLIP && corrupt)
        return "forged data";
    if (fault.action == ACTION_RETVAL && (corrupt || (crashed && fault.point != POINT_READ)))
        return "a forged success";
    if (!fired->hit_main || corrupt)
        return NULL;
    if (fault.action == ACTION_STALL)
        return outcome == OUTCOME_HANG ? "a stall in the main process" : NULL;
    if (fault.value == SIGSTOP)
        return outcome == OUTCOME_HANG ? "a stopped main process" : NULL;
    return outcome == OUTCOME_HANG ? NULL : "a fatal signal in the main process";
}

const char *replay_list_culprits(const struct replayer *replayer, const struct record *record,
                                 struct strings *culprits)
{
    const char *found = NULL;
    for (size_t i = replayer->base.faults.count; i < record->faults.count; i++) {
        const struct record_fault *fault = &record->faults.items[i];
        if (!fault->fired)
            continue;
        const char *excuse = excuse_for(record->outcome, fault);
        found = excuse ? excuse : found;
        if (!excuse)
            strings_add(culprits, fault->spec);
    }
    return found;
}

char *replay_key(const struct record *record, const struct strings *plan)
{
    AUTO_STRINGS struct strings kinds = {0};
    for (size_t i = 0; i < plan->count; i++) {
        const char *action = strchr(plan->items[i], ':') + 1;
        strings_adopt(&kinds,
                      xstrndup(plan->items[i], action - plan->items[i] + strcspn(action, ":")));
    }
    strings_sort(&kinds);
    AUTO_FREE char *what = strings_to_shell(&kinds);
    return xformat("%s %s %d%d %s", outcome_names[record->outcome], what, record->samples.wrong > 0,
                   record->samples.duplicated > 0,
                   record->outcome == OUTCOME_CRASH ? record->summary : "");
}

int replay_fails_alike(struct replayer *replayer, const struct strings *plan,
                       enum temperature start, int tries, struct record **record, struct error *err)
{
    while (tries-- > 0) {
        AUTO_RECORD struct record *again = replay_try(replayer, plan, start, err);
        AUTO_STRINGS struct strings culprits = {0};
        if (!again)
            return -1;
        if (again->outcome == (*record)->outcome &&
            !replay_list_culprits(replayer, again, &culprits)) {
            record_free(*record);
            *record = take_pointer(&again);
            return 1;
        }
    }
    return 0;
}

struct shrinking {
    struct replayer *replayer;
    struct strings *plan;
    struct record **record;
    bool has_shrunk;
};

/* Tries the plan with one fault replaced, or with NULL left out; keeps that if it still fails. */
static int try_smaller(struct shrinking *shrinking, size_t index, const char *replacement,
                       struct error *err)
{
    struct strings *plan = shrinking->plan;
    if (clock_now() >= shrinking->replayer->deadline)
        return 0;
    AUTO_STRINGS struct strings smaller = {0};
    for (size_t i = 0; i < plan->count; i++) {
        if (i != index || replacement)
            strings_add(&smaller, i == index ? replacement : plan->items[i]);
    }
    int fails =
        replay_fails_alike(shrinking->replayer, &smaller, TRY_WARM, 1, shrinking->record, err);
    if (fails > 0) {
        strings_free(plan);
        strings_extend(plan, &smaller);
        shrinking->has_shrunk = true;
    }
    return fails;
}

/* The same with only these calls for one fault, which has a when=. */
static int try_calls(struct shrinking *shrinking, size_t index, int64_t first, int64_t last,
                     struct error *err)
{
    const char *spec = shrinking->plan->items[index];
    const char *when = strstr(spec, ":when=") + strlen(":when=");
    AUTO_TEXT struct text fault = {0};
    text_addf(&fault, "%.*s%" PRId64, (int)(when - spec), spec, first);
    if (last > first)
        text_addf(&fault, "..%" PRId64, last);
    text_add(&fault, strchrnul(when, ':'));
    return try_smaller(shrinking, index, text_get(&fault), err);
}

/* The first call alone is mostly enough. If not, a range is halved for as long as a half fails. */
static int narrow(struct shrinking *shrinking, size_t index, struct error *err)
{
    struct fault fault;
    const char *spec = shrinking->plan->items[index];
    if (!strstr(spec, ":when=") || fault_parse(spec, &fault, err) < 0 || fault.first == fault.last)
        return 0;
    int64_t first = fault.first, last = fault.last;
    int fails = try_calls(shrinking, index, first, first, err);
    if (fails || last == INT64_MAX)
        return fails;
    do {
        int64_t middle = first + (last - first) / 2;
        fails = middle > fault.first ? try_calls(shrinking, index, first, middle, err) : 0;
        if (fails) {
            last = middle;
        } else {
            first = middle + 1;
            fails = try_calls(shrinking, index, first, last, err);
        }
    } while (fails > 0 && first < last);
    return fails;
}

int replay_shrink(struct replayer *replayer, struct strings *plan, struct record **record,
                  struct error *err)
{
    struct shrinking shrinking = {replayer, plan, record, false};
    for (size_t i = 0; plan->count > 1 && i < plan->count;) {
        int removed = try_smaller(&shrinking, i, NULL, err);
        if (removed < 0)
            return -1;
        i = removed ? 0 : i + 1;
    }
    for (size_t i = 0; i < plan->count; i++) {
        if (narrow(&shrinking, i, err) < 0)
            return -1;
    }
    return shrinking.has_shrunk;
}
