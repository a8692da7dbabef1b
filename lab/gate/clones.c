#include "lab/gate/clones.h"

#include "base/files.h"
#include "faults/accesses.h"
#include "lab/gate/modules.h"

#include <fnmatch.h>
#include <string.h>
#include <sys/stat.h>

#define PACKAGE_MARK "/__init__.py"
#define REMEDY                                                                           \
    "Name it by a relative path, or make it with --build; for a Python package that is " \
    "installed, give --env PYTHONPATH=src, or wherever the package is"

/* Documents, tests and settings of CI, which are built into no loader. */
static const char *const inert_directories[] = {"/doc/*", "/docs/*", "/.github/*", "*/test/*",
                                                "*/tests/*"};
static const char *const inert_files[] = {
    "*.md",     "*.rst",       "*.adoc",  "README*",        "LICEN[CS]E*", "COPYING*",
    "NOTICE*",  "AUTHORS*",    "CHANGE*", "NEWS*",          "NOTES*",      "test_*",
    "*_test.*", "conftest.py", "*.bats",  ".gitlab-ci.yml", ".gitignore"};
/* These reach a command only through a build, unless it compiles them itself. */
static const char *const compiled_files[] = {"*.[ch]", "*.[ch]pp", "*.[ch]xx", "*.cc",  "*.cu",
                                             "*.cuh",  "*.hh",     "*.in[cl]", "*.ipp", "*.tcc",
                                             "*.[sS]", "*.pyx",    "*.px[di]", "*.rs",  "*.go"};

/* Python opens DIR/__pycache__/NAME.TAG.pyc in place of DIR/NAME.py. */
static char *source_of(const char *name)
{
    const char *cache = strstr(name, "__pycache__/");
    if (!cache || !ends_with(name, ".pyc"))
        return xstrdup(name);
    const char *module = strchr(cache, '/') + 1;
    return xformat("%.*s%.*s.py", (int)(cache - name), name, (int)strcspn(module, "."), module);
}

/* NULL if it is not within. */
static const char *name_within(const char *path, const char *directory)
{
    if (!path_is_within(path, directory))
        return NULL;
    const char *below = path + strlen(directory);
    return below + strspn(below, "/");
}

/* -1 unless it is a regular file. */
static off_t size_of(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 && S_ISREG(status.st_mode) ? status.st_size : -1;
}

/* A changed file, as one side has it. */
struct version {
    char *path;
    off_t size;
};

struct versions {
    struct version (*items)[SIDES];
    size_t count;
};

static struct versions list_versions(const struct clones *clones)
{
    struct versions versions = {xcalloc(clones->changed.count + 1, sizeof *versions.items),
                                clones->changed.count};
    for (size_t i = 0; i < versions.count; i++) {
        for (enum side side = SIDE_OLD; side < SIDES; side++) {
            char *path = path_below(clones->trees.items[side], clones->changed.items[i]);
            versions.items[i][side] = (struct version){path, size_of(path)};
        }
    }
    return versions;
}

static void versions_free(struct versions *versions)
{
    for (size_t i = 0; i < versions->count; i++) {
        free(versions->items[i][SIDE_OLD].path);
        free(versions->items[i][SIDE_NEW].path);
    }
    free(versions->items);
}

static bool are_equal(const struct version *one, const struct version *other)
{
    AUTO_TEXT struct text first = {0};
    AUTO_TEXT struct text second = {0};
    struct error unreadable;
    return one->size >= 0 && one->size == other->size &&
           file_read(one->path, &first, &unreadable) == 0 &&
           file_read(other->path, &second, &unreadable) == 0 && first.length == second.length &&
           memcmp(text_get(&first), text_get(&second), first.length) == 0;
}

static bool matches_any(const char *const *globs, size_t count, const char *name)
{
    for (size_t i = 0; i < count; i++) {
        if (fnmatch(globs[i], name, 0) == 0)
            return true;
    }
    return false;
}

static bool is_inert(const char *name)
{
    AUTO_FREE char *path = xformat("/%s", name);
    return matches_any(inert_directories, ARRAY_LENGTH(inert_directories), path) ||
           matches_any(inert_files, ARRAY_LENGTH(inert_files), basename(path));
}

/* Whether Python would import both by one name. */
static bool is_installed_as(const char *path, const char *name)
{
    const char *module = module_below_site(path);
    if (!module || !ends_with(name, module))
        return module && strcmp(name, module + 1) == 0;
    /* A test's stand-in for a library is not what was installed. */
    AUTO_FREE char *root = xstrndup(name, strlen(name) - strlen(module) + 1);
    return !is_inert(root);
}

