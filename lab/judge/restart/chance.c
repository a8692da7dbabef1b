#include "lab/judge/restart/chance.h"

#include "base/numbers.h"

struct pair {
    uint64_t id, digest;
};

struct pairs_of_job {
    struct pair *items;
    size_t count;
};

static int compare_ids(const void *left, const void *right)
{
    return compare_numbers((int64_t)((const struct pair *)left)->id,
                           (int64_t)((const struct pair *)right)->id);
}

static int compare_pairs(const void *left, const void *right)
{
    int order = compare_ids(left, right);
    return order ? order
                 : compare_numbers((int64_t)((const struct pair *)left)->digest,
                                   (int64_t)((const struct pair *)right)->digest);
}

static void add_pass(struct pairs_of_job *pairs, const struct pass *pass)
{
    for (size_t i = 0; i < pass->sample_count; i++) {
        if (pass->samples[i].verb != LEDGER_SAMPLE)
            continue;
        pairs->items = xgrow(pairs->items, pairs->count, sizeof *pairs->items);
        pairs->items[pairs->count++] = (struct pair){pass->samples[i].id, pass->samples[i].digest};
    }
}

static struct pair *sort(const struct pairs_of_job *pairs)
{
    if (pairs->count)
        qsort(pairs->items, pairs->count, sizeof *pairs->items, compare_pairs);
    return pairs->items;
}

static struct pairs_of_job list_job(const struct job *job, int64_t *droppable)
{
    struct pairs_of_job pairs = {0};
    for (size_t i = 0; i < job->leg_count; i++) {
        for (size_t k = 0; k < job->legs[i].pass_count; k++) {
            add_pass(&pairs, job->legs[i].passes[k]);
            *droppable += json_get_integer(job->legs[i].passes[k]->facts, "droppable");
        }
    }
    return pairs;
}

static bool differ(const struct job *control, const struct execution *reseeded, unsigned ignored)
{
    AUTO_JOB struct job first = job_read(control->execution, NULL, ignored);
    AUTO_JOB struct job second = job_read(reseeded, &first, ignored);
    int64_t droppable = 0, unknown = 0;
    struct pairs_of_job known = list_job(&first, &droppable),
                        others = list_job(&second, &droppable);
    AUTO_FREE struct pair *sorted = sort(&known), *items = others.items;
    for (size_t i = 0; sorted && i < others.count; i++) {
        if (bsearch(&items[i], sorted, known.count, sizeof *sorted, compare_pairs))
            continue;
        if (items[i].id == NO_ID
                ? ++unknown > droppable
                : bsearch(&items[i], sorted, known.count, sizeof *sorted, compare_ids) != NULL)
            return true;
    }
    return false;
}

unsigned chance_find_fields(const struct job *control, const struct execution *reseeded)
{
    if (!differ(control, reseeded, 0))
        return 0;
    unsigned fields = 0;
    for (int field = 0; field < control->passes.most_fields; field++)
        fields |= (unsigned)differ(control, reseeded, ~(1U << field)) << field;
    return fields && fields != (1U << control->passes.most_fields) - 1 ? fields : ~0U;
}

bool chance_leaves_names(const struct job *control)
{
    for (size_t i = 0; i < control->leg_count; i++) {
        struct pairs_of_job pairs = {0};
        add_pass(&pairs, control->legs[i].passes[0]);
        AUTO_FREE struct pair *sorted = sort(&pairs);
        for (size_t k = 1; k < pairs.count; k++) {
            if (sorted[k].id == NO_ID && compare_pairs(&sorted[k - 1], &sorted[k]) == 0)
                return false;
        }
    }
    return true;
}
