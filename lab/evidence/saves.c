#include "lab/evidence/saves.h"

#include <ctype.h>
#include <fnmatch.h>

#define LOG_WORDS \
    "hist|history|metric?(s)|log?(s)|loss?(es)|result?(s)|stats|score?(s)|cache|tfevents|csv"

static bool matches(const char *pattern, const char *text)
{
    return fnmatch(pattern, text, FNM_EXTMATCH | FNM_CASEFOLD) == 0;
}

enum save_kind save_kind_of(const char *path)
{
    const char *name = basename(path);
    if (matches("?(*[!a-z])@(" LOG_WORDS ")?([!a-z]*)", name) &&
        !matches("*@(ckpt|checkpoint|model|weights)*", name))
        return SAVE_LOG;
    /* The best model need not be the latest. Its folder's name counts too. */
    return !matches("*best*", name) && matches("*@(ckpt|checkpoint|state|resume|snapshot|.pt|."
                                               "safetensors)*([!/])?(/*([!/]))",
                                               path)
               ? SAVE_CHECKPOINT
               : SAVE_UNKNOWN;
}

const struct save *saves_find_checkpoint(const struct history *history, int64_t after)
{
    const struct save *first = NULL;
    enum save_kind highest = SAVE_UNKNOWN;
    for (size_t i = 0; i < history->save_count && history->saves[i].batch < history->batches; i++) {
        const struct save *save = &history->saves[i];
        enum save_kind kind = save_kind_of(save->path);
        if (kind > highest)
            highest = kind, first = NULL;
        if (kind == highest && !first && save->batch > after)
            first = save;
    }
    return first;
}

bool saves_are_namesakes(const char *first, const char *second)
{
    for (;; first++, second++) {
        while (isdigit((unsigned char)*first))
            first++;
        while (isdigit((unsigned char)*second))
            second++;
        if (*first != *second || !*first)
            return *first == *second;
    }
}
