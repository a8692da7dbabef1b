/* A whole epoch of the training has all the samples, by --samples or by its dataset's length. */
#include "lab/judge/inspect/inspector.h"
#include "lab/judge/inspect/rounds.h"

#include "base/numbers.h"

#include <inttypes.h>

#define REMEDY                                                                                \
    "look for ranks that shuffle with different seeds, for a shard or an index that no rank " \
    "and no worker takes, and for samples that are dropped on the way"

struct headcount {
    bool is_whole;
    int64_t delivered, length, droppable;
    int64_t indices;  /* distinct IDs, and each sample that has none */
    int64_t contents; /* distinct in ID or digest: ranks with a slice each count from 0 */
    int64_t repeats;  /* of an ID, within a rank */
    uint64_t id_sum;
    bool has_unnamed;
};

static void count_distinct(struct pass_sample *samples, size_t count, struct headcount *found)
{
    samples_sort(samples, count);
    for (size_t i = 0; i < count; i++) {
        bool is_new_id = i == 0 || samples[i].id != samples[i - 1].id;
        found->has_unnamed |= samples[i].id == NO_ID;
        found->indices += is_new_id || samples[i].id == NO_ID;
        found->contents += is_new_id || samples[i].digest != samples[i - 1].digest;
        found->id_sum += is_new_id ? samples[i].id : 0;
    }
}

static struct headcount count_round(const struct round *round)
{
    struct headcount found = {.is_whole = true};
    int64_t length_sum = 0;
    AUTO_FREE struct pass_sample *all = NULL;
    for (size_t i = 0; i < round->count; i++) {
        const struct share *share = &round->shares[i];
        all = xrealloc(all, (size_t)found.delivered + share->sample_count + 1, sizeof *all);
        struct pass_sample *own =
            memcpy(all + found.delivered, share->samples, share->sample_count * sizeof *all);
        struct headcount alone = {0};
        count_distinct(own, share->sample_count, &alone);
        found.repeats += (int64_t)share->sample_count - alone.indices;
        found.delivered += (int64_t)share->sample_count;
        found.is_whole &= share->last->end == EPOCH_COMPLETE && !share->lacks_start;
        found.length = greater(found.length, json_get_integer(share->first->facts, "length"));
        length_sum += json_get_integer(share->first->facts, "length");
        found.droppable += greater(json_get_integer(share->first->facts, "droppable"), 0);
    }
    count_distinct(all, (size_t)found.delivered, &found);
    /* Ranks with a Subset or a stream each give the length of their own part. */
    const json_t *facts = round->shares[0].first->facts;
    int64_t whole = json_get_integer(facts, "whole");
    if (whole && found.indices > found.length)
        found.length = lesser(length_sum, whole);
    if (strcmp(json_get_string(facts, "covers"), "stream") == 0 &&
        2 * found.delivered > 3 * found.length)
        found.length = length_sum;
    return found;
}

static const struct pass *first_pass(const struct round *round)
{
    return round->shares[0].first;
}

static bool are_of_one_loader(const struct round *one, const struct round *other)
{
    for (size_t i = 0; i < other->count; i++) {
        if (passes_are_akin(first_pass(one), other->shares[i].first))
            return true;
    }
    return false;
}

static void say_lack(struct inspector *inspector, const struct round *round, int64_t had,
                     int64_t due, const char *source)
{
    inspector_blame(inspector, REMEDY,
                    "epoch %zu of %s lacks %" PRId64 " of the %" PRId64 " samples %s%s",
                    round->number, first_pass(round)->stream, due - had, due, source,
                    round->count > 1 ? ", over all ranks" : "");
}

static void say_sound(struct inspector *inspector, const struct round *round, int64_t had,
                      int64_t due)
{
    inspector_say(inspector, FOUND_SOUND,
                  "a whole epoch of %s has %" PRId64 " of %" PRId64 " samples%s",
                  first_pass(round)->stream, had, due,
                  had < due ? "; it drops its last batch on purpose" : "");
}

static void hold_to_option(struct inspector *inspector, const struct round *round,
                           const struct headcount *found)
{
    int64_t due = inspector->evidence->spec->samples;
    int64_t distinct = lesser(found->contents, found->delivered - found->repeats);
    int64_t most = found->has_unnamed ? found->delivered - found->repeats : distinct;
    int64_t rows = json_get_integer(first_pass(round)->facts, "rows");
    if (rows > 1 && most < due && most >= due / rows)
        inspector_say(inspector, FOUND_DOUBT,
                      "%s has no batch size and gave %" PRId64
                      " items, which may be batches: if so, give --samples their number",
                      first_pass(round)->stream, most);
    else if (most + found->droppable < due)
        say_lack(inspector, round, distinct, due, "that --samples names");
    else if (distinct + found->droppable < due)
        inspector_say(inspector, FOUND_DOUBT,
                      "an epoch of %s has %" PRId64 " samples, of which only %" PRId64
                      " differ: give them IDs, to tell repeats from equal samples",
                      first_pass(round)->stream, found->delivered, distinct);
    else
        say_sound(inspector, round, distinct, due);
}

