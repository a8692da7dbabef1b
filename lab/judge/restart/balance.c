#include "lab/judge/restart/balance.h"

#include "base/numbers.h"

enum {
    TELLING_SAMPLES = 8 /* so many in a row are not alike by chance */
};

/* One rank's part of an epoch. */
struct span {
    const struct item *items;
    size_t count;
};

struct entry_of_epoch {
    uint64_t key;
    const struct pass_sample *sample;
    bool is_control;
};

struct list {
    struct entry_of_epoch *items;
    size_t count;
};

struct epoch_scales {
    const struct scales *scales;
    const struct list *known; /* all that the control has, sorted */
    int number;
    struct list entries;
    struct list missing, repeats, newcomers;
    int64_t spare_pads, unnamed_skips;
    int64_t droppable, batch_size;
    bool is_absent;  /* from the control */
    bool is_partial; /* some rank stops before its end */
    bool has_seam;   /* some rank has it from two runs */
    bool has_gap;    /* some rank keeps the control's order, but leaves a stretch out */
    bool replays;    /* some rank has a stretch with which an earlier epoch began */
    bool draws, samples_part, is_described;
};

static void list_free(struct list *list)
{
    free(list->items);
}

static void list_add(struct list *list, struct entry_of_epoch entry)
{
    list->items = xgrow(list->items, list->count, sizeof entry);
    list->items[list->count++] = entry;
}

static int compare_keys(const void *left, const void *right)
{
    const struct entry_of_epoch *first = left, *second = right;
    return (first->key > second->key) - (first->key < second->key);
}

static int compare_lines(const void *left, const void *right)
{
    const struct entry_of_epoch *first = left, *second = right;
    return compare_numbers(first->sample->line, second->sample->line);
}

/* The control's come first. */
static int compare_entries(const void *left, const void *right)
{
    const struct entry_of_epoch *first = left, *second = right;
    int order = compare_keys(left, right);
    order = order ? order : second->is_control - first->is_control;
    return order ? order : compare_lines(left, right);
}

static void list_sort(struct list *list, int (*compare)(const void *, const void *))
{
    if (list->count)
        qsort(list->items, list->count, sizeof *list->items, compare);
}

static bool has_id(const struct scales *scales, const struct pass_sample *sample)
{
    return sample->id != NO_ID && !scales->by_digest;
}

static uint64_t key_of(const struct scales *scales, const struct item *item)
{
    return has_id(scales, item->sample) ? item->sample->id : item->sample->digest;
}

static struct span span_from(struct span span, size_t first)
{
    return first < span.count ? (struct span){span.items + first, span.count - first}
                              : (struct span){0};
}

static struct span span_of(const struct items *items, int epoch)
{
    struct span before_next = {items->items, items_find_epoch(items, epoch + 1)};
    return span_from(before_next, items_find_epoch(items, epoch));
}

static size_t count_alike(const struct scales *scales, struct span first, struct span second)
{
    size_t count = 0;
    while (count < first.count && count < second.count &&
           key_of(scales, &first.items[count]) == key_of(scales, &second.items[count]))
        count++;
    return count;
}

/* Both begin where they first differ. */
static bool goes_on_later(const struct scales *scales, struct span due, struct span got)
{
    for (size_t gap = 1; gap + 1 < due.count; gap++) {
        size_t alike = count_alike(scales, span_from(due, gap), got);
        if (alike >= TELLING_SAMPLES || (alike > 1 && alike == due.count - gap))
            return true;
    }
    return false;
}

static void compare_order(struct epoch_scales *epoch, const struct items *joined, struct span due,
                          struct span got, struct balance *balance)
{
    size_t alike = count_alike(epoch->scales, due, got);
    if (alike == due.count || alike == got.count)
        return;
    balance->is_reordered = true;
    epoch->has_gap |= goes_on_later(epoch->scales, span_from(due, alike), span_from(got, alike));
    while (alike > 0 && got.items[alike - 1].run == got.items[alike].run)
        alike--;
    for (int earlier = 0; earlier < epoch->number + (alike > 0); earlier++) {
        if (count_alike(epoch->scales, span_of(joined, earlier), span_from(got, alike)) <
            TELLING_SAMPLES)
            continue;
        epoch->replays = true;
        if (!balance->replaying_epoch && !alike) {
            balance->replaying_epoch = epoch->number + 1;
            balance->replayed_epoch = earlier + 1;
        }
    }
}

