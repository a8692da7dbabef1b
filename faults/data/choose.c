#include "faults/data/choose.h"

#include "base/files.h"
#include "base/interrupt.h"
#include "base/progress.h"
#include "base/text.h"
#include "faults/data/jpeg_layout.h"
#include "faults/data/record_kinds.h"

#include <fcntl.h>
#include <fnmatch.h>
#include <math.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <xxhash.h>

struct candidate {
    uint64_t rank;
    size_t node;
    bool is_second_choice;
};

static int compare_ranks(const void *left, const void *right)
{
    const struct candidate *a = left, *b = right;
    if (a->is_second_choice != b->is_second_choice)
        return a->is_second_choice - b->is_second_choice;
    return (a->rank > b->rank) - (a->rank < b->rank);
}

static int open_node(const struct tree *tree, size_t node)
{
    AUTO_FREE char *path = tree_real_path(tree, node);
    return open(path, O_RDONLY | O_CLOEXEC);
}

/* The usual names are believed here, to spare opening every file; a kind checks the content. */
static bool counts_as_jpeg(const struct tree *tree, size_t node)
{
    if (fnmatch("*.jp?(e)g", tree->nodes[node].path, FNM_CASEFOLD | FNM_EXTMATCH) == 0)
        return true;
    uint8_t start[JPEG_SIGNATURE_LENGTH];
    AUTO_CLOSE int fd = open_node(tree, node);
    return fd >= 0 && read(fd, start, sizeof start) == sizeof start &&
           jpeg_has_signature((struct bytes){start, sizeof start});
}

/* Mapped, since a shard may be huge and most kinds look at little of it. */
static bool map_node(const struct tree *tree, size_t node, struct bytes *file)
{
    struct stat status;
    AUTO_CLOSE int fd = open_node(tree, node);
    if (fd < 0 || fstat(fd, &status) < 0)
        return false;
    size_t length = (size_t)status.st_size;
    void *mapping = length ? mmap(NULL, length, PROT_READ, MAP_PRIVATE, fd, 0) : NULL;
    if (mapping == MAP_FAILED)
        return false;
    *file = (struct bytes){mapping, length};
    return true;
}

static void unmap(struct bytes *file)
{
    if (file->data)
        munmap((void *)file->data, file->length);
}

static bool is_of_population(const struct tree *tree, const struct damage_kind *kind, size_t node)
{
    if (!kind->records_needed)
        return !kind->jpeg_only || counts_as_jpeg(tree, node);
    CLEANUP(unmap) struct bytes file = {0};
    return map_node(tree, node, &file) && has_records(file);
}

/* These are lines of text too, but they only come with the data. */
static bool is_companion(const char *path)
{
    return fnmatch("@(.*|readme*|licen[cs]e*|*sums|*.@(md|y?(a)ml|toml|py|sh|log|idx|index))",
                   basename(path), FNM_CASEFOLD | FNM_EXTMATCH) == 0 ||
           path_tail_matches(path, ".git/*") || path_tail_matches(path, ".cache/*");
}

static size_t count_wanted(const struct tree *tree, const struct damage_spec *spec,
                           const struct candidate *candidates, size_t count)
{
    if (spec->count > 0)
        return (size_t)spec->count;
    size_t population = 0;
    for (size_t i = 0; i < count; i++)
        population += is_of_population(tree, spec->kind, candidates[i].node);
    return (size_t)fmax(1, round(spec->fraction * (double)population));
}

/* NULL if the file cannot be read, or cannot take this damage. */
static struct victim *try_candidate(const struct tree *tree, const struct damage_spec *spec,
                                    const struct candidate *candidate)
{
    CLEANUP(unmap) struct bytes file = {0};
    struct edit edit;
    if (!map_node(tree, candidate->node, &file) ||
        !spec->kind->plan(file, &spec->parameters, &edit))
        return NULL;
    struct victim *victim = xcalloc(1, sizeof *victim);
    *victim = (struct victim){spec->kind, edit, file.length, candidate->rank};
    return victim;
}

static int explain_shortage(const struct damage_spec *spec, size_t matched, size_t chosen,
                            struct error *err)
{
    if (matched == 0)
        return error_set(err, ERROR_INPUT, "no file matches");
    if (spec->kind->records_needed)
        return error_set(err, ERROR_INPUT,
                         "only %zu of the %zu matching files can take it (it needs %s; truncate, "
                         "zero and flip take any format)",
                         chosen, matched, spec->kind->records_needed);
    const char *reason = spec->kind->jpeg_only
                             ? "it needs whole JPEG files; truncate, zero and flip take any format"
                             : "it must change a file, and no other damage may have taken it";
    return error_set(err, ERROR_INPUT, "only %zu of the %zu matching files can take it (%s)",
                     chosen, matched, reason);
}

int choose_victims(const struct tree *tree, const struct damage_spec *spec, uint64_t seed,
                   const struct reading *reading, struct victim **victims, struct error *err)
{
    AUTO_FREE struct candidate *candidates = xcalloc(tree->count, sizeof *candidates);
    size_t count = 0, unread = 0;
    for (size_t i = 0; i < tree->count; i++) {
        const char *path = tree->nodes[i].path;
        if (tree->nodes[i].type != NODE_FILE)
            continue;
        /* As in a fault, an absolute glob is for the real path. */
        bool is_absolute = spec->glob && *spec->glob == '/';
        AUTO_FREE char *real = reading || is_absolute ? tree_real_path(tree, i) : NULL;
        if (!damage_spec_matches(spec, is_absolute ? real : path) ||
            (spec->kind->records_needed && !spec->glob && is_companion(path)))
            continue;
        if (reading && !strings_contain_sorted(&reading->all, real))
            unread++;
        else
            candidates[count++] =
                (struct candidate){XXH3_64bits_withSeed(path, strlen(path), seed), i,
                                   reading && !strings_contain_sorted(&reading->delivered, real)};
    }
    qsort(candidates, count, sizeof *candidates, compare_ranks);

    size_t wanted = count_wanted(tree, spec, candidates, count), chosen = 0;
    CLEANUP(progress_clear) struct progress progress = progress_start("choosing", (int64_t)count);
    for (size_t i = 0; i < count && chosen < wanted; i++) {
        struct victim **slot = &victims[candidates[i].node];
        if (interrupt_check(err) < 0)
            return -1;
        if (!*slot && (*slot = try_candidate(tree, spec, &candidates[i])))
            chosen++;
        progress_update(&progress, (int64_t)i, NULL);
    }
    if (interrupt_check(err) < 0)
        return -1;
    /* A count is a promise; a fraction takes what there is. */
    size_t least = spec->count > 0 ? wanted : 1;
    if (chosen >= least)
        return 0;
    if (chosen + unread < least)
        return explain_shortage(spec, count + unread, chosen + unread, err);
    error_set(err, ERROR_INPUT, "the control read %zu of the %zu matching files, which is too few",
              count, count + unread);
    return CHOOSE_TOO_FEW_READ;
}

char *victim_place(const struct victim *victim, const struct tree *tree, size_t node)
{
    return victim->edit.action == EDIT_DELETE ? tree_entry_path(tree, node)
                                              : tree_real_path(tree, node);
}
