#include "lab/judge/unused.h"

#include "lab/judge/refetch.h"

#include <string.h>

enum {
    FOLLOWED_MAX = 256 /* of one fault's firings, since each takes a search of all fetches */
};

/* A client may well do without a size or a listing. */
static bool withholds_objects(const struct fault *fault, size_t index,
                              const struct requests *requests)
{
    for (const struct request_entry *each = requests->items;
         each < requests->items + requests->count; each++) {
        if (each->fault == (int64_t)index &&
            (strcmp(each->method, "GET") != 0 || *each->path != '/' || ends_with(each->path, "/")))
            return false;
    }
    return fault->point == POINT_HTTP && fault->request < REQUEST_HEAD &&
           (fault->action == ACTION_STATUS || fault->action == ACTION_RESET ||
            fault->action == ACTION_CUT || fault->action == ACTION_STALL ||
            fault->action == ACTION_FLIP);
}

enum use use_of_spoiled(const struct evidence *evidence, const struct fault *fault, size_t index)
{
    const struct execution *controls = evidence->controls;
    if (!controls[CONTROL_FIRST].ran ||
        !(fault_forges_reads(fault) ||
          withholds_objects(fault, index, &evidence->trial.launch.history.requests)))
        return USE_SHOWN;
    AUTO_FETCHING struct fetching trial = fetching_read(&evidence->trial);
    AUTO_FETCHING struct fetching first = fetching_read(&controls[CONTROL_FIRST]);
    AUTO_FETCHING struct fetching second = fetching_read(&controls[CONTROL_SECOND]);
    bool is_other_program = evidence->spec->control_command.count;
    const struct fetching *furthest = first.is_cut && second.count ? &second : &first;
    int followed = 0;
    bool is_early = true; /* all of it, so that the control would have shown a second try */
    for (size_t i = 0; i < trial.count && followed < FOLLOWED_MAX; i++) {
        const struct fetch *struck = &trial.items[i];
        if (struck->fault != (int64_t)index)
            continue;
        followed++;
        is_early &= struck->lines < furthest->lines / 4;
        if (is_other_program ? refetch_is_possible(&trial, struck)
                             : refetch_is_shown(&trial, furthest, struck))
            return USE_SHOWN;
    }
    if (!followed) /* as where it struck only pipes */
        return USE_SHOWN;
    return is_other_program || !furthest->is_cut || (is_early && furthest == &second) ? USE_NONE
                                                                                      : USE_UNKNOWN;
}

const struct damaged_file *unused_damage(const struct damage_list *damage)
{
    const struct damaged_file *example = NULL;
    for (const struct damaged_file *file = damage->files; file < damage->files + damage->count;
         file++) {
        if (!file->was_opened)
            continue;
        if (file->deleted || file->bytes_after != file->bytes_before || file->copy_was_read)
            return NULL;
        example = example ? example : file;
    }
    return example;
}
