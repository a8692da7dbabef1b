#include "aid/monitor/ranks.h"

#include <inttypes.h>

enum {
    MOST_NAMED = 8
};

const char *const position_names[] = {"loader", "step", "past-epoch", "ended", NULL};

static struct rank_view view_of(const struct history *history, const struct rank *rank)
{
    const struct slot *main = rank_main_loader(rank);
    struct timing timing = rank_timing(history, rank);
    struct rank_view view = {rank->number, main->batches, .has_run_out = !main->loader.is_in_epoch,
                             .share = timing.is_in_background ? 0 : timing.share};
    view.position = view.has_run_out ? POSITION_PAST_EPOCH : POSITION_STEP;
    for (size_t i = 0; i < rank->loader_count; i++) {
        if (rank->loaders[i].since)
            view.position = POSITION_LOADER;
    }
    if (rank->has_ended)
        view.position = POSITION_ENDED;
    return view;
}

struct rank_views ranks_view(const struct history *history)
{
    struct rank_views views = {xcalloc(history->rank_count + 1, sizeof *views.items), 0};
    for (size_t i = 0; i < history->rank_count; i++) {
        struct rank_view view = view_of(history, history->ranks[i]);
        size_t place = 0;
        while (place < views.count && views.items[place].number < view.number)
            place++;
        if (place == views.count || views.items[place].number != view.number) {
            for (size_t k = views.count++; k > place; k--)
                views.items[k] = views.items[k - 1];
        }
        views.items[place] = view;
    }
    return views;
}

typedef bool rank_test(const struct rank_view *view, int64_t most_batches);

static bool is_in_loader(const struct rank_view *view, int64_t most_batches)
{
    (void)most_batches;
    return view->position == POSITION_LOADER;
}

static bool is_behind(const struct rank_view *view, int64_t most_batches)
{
    return view->batches < most_batches;
}

static bool is_elsewhere(const struct rank_view *view, int64_t most_batches)
{
    (void)most_batches;
    return !view->is_in_collective;
}

static int64_t most_batches(const struct rank_views *views)
{
    int64_t most = 0;
    for (size_t i = 0; i < views->count; i++)
        most = views->items[i].batches > most ? views->items[i].batches : most;
    return most;
}

/* False if the test holds for all, or for none. */
static bool say_waited_for(const struct rank_views *views, rank_test *test, const char *reason,
                           struct strings *sentences)
{
    AUTO_TEXT struct text names = {0};
    size_t count = 0;
    int64_t most = most_batches(views);
    for (const struct rank_view *view = views->items; view < views->items + views->count; view++) {
        if (test(view, most) && count++ < MOST_NAMED)
            text_addf(&names, "%srank %" PRId64, count > 1 ? ", " : "", view->number);
    }
    if (!count || count == views->count)
        return false;
    say(sentences, "the other ranks wait for %s%s, %s.", text_get(&names),
        count > MOST_NAMED ? " and more" : "", reason);
    return true;
}

void ranks_say_who_waits(const struct rank_views *views, struct strings *sentences)
{
    static const char *const places[] = {"waits for its loader", "is in the step",
                                         "has left the loop", "has ended"};
    if (views->count < 2)
        return;
    if (!say_waited_for(views, is_in_loader, "still in the loader", sentences) &&
        !say_waited_for(views, is_elsewhere, "not in a collective as they are", sentences))
        say_waited_for(views, is_behind, "with fewer batches than they have", sentences);
    AUTO_TEXT struct text list = {0};
    for (size_t i = 0; i < views->count && i < 2 * MOST_NAMED; i++)
        text_addf(&list, "%srank %" PRId64 " %s, after %" PRId64 " batches", i ? "; " : "",
                  views->items[i].number, places[views->items[i].position],
                  views->items[i].batches);
    say(sentences, "%s%s.", text_get(&list), views->count > 2 * MOST_NAMED ? "; and so on" : "");
}

bool ranks_find_uneven(const struct rank_views *views, struct finding *finding)
{
    const struct rank_view *done = NULL, *left = NULL;
    for (const struct rank_view *view = views->items; view < views->items + views->count; view++) {
        if (view->position == POSITION_LOADER)
            return false;
        if (view->has_run_out && (!done || view->batches < done->batches))
            done = view;
        if (!view->has_run_out && (!left || view->batches > left->batches))
            left = view;
    }
    if (!done || !left || left->batches <= done->batches)
        return false;
    finding_set(finding, "uneven-ranks", CONFIDENCE_MEDIUM, NULL);
    strings_free(&finding->next_steps);
    say(&finding->evidence,
        "the loader of rank %" PRId64 " came to its end after %" PRId64
        " batches, while rank %" PRId64 " began the step of batch %" PRId64 ".",
        done->number, done->batches, left->number, left->batches);
    return true;
}