static void take_facts(struct epoch_scales *epoch, const struct pass *pass)
{
    const char *covers = json_get_string(pass->facts, "covers");
    epoch->is_absent = false;
    epoch->is_partial |= pass->end != EPOCH_COMPLETE;
    epoch->draws |= pass->draws;
    epoch->samples_part |= strcmp(covers, "some") == 0;
    epoch->is_described |= strcmp(covers, "all") == 0;
    epoch->droppable += json_get_integer(pass->facts, "droppable");
    for (size_t i = 0; i < pass->sample_count && pass->samples[i].batch == 0; i++)
        epoch->batch_size++;
}

static void enter(struct epoch_scales *epoch, struct span span, bool is_control)
{
    for (size_t i = 0; i < span.count; i++) {
        const struct pass_sample *sample = span.items[i].sample;
        if (sample->verb == LEDGER_SKIP && !has_id(epoch->scales, sample))
            epoch->unnamed_skips += is_control ? -1 : 1;
        else
            list_add(&epoch->entries, (struct entry_of_epoch){key_of(epoch->scales, &span.items[i]),
                                                              sample, is_control});
    }
}

static bool ends_by(const struct items *items, int epoch)
{
    return items_find_epoch(items, epoch + 1) == items->count;
}

/* Where either was cut short, only as much is compared as both have. */
static void take_rank(struct epoch_scales *epoch, int rank, struct balance *balance)
{
    const struct scales *scales = epoch->scales;
    const struct leg *control = job_leg(scales->control, scales->loader, rank, 0);
    const struct items *joined = &scales->joined[rank];
    struct span due = span_of(&control->items, epoch->number), got = span_of(joined, epoch->number);
    const struct pass *pass = due.count ? control->passes[epoch->number] : NULL;
    if (pass)
        take_facts(epoch, pass);
    if (scales->is_open && ends_by(joined, epoch->number) && got.count < due.count) {
        due.count = got.count;
        epoch->is_partial = true;
    }
    if (!scales->control->execution->account.succeeded && ends_by(&control->items, epoch->number) &&
        (!pass || pass->end != EPOCH_COMPLETE) && due.count < got.count)
        got.count = due.count;
    for (size_t i = 0; i < got.count; i++) {
        epoch->has_seam |= got.items[i].run != got.items[0].run;
        balance->resumed += got.items[i].run == scales->last_run;
    }
    compare_order(epoch, joined, due, got, balance);
    enter(epoch, due, true);
    enter(epoch, got, false);
}

static void note(struct balance *balance, enum flaw kind, const struct pass_sample *sample)
{
    struct flaws *flaws = &balance->flaws[kind];
    flaws->count++;
    if (flaws->example_count < EXAMPLES_MAX)
        flaws->examples[flaws->example_count++] = sample->offset;
}

static bool is_vouched_for(const struct entry_of_epoch *due, size_t count,
                           const struct pass_sample *sample)
{
    for (size_t i = 0; i < count; i++) {
        if (due[i].sample->digest == sample->digest || due[i].sample->verb == LEDGER_SKIP)
            return true;
    }
    return sample->verb == LEDGER_SKIP;
}

/* `entries` all have one key. */
static void weigh_key(struct epoch_scales *epoch, const struct entry_of_epoch *entries,
                      size_t count, struct balance *balance)
{
    size_t due = 0;
    int64_t pads = 0;
    for (; due < count && entries[due].is_control; due++)
        pads += entries[due].sample->verb == LEDGER_PAD;
    size_t got = count - due;
    for (size_t i = 0; i < got; i++) {
        const struct entry_of_epoch *entry = &entries[due + i];
        if (i >= due) {
            list_add(i ? &epoch->repeats : &epoch->newcomers, *entry);
        } else if (is_vouched_for(entries, due, entry->sample)) {
            balance->matched++;
        } else {
            note(balance, FLAW_WRONG, entry->sample);
            balance->wrong_by_id = true;
        }
    }
    for (size_t i = got; i < due; i++) {
        if (i > 0 && pads-- > 0)
            epoch->spare_pads++;
        else
            list_add(&epoch->missing, entries[i]);
    }
}

static void drop(struct list *list, int64_t count)
{
    list->count -= (size_t)lesser(greater(count, 0), (int64_t)list->count);
}

/* A resumed job may shuffle in another way. An epoch that does not take every sample then takes
 * others, which is no loss. */
