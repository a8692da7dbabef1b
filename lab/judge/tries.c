#include "lab/judge/tries.h"

void tries_add(struct tries *tries, const struct record *record)
{
    tries->outcomes[record->outcome]++;
    tries->count++;
}

/* A try whose fault came too late says nothing against one in which it struck. */
static int gravity(const struct record *record)
{
    if (record->outcome == OUTCOME_NOT_FIRED && record->verdict == VERDICT_INCONCLUSIVE)
        return -1;
    return record->verdict == VERDICT_FAIL ? 2 : !verdict_passes(record->verdict);
}

bool tries_is_worse(const struct record *record, const struct record *other)
{
    return gravity(record) != gravity(other) ? gravity(record) > gravity(other)
                                             : record->outcome < other->outcome;
}

void tries_sum_up(const struct tries *tries, struct record *record)
{
    if (tries->count < 2)
        return;
    AUTO_TEXT struct text words = {0};
    json_decref(record->tries);
    record->tries = json_object();
    for (int outcome = 0; outcome <= OUTCOME_OK; outcome++) {
        int count = tries->outcomes[outcome];
        if (!count)
            continue;
        json_object_set_new(record->tries, outcome_names[outcome], json_integer(count));
        text_addf(&words, "%s%d %s", words.length ? ", " : "", count, outcome_names[outcome]);
    }
    if (json_object_size(record->tries) > 1)
        record_set_text(&record->summary, "%s; the outcome varies (%s)", record->summary,
                        text_get(&words));
}

void tries_doubt(struct record *record, int cold_tries)
{
    record_set_text(&record->doubt,
                    "it failed so only when it was forked after its imports, and in none of %d "
                    "cold replays: repeat the replay line to catch it",
                    cold_tries);
    record_set_text(&record->summary, "%s; %s", record->summary, record->doubt);
    record->verdict = VERDICT_INCONCLUSIVE;
}