/* `inside` has the names that this side read in its clone. */
static int check_outside(const struct clones *clones, const struct versions *versions,
                         const struct strings *inside, enum side side, char *path,
                         struct error *err)
{
    const char *own = name_within(path, clones->checkout);
    if (own && strings_contain_sorted(&clones->changed, own))
        return error_set(err, ERROR_INPUT,
                         "the revisions differ in %s, but the command reads it from your "
                         "checkout, so the change is not tested. " REMEDY,
                         own);
    struct version read = {path, size_of(path)};
    for (size_t i = 0; i < versions->count; i++) {
        const char *name = clones->changed.items[i];
        const struct version *sides = versions->items[i];
        bool is_coincidence =
            strcmp(basename(path), basename(name)) != 0 && strings_contain_sorted(inside, name);
        bool is_copy =
            (read.size > 0 && !is_coincidence && are_equal(&read, &sides[SIDE_NEW - side])) ||
            is_installed_as(path, name);
        /* --build may have installed each side's own. */
        if (is_copy && !are_equal(&read, &sides[side]))
            return error_set(err, ERROR_INPUT,
                             "the revisions differ in %.200s, but the command reads the copy "
                             "%.300s, so the change is not tested. " REMEDY,
                             name, path);
    }
    return 0;
}

static void note_inside(const struct clones *clones, const char *path, const char *name,
                        struct clone_use *use)
{
    /* What the command wrote itself is gone by now. */
    bool was_built = !strings_contain_sorted(&clones->tracked, name) &&
                     !starts_with(name, ".git/") && size_of(path) >= 0;
    use->has_built |= was_built;
    if (strings_contain_sorted(&clones->changed, name) && !strings_contain(&use->changed, name))
        strings_add(&use->changed, name);
    AUTO_FREE char *directory = xstrndup(name, strlen(name) - strlen(basename(name)));
    if (ends_with(name, PACKAGE_MARK) && !strings_contain(&use->packages, directory))
        strings_add(&use->packages, directory);
}

static void note_outside(const char *path, struct clone_use *use)
{
    AUTO_FREE char *top = module_top_name(path);
    if (top && !strings_contain(&use->foreign, top))
        strings_add(&use->foreign, top);
    use->has_foreign_archive |= module_is_archive(path);
}

int clones_note_use(const struct clones *clones, enum side side, const struct evidence *evidence,
                    struct clone_use *use, struct error *err)
{
    if (!evidence->trial.ran)
        return 0;
    CLEANUP(versions_free) struct versions versions = list_versions(clones);
    AUTO_ACCESS_READER struct access_reader reader =
        access_reader_open(evidence->trial.launch.files);
    use->is_unseen |= !reader.file;
    AUTO_STRINGS struct strings inside = {0};
    AUTO_STRINGS struct strings outside = {0};
    for (struct access access; access_reader_next(&reader, &access);) {
        if (access.kind != ACCESS_OPENED)
            continue;
        AUTO_FREE char *opened = sandbox_host_path(&evidence->spec->sandbox, access.path);
        AUTO_FREE char *path = source_of(opened);
        const char *name = name_within(path, clones->trees.items[side]);
        if (name)
            note_inside(clones, path, name, use);
        else
            note_outside(path, use);
        strings_add(name ? &inside : &outside, name ? name : path);
    }
    strings_sort(&inside);
    for (size_t i = 0; i < outside.count; i++) {
        if (check_outside(clones, &versions, &inside, side, outside.items[i], err) < 0)
            return -1;
    }
    return 0;
}

/* Its package came from the clone, so this module would have too, had it been wanted. */
static bool is_unused_module(const char *name, const struct clone_use *use)
{
    for (size_t i = 0; i < use->packages.count; i++) {
        if (starts_with(name, use->packages.items[i]) && ends_with(name, ".py"))
            return true;
    }
    return false;
}

/* Its package, or an archive that may hold it, was imported from outside the clones. */
static bool is_foreign_module(const struct clones *clones, const char *name,
                              const struct clone_use *use)
{
    for (enum side side = SIDE_OLD; side < SIDES; side++) {
        AUTO_FREE char *path = path_below(clones->trees.items[side], name);
        AUTO_FREE char *top = path_exists(path) ? module_top_name(path) : NULL;
        if (top &&
            (strings_contain(&use->foreign, top) || (use->has_foreign_archive && !use->has_built)))
            return true;
    }
    return false;
}

/* A changed script or setting that was read says nothing of the program beside it. With --build,
 * any file may go into that; a directory among the changed files is a submodule. */
static bool may_need_build(const struct clones *clones, const char *name)
{
    AUTO_FREE char *path = path_below(clones->trees.items[SIDE_NEW], name);
    return clones->has_build || is_directory(path) ||
           matches_any(compiled_files, ARRAY_LENGTH(compiled_files), basename(name));
}

struct untested clones_find_untested(const struct clones *clones, const struct clone_use *use)
{
    for (size_t i = 0; i < clones->changed.count; i++) {
        const char *name = clones->changed.items[i];
        if (is_inert(name) || is_unused_module(name, use) || strings_contain(&use->changed, name) ||
            matches_any((const char *const *)clones->unrelated.items, clones->unrelated.count,
                        name))
            continue;
        if (is_foreign_module(clones, name, use))
            return (struct untested){name, true};
        if (!use->has_built && (use->changed.count == 0 || may_need_build(clones, name)))
            return (struct untested){name, false};
    }
    return (struct untested){0};
}

void clone_use_free(struct clone_use *use)
{
    strings_free(&use->changed);
    strings_free(&use->packages);
    strings_free(&use->foreign);
}

void clones_free(struct clones *clones)
{
    free(clones->checkout);
    strings_free(&clones->trees);
    strings_free(&clones->tracked);
    strings_free(&clones->changed);
    strings_free(&clones->unrelated);
}