/* Under --unique, --samples also gives the passes of a loader that starts over by itself. */
static void hold_endless(struct inspector *inspector, const struct round *round,
                         const struct headcount *found)
{
    int64_t due = inspector->evidence->spec->samples;
    int64_t distinct = lesser(found->contents, found->indices);
    if (distinct >= due)
        inspector_say(inspector, FOUND_SOUND, "%s has delivered all %" PRId64 " samples",
                      first_pass(round)->stream, due);
    else if (found->delivered >= due)
        inspector_say(inspector, FOUND_DOUBT,
                      "%s has delivered only %" PRId64 " of the %" PRId64
                      " samples so far: give it more batches",
                      first_pass(round)->stream, distinct, due);
}

/* Whether no other loader, such as that of a validation split, can have the rest. */
static bool has_dataset_to_itself(const struct passes *passes, const struct pass *first)
{
    for (size_t i = 0; i < passes->count; i++) {
        const struct pass *pass = &passes->items[i];
        if (strcmp(pass->rank, first->rank) == 0 && !passes_are_akin(first, pass) &&
            !pass_is_peek(pass) &&
            json_get_integer(pass->facts, "length") == json_get_integer(first->facts, "length"))
            return false;
    }
    return true;
}

/* A sampler of the script's own may leave samples out on purpose, to balance or to split. */
static void weigh_custom_sampler(struct inspector *inspector, const struct rounds *rounds,
                                 size_t at, const struct headcount *counts)
{
    const struct round *round = &rounds->items[at];
    size_t epochs = 0, alike = 0;
    for (size_t i = 0; i < rounds->count; i++) {
        bool counts_too = counts[i].is_whole && are_of_one_loader(round, &rounds->items[i]);
        epochs += counts_too;
        alike += counts_too && counts[i].id_sum == counts[at].id_sum;
    }
    if (counts[at].repeats || alike < epochs ||
        !has_dataset_to_itself(inspector->passes, first_pass(round)))
        inspector_say(inspector, FOUND_TOO_LITTLE,
                      "its sampler takes a part of the dataset: say with --samples how many an "
                      "epoch should have");
    else if (epochs > 1)
        say_lack(inspector, round, counts[at].indices, counts[at].length,
                 "in its dataset, and so does every other");
    else
        inspector_say(inspector, FOUND_DOUBT,
                      "the sampler of %s gave %" PRId64 " of the %" PRId64
                      " samples in its dataset: if that is meant, say so with --samples",
                      first_pass(round)->stream, counts[at].indices, counts[at].length);
}

static void hold_to_length(struct inspector *inspector, const struct rounds *rounds, size_t at,
                           const struct headcount *counts)
{
    const struct round *round = &rounds->items[at];
    const struct headcount *found = &counts[at];
    const char *covers = json_get_string(first_pass(round)->facts, "covers");
    bool is_custom = strcmp(covers, "custom") == 0;
    bool may_be_batches =
        json_get_integer(first_pass(round)->facts, "rows") > 1 && found->indices < found->length;
    bool is_stream = strcmp(covers, "stream") == 0 && !may_be_batches;
    if (!found->length || (!is_custom && !is_stream && strcmp(covers, "all") != 0))
        inspector_say(inspector, FOUND_TOO_LITTLE,
                      "nothing tells how many samples an epoch should have: give --samples");
    else if (found->indices + found->droppable >= found->length)
        say_sound(inspector, round, lesser(found->indices, found->length), found->length);
    else if (!is_custom)
        say_lack(inspector, round, found->indices, found->length,
                 is_stream ? "that its __len__ promises" : "in its dataset");
    else
        weigh_custom_sampler(inspector, rounds, at, counts);
}

void inspect_coverage(struct inspector *inspector)
{
    AUTO_ROUNDS struct rounds rounds = rounds_make(inspector->passes);
    AUTO_FREE struct headcount *counts = xcalloc(rounds.count + 1, sizeof *counts);
    size_t largest = 0;
    for (size_t i = 0; i < rounds.count; i++) {
        counts[i] = count_round(&rounds.items[i]);
        largest = counts[i].delivered > counts[largest].delivered ? i : largest;
    }
    for (size_t i = 0; i < rounds.count; i++) {
        /* --samples is for the loader with the most. */
        bool is_named = inspector->evidence->spec->samples &&
                        are_of_one_loader(&rounds.items[largest], &rounds.items[i]);
        if (counts[i].is_whole && is_named)
            hold_to_option(inspector, &rounds.items[i], &counts[i]);
        else if (counts[i].is_whole && (counts[i].length || !inspector->evidence->spec->samples))
            hold_to_length(inspector, &rounds, i, counts);
        else if (is_named && inspector->evidence->spec->unique)
            hold_endless(inspector, &rounds.items[i], &counts[i]);
    }
    inspector_say(inspector, FOUND_TOO_LITTLE,
                  "no epoch came to its end: give it less data, or a later --stop-after");
}