static void allow_substitutes(struct epoch_scales *epoch, struct balance *balance)
{
    if (epoch->has_gap || epoch->is_absent)
        return;
    for (; epoch->draws && epoch->repeats.count; epoch->repeats.count--)
        list_add(&epoch->newcomers, epoch->repeats.items[epoch->repeats.count - 1]);
    int64_t count = lesser((int64_t)epoch->missing.count, (int64_t)epoch->newcomers.count);
    bool takes_part = epoch->is_partial || epoch->draws || epoch->samples_part;
    if (takes_part ? epoch->replays
                   : count > greater(epoch->droppable, epoch->is_described ? 0 : epoch->batch_size))
        return;
    bool is_sure = takes_part ? epoch->draws || !epoch->has_seam : count <= epoch->droppable;
    /* Without an ID, an unknown sample may as well be a wrong one. */
    for (size_t i = 0; i < epoch->newcomers.count; i++)
        is_sure &=
            has_id(epoch->scales, epoch->newcomers.items[i].sample) || count <= epoch->droppable;
    *(is_sure ? &balance->substituted : &balance->unsettled) += count;
    drop(&epoch->missing, count);
    drop(&epoch->newcomers, count);
}

static bool is_known(const struct list *known, const struct entry_of_epoch *entry)
{
    return known->count && bsearch(entry, known->items, known->count, sizeof *entry, compare_keys);
}

static void weigh_rest(struct epoch_scales *epoch, struct balance *balance)
{
    list_sort(&epoch->missing, compare_lines);
    list_sort(&epoch->repeats, compare_lines);
    list_sort(&epoch->newcomers, compare_lines);
    drop(&epoch->repeats, epoch->spare_pads);
    drop(&epoch->missing, epoch->unnamed_skips);
    allow_substitutes(epoch, balance);
    for (size_t i = 0; i < epoch->newcomers.count; i++) {
        const struct entry_of_epoch *entry = &epoch->newcomers.items[i];
        bool is_old = is_known(epoch->known, entry);
        bool is_changed = !is_old && !has_id(epoch->scales, entry->sample) && epoch->missing.count;
        drop(&epoch->missing, is_changed);
        note(balance,
             is_changed                                       ? FLAW_WRONG
             : is_old && (epoch->is_absent || epoch->replays) ? FLAW_REPEATED
                                                              : FLAW_EXTRA,
             entry->sample);
    }
    for (size_t i = 0; i < epoch->repeats.count; i++)
        note(balance, FLAW_REPEATED, epoch->repeats.items[i].sample);
    for (size_t i = 0; i < epoch->missing.count; i++)
        note(balance, FLAW_LOST, epoch->missing.items[i].sample);
}

static void weigh_epoch(const struct scales *scales, const struct list *known, int number,
                        struct balance *balance)
{
    struct epoch_scales epoch = {
        .scales = scales, .known = known, .number = number, .is_absent = true};
    for (int rank = 0; rank < (int)scales->ranks; rank++)
        take_rank(&epoch, rank, balance);
    list_sort(&epoch.entries, compare_entries);
    const struct entry_of_epoch *entries = epoch.entries.items;
    for (size_t first = 0, end = 0; first < epoch.entries.count; first = end) {
        while (end < epoch.entries.count && entries[end].key == entries[first].key)
            end++;
        weigh_key(&epoch, entries + first, end - first, balance);
    }
    weigh_rest(&epoch, balance);
    list_free(&epoch.entries);
    list_free(&epoch.missing);
    list_free(&epoch.repeats);
    list_free(&epoch.newcomers);
}

void balance_add(struct balance *balance, const struct scales *scales)
{
    CLEANUP(list_free) struct list known = {0};
    int64_t epochs = 0;
    for (int rank = 0; rank < (int)scales->ranks; rank++) {
        const struct items *due = &job_leg(scales->control, scales->loader, rank, 0)->items;
        for (size_t i = 0; i < due->count; i++)
            list_add(&known, (struct entry_of_epoch){.key = key_of(scales, &due->items[i])});
        epochs = greater(
            epochs, greater(items_count_epochs(due), items_count_epochs(&scales->joined[rank])));
    }
    list_sort(&known, compare_keys);
    for (int number = 0; number < epochs; number++)
        weigh_epoch(scales, &known, number, balance);
}

int64_t balance_flaws(const struct balance *balance)
{
    int64_t count = 0;
    for (int kind = 0; kind < FLAW_COUNT; kind++)
        count += balance->flaws[kind].count;
    return count;
}
