#include "lab/judge/restart/join.h"

#include "base/numbers.h"

enum {
    DETOURS_MAX = 200 /* beyond the likeliest way through the restarts */
};

/* The less, the better: by each member in turn. */
struct cost {
    int64_t flaws, doubts, is_reordered;
};

struct search {
    const struct job *trial, *control;
    int loader, ranks, last_run;
    bool by_digest;
    int64_t *dropped; /* by run */
    struct junction *junctions;
    struct balance *scratch;
    int detours;
    struct joining *best;
    struct cost least;
};

/* A run may begin a new epoch where one was left open, or add to one that was full. */
struct way {
    const struct seam *seam;
    bool mistakes_epoch;
    struct cost cost;
};

static int compare_costs(struct cost first, struct cost second)
{
    int order = compare_numbers(first.flaws, second.flaws);
    order = order ? order : compare_numbers(first.doubts, second.doubts);
    return order ? order : compare_numbers(first.is_reordered, second.is_reordered);
}

/* That in which the sample after the kept ones lies. */
static int epoch_after(const struct items *joined, size_t kept, const struct leg *usual,
                       bool mistakes_epoch)
{
    if (!kept)
        return 0;
    int epoch = joined->items[kept - 1].epoch;
    size_t due =
        items_find_epoch(&usual->items, epoch + 1) - items_find_epoch(&usual->items, epoch);
    bool is_cut =
        (size_t)epoch + 1 >= usual->pass_count && (!due || usual->passes[epoch]->end == EPOCH_OPEN);
    bool is_full = !is_cut && kept - items_find_epoch(joined, epoch) >= due;
    bool is_over = is_full || (kept < joined->count && joined->items[kept].epoch > epoch);
    return epoch + (is_over != mistakes_epoch);
}

static struct items *join(struct search *search, const struct items *before, int run,
                          const struct way *way)
{
    const struct seam *seam = way->seam;
    struct items *joined = xcalloc((size_t)search->ranks, sizeof *joined);
    for (int rank = search->ranks - 1; rank >= 0; rank--) {
        const struct items *head = &before[rank],
                           *tail = &job_leg(search->trial, search->loader, rank, run)->items;
        size_t kept = seam->kept[rank], first = 0;
        int epoch = epoch_after(head, kept, job_leg(search->control, search->loader, rank, 0),
                                way->mistakes_epoch);
        for (size_t i = 0; i < kept; i++)
            items_add(&joined[rank], head->items[i]);
        while (first < tail->count && tail->items[first].batch < seam->dropped)
            first++;
        for (size_t i = first; i < tail->count; i++) {
            struct item item = tail->items[i];
            item.epoch += epoch - tail->items[first].epoch;
            items_add(&joined[rank], item);
        }
        if (head->count || tail->count)
            search->junctions[run - 1] = (struct junction){
                items_count_batches(head, 0, head->count), items_count_batches(head, 0, kept),
                seam->dropped, seam->checkpoint, seam->doubt};
    }
    search->dropped[run] = seam->dropped;
    return joined;
}

static void free_joined(const struct search *search, struct items *joined)
{
    for (int rank = 0; rank < search->ranks; rank++)
        free(joined[rank].items);
    free(joined);
}

/* Leaves the balance in `scratch`. */
static struct cost weigh(const struct search *search, const struct items *joined, int run)
{
    struct balance *balance = memset(search->scratch, 0, sizeof *balance);
    bool is_open = run < search->last_run || !search->trial->execution->account.succeeded;
    balance_add(balance, &(struct scales){search->control, search->loader, (size_t)search->ranks,
                                          joined, search->last_run, is_open, search->by_digest});
    struct cost cost = {balance_flaws(balance), balance->unsettled > 0, balance->is_reordered};
    for (int i = 0; i < run; i++)
        cost.doubts += search->junctions[i].doubt != SEAM_IS_SURE;
    /* A guess that does not settle the matter is no help in telling what went wrong. */
    if (cost.flaws && cost.doubts > (balance->unsettled > 0))
        cost.flaws += INT32_MAX;
    return cost;
}

