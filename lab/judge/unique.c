#include "lab/judge/unique.h"

#include "base/numbers.h"
#include "lab/judge/cycle.h"
#include "lab/judge/pooling.h"

/* The repeats of one loader's epoch. */
struct epoch_repeats {
    struct tally named, unnamed;
    bool is_proven; /* some named repeat cannot be another dataset's sample */
    int64_t distinct_unnamed, most_alike;
    int64_t passes; /* over its data, as the script has asked for; 0 unless it made them all */
    int64_t *with_repeats; /* by their number, how many unnamed samples have them */

    int64_t distinct, delivered;
    bool may_cycle;
    struct cycle *cycle; /* if it is being held to passes */
    struct tally within_passes;
};

/* An epoch with repeats that may be passes. Their length is known only once all of it is counted,
 * so it takes a second reading. */
struct open_epoch {
    struct entry first;
    struct cycle cycle;
};

struct search {
    const struct account *trial;
    struct pooled_loader *loaders;
    struct tally certain;
    struct uniqueness *found;
    struct open_epoch *open;
    size_t open_count;
};

static bool is_same_epoch(const struct entry *entry, const struct entry *other)
{
    return entry && entry->stream == other->stream && entry->epoch == other->epoch;
}

static void count_unnamed(struct epoch_repeats *epoch, struct evidence_lines repeats)
{
    epoch->distinct_unnamed++;
    tally_add(&epoch->unnamed, SAMPLE_DUPLICATED, repeats);
    if (repeats.count == 0 || repeats.count >= LEDGER_STREAMS_MAX)
        return;
    if (!epoch->with_repeats)
        epoch->with_repeats = xcalloc(LEDGER_STREAMS_MAX, sizeof *epoch->with_repeats);
    epoch->most_alike = greater(epoch->most_alike, ++epoch->with_repeats[repeats.count]);
}

static int compare_places(const void *left, const void *right)
{
    return compare_numbers(*(const uint32_t *)left, *(const uint32_t *)right);
}

/* Takes the next sample, with its repeats. */
static void take_sample(struct sorter *sorter, struct epoch_repeats *epoch)
{
    struct entry last = sorter_take(sorter);
    struct evidence_lines repeats = {.control_offset = -1};
    AUTO_FREE uint32_t *places = NULL;
    for (const struct entry *next;; last = sorter_take(sorter)) {
        epoch->may_cycle |= last.flags == POOLED_ENDLESS;
        repeats.offset = repeats.count == 1 ? last.offset : repeats.offset;
        if (epoch->cycle) {
            places = xgrow(places, (size_t)repeats.count, sizeof *places);
            places[repeats.count] = last.line;
        }
        if (!is_same_epoch(next = sorter_peek(sorter), &last) || next->id != last.id ||
            (last.id == NO_ID && next->digest != last.digest))
            break;
        /* Ranks that have cut the data up by hand each count from 0. */
        epoch->is_proven |=
            last.id != NO_ID && (!(last.flags & POOLED_BY_INDEX) ||
                                 next->position == last.position || next->digest == last.digest);
        repeats.count++;
    }
    epoch->distinct++;
    epoch->delivered += repeats.count + 1;
    if (epoch->cycle) {
        qsort(places, (size_t)repeats.count + 1, sizeof *places, compare_places);
        struct evidence_lines early = repeats;
        early.count = cycle_take(epoch->cycle, places, (size_t)repeats.count + 1);
        tally_add(&epoch->within_passes, SAMPLE_DUPLICATED, early);
    }
    if (repeats.count + 1 == epoch->passes)
        repeats.count = 0;
    if (last.id == NO_ID)
        count_unnamed(epoch, repeats);
    else
        tally_add(&epoch->named, SAMPLE_DUPLICATED, repeats);
}

static void take_epoch(struct sorter *sorter, struct epoch_repeats *epoch)
{
    for (struct entry first = *sorter_peek(sorter); is_same_epoch(sorter_peek(sorter), &first);)
        take_sample(sorter, epoch);
    free(take_pointer(&epoch->with_repeats));
}

/* A dataset may hold equal samples, and then digests cannot tell. But if most of its samples come
 * exactly as often as each other, each worker or rank has delivered all of them. */
static bool are_most_alike(const struct epoch_repeats *epoch)
{
    return epoch->most_alike > 1 && 2 * epoch->most_alike > epoch->distinct_unnamed;
}

