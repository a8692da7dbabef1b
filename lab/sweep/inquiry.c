#include "lab/sweep/inquiry.h"

#include "base/clock.h"
#include "faults/fault.h"
#include "lab/sweep/jobs.h"
#include "reports/record.h"

#include <ctype.h>
#include <signal.h>

/* A race needs more than one chance to come again. */
enum {
    REPLAYS = 3
};

bool inquiry_is_failure(const json_t *record)
{
    return record_outcome(record) == OUTCOME_CORRUPT || record_outcome(record) == OUTCOME_HANG ||
           record_outcome(record) == OUTCOME_CRASH || record_outcome(record) == OUTCOME_LEAK;
}

/* Why no program could have withstood this fault of the record, or NULL. */
static const char *excuse_for(const json_t *record, const json_t *fired)
{
    struct fault fault;
    struct error err;
    if (fault_parse(json_get_string(fired, "spec"), &fault, &err) < 0)
        return NULL;
    bool corrupt = record_outcome(record) == OUTCOME_CORRUPT,
         crashed = record_outcome(record) == OUTCOME_CRASH;
    /* It trusts the headers that it reads, and glibc's does not check its first allocation. */
    if (crashed && json_get_bool(fired, "hit_linker"))
        return "a fault in the dynamic linker";
    /* Bad bytes and an early end of file may deceive a program, but must not bring it down. */
    if (fault.action == ACTION_FLIP && corrupt)
        return "forged data";
    if (fault.action == ACTION_RETVAL && (corrupt || (crashed && fault.point != POINT_READ)))
        return "a forged success";
    if (!json_get_bool(fired, "hit_main") || corrupt)
        return NULL;
    if (fault.action == ACTION_STALL)
        return record_outcome(record) == OUTCOME_HANG ? "a stall in the main process" : NULL;
    if (fault.value == SIGSTOP)
        return record_outcome(record) == OUTCOME_HANG ? "a stopped main process" : NULL;
    return record_outcome(record) == OUTCOME_HANG ? NULL : "a fatal signal in the main process";
}

/* Adds the sweep's own faults that fired and have no excuse. Returns an excuse of the others. */
static const char *list_culprits(const struct inquiry *inquiry, const json_t *record,
                                 struct strings *culprits)
{
    const json_t *faults = json_object_get(record, "faults");
    const char *found = NULL;
    for (size_t i = inquiry->base->faults.count; i < json_array_size(faults); i++) {
        const json_t *fault = json_array_get(faults, i);
        if (!json_get_bool(fault, "fired"))
            continue;
        const char *excuse = excuse_for(record, fault);
        found = excuse ? excuse : found;
        if (!excuse)
            strings_add(culprits, json_get_string(fault, "spec"));
    }
    return found;
}

/* The outcome, what was done at which points, and the kind of corruption or crash. */
static char *key_of(const json_t *record, const struct strings *plan)
{
    AUTO_STRINGS struct strings kinds = {0};
    for (size_t i = 0; i < plan->count; i++) {
        const char *action = strchr(plan->items[i], ':') + 1;
        strings_adopt(&kinds,
                      xstrndup(plan->items[i], action - plan->items[i] + strcspn(action, ":")));
    }
    strings_sort(&kinds);
    AUTO_FREE char *what = strings_to_shell(&kinds);
    struct text key = {0};
    text_addf(&key, "%s %s ", json_get_string(record, "outcome"), what);
    const json_t *samples = json_object_get(record, "samples");
    if (record_outcome(record) == OUTCOME_CORRUPT)
        text_addf(&key, "%d%d", json_get_integer(samples, "wrong") > 0,
                  json_get_integer(samples, "duplicated") > 0);
    if (record_outcome(record) == OUTCOME_CRASH)
        text_add(&key, json_get_string(record, "summary"));
    return text_take(&key);
}

/* Replaces `record` if the plan fails in the same way. Returns whether it did, or -1. */
static int fails_alike(const struct inquiry *inquiry, const struct strings *plan, int tries,
                       json_t **record, struct error *err)
{
    while (tries-- > 0) {
        AUTO_JSON json_t *again = jobs_run_here(inquiry->base, plan, err);
        AUTO_STRINGS struct strings culprits = {0};
        if (!again)
            return -1;
        if (record_outcome(again) == record_outcome(*record) &&
            !list_culprits(inquiry, again, &culprits)) {
            json_decref(*record);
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
static int try_smaller(const struct inquiry *inquiry, struct strings *plan, size_t index,
                       const char *replacement, json_t **record, struct error *err)
{
    AUTO_STRINGS struct strings smaller = {0};
    for (size_t i = 0; i < plan->count; i++) {
        if (i != index || replacement)
            strings_add(&smaller, i == index ? replacement : plan->items[i]);
    }
    int fails =
        clock_now() < inquiry->deadline ? fails_alike(inquiry, &smaller, 1, record, err) : 0;
    if (fails > 0) {
        strings_free(plan);
        strings_extend(plan, &smaller);
    }
    return fails;
}

static int shrink(const struct inquiry *inquiry, struct strings *plan, json_t **record,
                  struct error *err)
{
    for (size_t i = 0; plan->count > 1 && i < plan->count;) {
        int removed = try_smaller(inquiry, plan, i, NULL, record, err);
        if (removed < 0)
            return -1;
        i = removed ? 0 : i + 1;
    }
    for (size_t i = 0; i < plan->count; i++) {
        AUTO_FREE char *once = only_once(plan->items[i]);
        if (once && try_smaller(inquiry, plan, i, once, record, err) < 0)
            return -1;
    }
    return 0;
}

/* A group keeps its first record, unless a confirmed one comes. */
static void add_to_group(struct inquiry *inquiry, const char *key, json_t *record, bool confirmed,
                         const char *excuse)
{
    const json_t *group = json_object_get(inquiry->groups, key);
    bool keeps = group && (json_get_bool(group, "confirmed") || !confirmed);
    json_object_set_new(
        inquiry->groups, key,
        json_pack("{sI sO sb ss*}", "count", (json_int_t)json_get_integer(group, "count") + 1,
                  "record", keeps ? json_object_get(group, "record") : record, "confirmed",
                  confirmed || json_get_bool(group, "confirmed"), "excuse", excuse));
}

int inquiry_take(struct inquiry *inquiry, json_t *record, struct error *err)
{
    AUTO_STRINGS struct strings plan = {0};
    const char *excuse = list_culprits(inquiry, record, &plan);
    AUTO_FREE char *first_key = key_of(record, &plan);
    const char *known = json_get_string(inquiry->aliases, first_key);
    if (*known && !excuse) {
        add_to_group(inquiry, known, record, false, NULL);
        return 0;
    }
    /* An excuse stands only if the other faults do not fail alike without it. */
    AUTO_JSON json_t *best = json_incref(record);
    int confirmed = excuse && plan.count == 0
                        ? 0
                        : fails_alike(inquiry, &plan, excuse ? 1 : REPLAYS, &best, err);
    if (confirmed < 0 || (confirmed && shrink(inquiry, &plan, &best, err) < 0))
        return -1;
    excuse = confirmed ? NULL : excuse;
    AUTO_FREE char *key =
        excuse ? xformat("%s %s", json_get_string(record, "outcome"), excuse) : key_of(best, &plan);
    add_to_group(inquiry, key, best, confirmed, excuse);
    if (confirmed)
        json_object_set_new(inquiry->aliases, first_key, json_string(key));
    return 0;
}
