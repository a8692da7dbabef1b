#include "lab/sweep/failures.h"

#include "base/clock.h"
#include "base/numbers.h"

#include <ctype.h>
#include <signal.h>

/* A race needs more than one chance to come again. */
enum {
    REPLAYS = 3
};

struct record *sweep_try(struct sweep_state *state, const struct strings *more, struct error *err)
{
    AUTO_STRINGS struct strings faults = {0};
    strings_extend(&faults, &state->base.faults);
    strings_extend(&faults, more);
    struct spec spec = state->base;
    spec.faults = faults;
    return runner_run(&state->runner, &spec, err);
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

/* Adds the sweep's own faults that fired and have no excuse. Returns an excuse of the others. */
static const char *list_culprits(const struct sweep_state *state, const struct record *record,
                                 struct strings *culprits)
{
    const char *found = NULL;
    for (size_t i = state->base.faults.count; i < record->faults.count; i++) {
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

/* The outcome, what was done at which points, and the kind of corruption or crash. */
static char *key_of(const struct record *record, const struct strings *plan)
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

/* Replaces `record` if the plan fails in the same way. Returns whether it did, or -1. */
static int fails_alike(struct sweep_state *state, const struct strings *plan, int tries,
                       struct record **record, struct error *err)
{
    while (tries-- > 0) {
        AUTO_RECORD struct record *again = sweep_try(state, plan, err);
        AUTO_STRINGS struct strings culprits = {0};
        if (!again)
            return -1;
        if (again->outcome == (*record)->outcome && !list_culprits(state, again, &culprits)) {
            record_free(*record);
            *record = take_pointer(&again);
            return 1;
        }
    }
    return 0;
}

/* The same fault, failing only the first call that it names; NULL if it does so already. */
static char *only_once(const char *spec)
{
    const char *when = strstr(spec, ":when=");
    const char *rest = when ? when + strlen(":when=") : "";
    while (isdigit((unsigned char)*rest))
        rest++;
    return *rest && *rest != ':' ? xformat("%.*s%s", (int)(rest - spec), spec, strchrnul(rest, ':'))
                                 : NULL;
}

/* Tries the plan with one fault replaced, or with NULL left out; keeps that if it still fails. */
static int try_smaller(struct sweep_state *state, struct strings *plan, size_t index,
                       const char *replacement, struct record **record, struct error *err)
{
    AUTO_STRINGS struct strings smaller = {0};
    for (size_t i = 0; i < plan->count; i++) {
        if (i != index || replacement)
            strings_add(&smaller, i == index ? replacement : plan->items[i]);
    }
    int fails = clock_now() < state->deadline ? fails_alike(state, &smaller, 1, record, err) : 0;
    if (fails > 0) {
        strings_free(plan);
        strings_extend(plan, &smaller);
    }
    return fails;
}

static int shrink(struct sweep_state *state, struct strings *plan, struct record **record,
                  struct error *err)
{
    for (size_t i = 0; plan->count > 1 && i < plan->count;) {
        int removed = try_smaller(state, plan, i, NULL, record, err);
        if (removed < 0)
            return -1;
        i = removed ? 0 : i + 1;
    }
    for (size_t i = 0; i < plan->count; i++) {
        AUTO_FREE char *once = only_once(plan->items[i]);
        if (once && try_smaller(state, plan, i, once, record, err) < 0)
            return -1;
    }
    return 0;
}

/* Counts the failure in a group to which an earlier plan with its key has led, if there is one. */
static bool add_to_known_group(struct sweep_state *state, size_t number, const char *first_key)
{
    struct sweep_result *result = state->result;
    bool known = false;
    pthread_mutex_lock(&state->lock);
    for (size_t i = 0; i < result->group_count && !known; i++) {
        known = result->groups[i].plan < number &&
                strings_contain(&result->groups[i].aliases, first_key);
        result->groups[i].count += known;
    }
    pthread_mutex_unlock(&state->lock);
    return known;
}

static int compare_groups(const void *left, const void *right)
{
    return compare_numbers((int64_t)((const struct failure_group *)left)->plan,
                           (int64_t)((const struct failure_group *)right)->plan);
}

/* A group shows its earliest plan, of those that were confirmed if there are any. */
static void add_to_group(struct sweep_state *state, struct failure_group failure,
                         const char *first_key)
{
    struct sweep_result *result = state->result;
    pthread_mutex_lock(&state->lock);
    size_t at = 0;
    while (at < result->group_count && strcmp(result->groups[at].key, failure.key) != 0)
        at++;
    if (at == result->group_count) {
        result->groups = xrealloc(result->groups, ++result->group_count, sizeof failure);
        result->groups[at] = (struct failure_group){.key = xstrdup(failure.key)};
    }
    struct failure_group *group = &result->groups[at];
    if (group->count++ == 0 || failure.kind < group->kind ||
        (failure.kind == group->kind && failure.plan < group->plan)) {
        group->plan = failure.plan;
        record_free(group->record);
        group->record = record_copy(failure.record);
        group->kind = failure.kind;
        group->excuse = failure.excuse;
    }
    if (failure.kind == FAILURE_CONFIRMED)
        strings_add(&group->aliases, first_key);
    qsort(result->groups, result->group_count, sizeof failure, compare_groups);
    pthread_mutex_unlock(&state->lock);
}

int failures_take(struct sweep_state *state, size_t number, const struct record *record,
                  struct error *err)
{
    if (record->outcome < OUTCOME_CORRUPT || record->outcome > OUTCOME_LEAK)
        return 0;
    AUTO_STRINGS struct strings plan = {0};
    const char *excuse = list_culprits(state, record, &plan);
    AUTO_FREE char *first_key = key_of(record, &plan);
    if (!excuse && add_to_known_group(state, number, first_key))
        return 0;
    /* An excuse stands only if the other faults do not fail alike without it. */
    AUTO_RECORD struct record *best = record_copy(record);
    int confirmed =
        excuse && plan.count == 0 ? 0 : fails_alike(state, &plan, excuse ? 1 : REPLAYS, &best, err);
    if (confirmed < 0 || (confirmed && shrink(state, &plan, &best, err) < 0))
        return -1;
    excuse = confirmed ? NULL : excuse;
    AUTO_FREE char *key =
        excuse ? xformat("%s %s", outcome_names[record->outcome], excuse) : key_of(best, &plan);
    enum failure_kind kind = confirmed ? FAILURE_CONFIRMED
                             : excuse  ? FAILURE_UNAVOIDABLE
                                       : FAILURE_UNCONFIRMED;
    add_to_group(
        state,
        (struct failure_group){key, .kind = kind, .excuse = excuse, .record = best, .plan = number},
        first_key);
    return 0;
}
