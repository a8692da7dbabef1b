#include "faults/agent/kept.h"

#include "base/files.h"

#include <libgen.h>
#include <string.h>
#include <sys/stat.h>

static const struct strings *names; /* as the subject finds them */
static size_t mirror_length;
static struct stat *at_start;
static struct strings real_paths;
static struct error threat;

void kept_start(const struct plan *plan)
{
    names = &plan->kept;
    mirror_length = plan->mirror.count ? strlen(plan->mirror.items[0]) : 0;
    at_start = xcalloc(names->count + 1, sizeof *at_start);
    for (size_t i = 0; i < names->count; i++) {
        stat(names->items[i], &at_start[i]);
        char *real = realpath(names->items[i] + mirror_length, NULL);
        if (real)
            strings_adopt(&real_paths, real);
    }
}

/* The real path of the directory that holds the entry; NULL if there is none. */
static char *holder_of(const char *path)
{
    AUTO_FREE char *copy = xstrdup(path);
    return realpath(dirname(copy), NULL);
}

static bool holds_any(const char *directory, const struct strings *paths)
{
    for (size_t i = 0; i < paths->count; i++) {
        if (path_is_within(paths->items[i], directory))
            return true;
    }
    return false;
}

bool kept_allows(struct call *rename)
{
    const char *shown = call_path(rename);
    struct call target = call_of_target(rename);
    AUTO_FREE char *from = holder_of(rename->path), *to = holder_of(target.path);
    if (!from || !to || !path_exists(rename->path))
        return true;
    AUTO_FREE char *moved = path_below(from, strrchr(rename->path, '/') + 1);
    if (path_is_within_any(from, &real_paths)
            ? path_is_within_any(to, &real_paths)
            : !holds_any(moved, names) && !holds_any(moved, &real_paths))
        return true;
    error_set(&threat, ERROR_INPUT,
              "the command was stopped before it moved %s to %s, which would lose what --writable "
              "keeps: give --writable a directory that holds both",
              shown, call_path(&target));
    return false;
}

bool kept_is_threatened(void)
{
    return threat.kind != ERROR_NONE;
}

int kept_check(struct error *err)
{
    if (kept_is_threatened()) {
        *err = threat;
        return -1;
    }
    for (size_t i = 0; i < names->count; i++) {
        struct stat now;
        if (at_start[i].st_ino && stat(names->items[i], &now) == 0 &&
            (now.st_dev != at_start[i].st_dev || now.st_ino != at_start[i].st_ino))
            return error_set(err, ERROR_INPUT,
                             "the command made %s anew, so what it wrote there was not kept: give "
                             "--writable the directory above it",
                             names->items[i] + mirror_length);
    }
    return 0;
}
