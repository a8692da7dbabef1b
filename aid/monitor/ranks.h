/* Who waits for whom among the ranks of a job that stands still, on one node or on several. */
#pragma once

#include "aid/monitor/finding.h"
#include "aid/monitor/history.h"

enum position {
    POSITION_LOADER, /* it waits for a batch */
    POSITION_STEP,
    POSITION_PAST_EPOCH,
    POSITION_ENDED,
};
extern const char *const position_names[];

struct rank_view {
    int64_t number, batches; /* the latter of its main loader */
    enum position position;
    bool has_run_out; /* that loader came to its end */
    bool is_in_collective;
    double share;
};

struct rank_views {
    struct rank_view *items;
    size_t count;
};

/* Of several processes that have had one number, the latest. The caller frees the items. */
struct rank_views ranks_view(const struct history *history);
/* Says which ranks the others wait for, if that shows. */
void ranks_say_who_waits(const struct rank_views *views, struct strings *sentences);
/* If one ran out of batches while another is in the step after, makes that the cause. */
bool ranks_find_uneven(const struct rank_views *views, struct finding *finding);
