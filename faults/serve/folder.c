#include "faults/serve/folder.h"

#include "base/files.h"

#include <inttypes.h>
#include <libgen.h>
#include <string.h>
#include <xxhash.h>

static bool is_deleted(const struct folder *folder, const char *path)
{
    AUTO_FREE char *mark = xformat("%s%s", folder->damaged, path);
    return is_directory(mark);
}

/* A deletion takes a link, and not what it leads to. */
static bool is_link_deleted(const struct folder *folder, const char *path)
{
    AUTO_FREE char *copy = xstrdup(path), *parent = realpath(dirname(copy), NULL);
    AUTO_FREE char *place = parent ? path_below(parent, strrchr(path, '/') + 1) : NULL;
    return place && is_deleted(folder, place);
}

static void apply_damage(const struct folder *folder, const char *path, struct folder_entry *entry)
{
    AUTO_FREE char *copy = xformat("%s%s", folder->damaged, entry->original);
    struct stat status;
    if (is_directory(copy) || is_link_deleted(folder, path)) {
        entry->kind = ENTRY_MISSING;
    } else if (stat(copy, &status) == 0) {
        entry->status.st_size = status.st_size;
        free(entry->contents);
        entry->contents = take_pointer(&copy);
    }
}

struct folder_entry folder_find(const struct folder *folder, const char *key)
{
    AUTO_FREE char *path = path_below(folder->root, key);
    struct folder_entry entry = {.original = realpath(path, NULL)};
    if (!entry.original)
        entry.original = take_pointer(&path);
    else if (!path_is_within(entry.original, folder->root))
        entry.kind = ENTRY_OUTSIDE;
    else if (stat(entry.original, &entry.status) == 0)
        entry.kind = S_ISREG(entry.status.st_mode)   ? ENTRY_FILE
                     : S_ISDIR(entry.status.st_mode) ? ENTRY_DIRECTORY
                                                     : ENTRY_MISSING;
    if (entry.kind == ENTRY_FILE)
        entry.contents = xstrdup(entry.original);
    if (entry.kind == ENTRY_FILE && folder->damaged)
        apply_damage(folder, path, &entry);
    return entry;
}

void entry_free(struct folder_entry *entry)
{
    free(entry->original);
    free(entry->contents);
}

char *entry_tag(const struct folder_entry *entry)
{
    const int64_t facts[] = {entry->status.st_size, entry->status.st_mtim.tv_sec,
                             entry->status.st_mtim.tv_nsec,
                             strcmp(entry->contents, entry->original) != 0};
    XXH128_hash_t hash = XXH3_128bits_withSeed(
        facts, sizeof facts, XXH3_64bits(entry->original, strlen(entry->original)));
    return xformat("\"%016" PRIx64 "%016" PRIx64 "-1\"", hash.high64, hash.low64);
}

/* Whether the way to `key` has passed through that directory. */
static bool is_on_the_way(const struct folder *folder, const char *key, const char *directory)
{
    for (const char *end = key; end; end = strchr(end + 1, '/')) {
        AUTO_FREE char *above = xformat("%s/%.*s", folder->root, (int)(end - key), key);
        AUTO_FREE char *real = realpath(above, NULL);
        if (real && strcmp(real, directory) == 0)
            return true;
    }
    return false;
}

static void add_name(const struct folder *folder, const char *directory_key,
                     const struct dirent *each, bool may_be_damaged, struct strings *names)
{
    bool is_file = each->d_type == DT_REG, is_folder = each->d_type == DT_DIR;
    if (!is_folder && (!is_file || may_be_damaged)) {
        AUTO_FREE char *key = xformat("%s%s", directory_key, each->d_name);
        AUTO_ENTRY struct folder_entry entry = folder_find(folder, key);
        /* A link that leads outside is listed, so that a loader meets the refusal and does not
         * just get fewer files. */
        is_file = entry.kind == ENTRY_FILE || entry.kind == ENTRY_OUTSIDE;
        is_folder = entry.kind == ENTRY_DIRECTORY && !is_on_the_way(folder, key, entry.original);
    }
    if (is_file || is_folder)
        strings_adopt(names, xformat("%s%s", each->d_name, is_folder ? "/" : ""));
}

struct strings folder_list(const struct folder *folder, const char *key)
{
    struct strings names = {0};
    AUTO_ENTRY struct folder_entry entry = folder_find(folder, key);
    AUTO_CLOSEDIR DIR *directory = entry.kind == ENTRY_DIRECTORY ? opendir(entry.original) : NULL;
    AUTO_FREE char *damaged =
        folder->damaged ? xformat("%s%s", folder->damaged, entry.original) : NULL;
    bool may_be_damaged = damaged && is_directory(damaged);
    for (const struct dirent *each; directory && (each = readdir(directory));) {
        if (strcmp(each->d_name, ".") != 0 && strcmp(each->d_name, "..") != 0)
            add_name(folder, key, each, may_be_damaged, &names);
    }
    strings_sort(&names);
    return names;
}