static void keep_if_best(struct search *search, const struct items *joined)
{
    struct cost cost = weigh(search, joined, search->last_run);
    if (compare_costs(cost, search->least) >= 0 ||
        (search->by_digest && cost.flaws && !search->trial->renumbers))
        return;
    search->least = cost;
    search->best->balance = *search->scratch;
    memcpy(search->best->junctions, search->junctions,
           (size_t)search->last_run * sizeof *search->junctions);
}

static bool is_done(const struct search *search)
{
    return !search->least.flaws && !search->least.doubts;
}

static struct way *take_cheapest(struct way *ways, size_t count)
{
    struct way *cheapest = NULL;
    for (struct way *way = ways; way < ways + count; way++) {
        if (way->seam && (!cheapest || compare_costs(way->cost, cheapest->cost) < 0))
            cheapest = way;
    }
    return cheapest;
}

/* A run that was itself cut short may fit in several places, and only the next tells which. */
static void explore(struct search *search, const struct items *before, int run)
{
    if (run > search->last_run) {
        keep_if_best(search, before);
        return;
    }
    AUTO_SEAMS struct seams seams = seams_find(&(struct joint){
        search->trial, search->control, search->loader, run, before, search->dropped});
    AUTO_FREE struct way *ways = xcalloc(2 * seams.count, sizeof *ways);
    for (size_t i = 0; i < 2 * seams.count; i++) {
        struct way *way = &ways[i];
        *way = (struct way){&seams.items[i % seams.count], i >= seams.count, {0}};
        struct items *joined = join(search, before, run, way);
        way->cost = weigh(search, joined, run);
        free_joined(search, joined);
        if (run == search->last_run && compare_costs(way->cost, (struct cost){0}) == 0)
            break;
    }
    bool is_first = true;
    for (struct way *way; !is_done(search) && (way = take_cheapest(ways, 2 * seams.count));
         is_first = false) {
        if (!is_first && (run == search->last_run || compare_costs(way->cost, search->least) >= 0))
            return;
        if (!is_first && search->detours++ >= DETOURS_MAX) {
            search->best->gave_up |= !way->cost.flaws;
            return;
        }
        struct items *joined = join(search, before, run, way);
        explore(search, joined, run + 1);
        free_joined(search, joined);
        way->seam = NULL;
    }
}

struct joining *join_runs(const struct job *trial, const struct job *control, int loader)
{
    size_t restarts = trial->execution->launch.history.restart_count;
    AUTO_FREE int64_t *dropped = xcalloc(restarts + 1, sizeof *dropped);
    AUTO_FREE struct junction *junctions = xcalloc(restarts + 1, sizeof *junctions);
    AUTO_FREE struct balance *scratch = xcalloc(1, sizeof *scratch);
    AUTO_FREE struct items *first = xcalloc(trial->ranks.count, sizeof *first);
    struct joining *best = xcalloc(1, sizeof *best);
    best->junctions = xcalloc(restarts + 1, sizeof *best->junctions);
    struct search search = {trial,         control, loader,  (int)trial->ranks.count,
                            (int)restarts, false,   dropped, junctions,
                            scratch,       0,       best,    {INT64_MAX, 0, 0}};
    for (int rank = 0; rank < search.ranks; rank++)
        first[rank] = job_leg(trial, loader, rank, 0)->items;
    explore(&search, first, 1);
    /* An index names a place, and a script may lawfully have put its samples in other places. */
    search.by_digest = best->balance.wrong_by_id || (trial->renumbers && !is_done(&search));
    if (search.by_digest)
        explore(&search, first, 1);
    best->gave_up &= !is_done(&search);
    return best;
}

void joining_free(struct joining **joining)
{
    if (*joining)
        free((*joining)->junctions);
    free(take_pointer(joining));
}
