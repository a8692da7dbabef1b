#include "lab/evidence/saves.h"

#include <fnmatch.h>

bool is_named_like_checkpoint(const char *path)
{
    return fnmatch("*@(ckpt|checkpoint|state|resume|snapshot|.pt|.safetensors|.pkl|.pickle)"
                   "*([!/])?(/*([!/]))",
                   path, FNM_EXTMATCH | FNM_CASEFOLD) == 0;
}

const struct save *saves_find_checkpoint(const struct history *history, int64_t after)
{
    const struct save *first = NULL;
    bool any_is_named = false;
    for (size_t i = 0; i < history->save_count; i++) {
        const struct save *save = &history->saves[i];
        if (save->batch >= history->batches)
            continue;
        bool is_named = is_named_like_checkpoint(save->path);
        if (save->batch > after && is_named)
            return save;
        any_is_named |= is_named;
        first = first || save->batch <= after ? first : save;
    }
    return any_is_named ? NULL : first;
}