static void check_epoch(struct search *search, struct sorter *sorter)
{
    struct entry first = *sorter_peek(sorter);
    const struct pooled_loader *loader = &search->loaders[first.stream];
    struct uniqueness *found = search->found;
    bool is_whole = search->trial->succeeded && search->trial->settled_lines;
    struct epoch_repeats epoch = {.passes = is_whole ? loader->passes : 0};
    take_epoch(sorter, &epoch);
    struct evidence_lines named = epoch.named.found[SAMPLE_DUPLICATED];
    struct evidence_lines unnamed = epoch.unnamed.found[SAMPLE_DUPLICATED];
    found->unnamed += epoch.distinct_unnamed + unnamed.count;
    if (epoch.may_cycle && named.count + unnamed.count) {
        search->open = xgrow(search->open, search->open_count, sizeof *search->open);
        search->open[search->open_count++] = (struct open_epoch){first,
                                                                 {.distinct = epoch.distinct,
                                                                  .delivered = epoch.delivered,
                                                                  .ranks = loader->ranks,
                                                                  .sources = loader->sources,
                                                                  .batch = loader->batch}};
        return;
    }
    if (epoch.is_proven)
        tally_add(&search->certain, SAMPLE_DUPLICATED, named);
    else
        found->same_index += named.count;
    if (are_most_alike(&epoch))
        tally_add(&search->certain, SAMPLE_DUPLICATED, unnamed);
    else
        found->equal_unnamed += unnamed.count;
}

static void check_passes(struct search *search, struct sorter *sorter, struct cycle *cycle)
{
    struct epoch_repeats epoch = {.cycle = cycle};
    take_epoch(sorter, &epoch);
    enum cycle_finding finding = cycle_weigh(cycle);
    struct evidence_lines repeats = epoch.within_passes.found[SAMPLE_DUPLICATED];
    /* If as many differ as the dataset has, none of them are equal. */
    bool are_told_apart =
        !epoch.distinct_unnamed || (cycle->named_length && cycle->distinct >= cycle->named_length);
    if (finding == CYCLE_SOUND)
        search->found->has_passes = true;
    else if (finding == CYCLE_UNCLEAR && cycle->named_length)
        search->found->blurred += cycle->delivered - cycle->distinct;
    else if (finding == CYCLE_UNCLEAR)
        search->found->maybe_passes += cycle->delivered - cycle->distinct;
    else if (are_told_apart || (are_most_alike(&epoch) && cycle_repeats_widely(cycle)))
        tally_add(&search->certain, SAMPLE_DUPLICATED, repeats);
    else
        search->found->equal_unnamed += repeats.count;
}

/* --samples is for the loader with the most. */
static bool has_most(const struct search *search, int loader)
{
    for (int i = 0; i < LEDGER_STREAMS_MAX; i++) {
        if (search->loaders[i].delivered > search->loaders[loader].delivered)
            return false;
    }
    return true;
}

static int check_open_epochs(struct search *search, int64_t samples, const char *directory,
                             struct error *err)
{
    AUTO_SORTER struct sorter sorter = {.directory = directory};
    free(pool_samples(search->trial, &sorter));
    sorter_sort(&sorter);
    for (size_t i = 0; i < search->open_count; i++) {
        struct open_epoch *open = &search->open[i];
        while (sorter_peek(&sorter) && !is_same_epoch(sorter_peek(&sorter), &open->first))
            sorter_take(&sorter);
        open->cycle.named_length = has_most(search, open->first.stream) ? samples : 0;
        if (sorter_peek(&sorter))
            check_passes(search, &sorter, &open->cycle);
    }
    return sorter_check(&sorter, err);
}

static int check_epochs(struct search *search, const char *directory, struct error *err)
{
    AUTO_SORTER struct sorter sorter = {.directory = directory};
    search->loaders = pool_samples(search->trial, &sorter);
    sorter_sort(&sorter);
    while (sorter_peek(&sorter))
        check_epoch(search, &sorter);
    return sorter_check(&sorter, err);
}

int unique_check(const struct account *trial, int64_t samples, const char *directory,
                 struct uniqueness *found, struct error *err)
{
    struct search search = {.trial = trial, .found = found};
    int result = check_epochs(&search, directory, err);
    if (result == 0 && search.open_count)
        result = check_open_epochs(&search, samples, directory, err);
    found->repeats = search.certain.found[SAMPLE_DUPLICATED];
    free(search.loaders);
    free(search.open);
    return result;
}

bool uniqueness_has_doubt(const struct uniqueness *found)
{
    return found->equal_unnamed || found->same_index || found->maybe_passes || found->blurred;
}
