#include "faults/serve/keys.h"

#include <search.h>
#include <string.h>

enum {
    KEPT_NAMES_MAX = 2000000
};

struct directory {
    char *key;
    struct strings names;
};

static void *kept; /* a tsearch tree of directories */
static size_t kept_names;

static int compare_directories(const void *left, const void *right)
{
    return strcmp(((const struct directory *)left)->key, ((const struct directory *)right)->key);
}

static void directory_free(void *pointer)
{
    struct directory *directory = pointer;
    free(directory->key);
    strings_free(&directory->names);
    free(directory);
}

static const struct strings *names_in(const struct folder *folder, const char *key)
{
    struct directory **found =
        tfind(&(struct directory){.key = (char *)key}, &kept, compare_directories);
    if (found)
        return &(*found)->names;
    struct directory *directory = xcalloc(1, sizeof *directory);
    *directory = (struct directory){xstrdup(key), folder_list(folder, key)};
    kept_names += directory->names.count + 1;
    if (!tsearch(directory, &kept, compare_directories))
        abort();
    return &directory->names;
}

static size_t first_not_before(const struct strings *names, const char *name)
{
    size_t low = 0;
    for (size_t high = names->count; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (strcmp(names->items[middle], name) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static char *first_in(const struct folder *folder, const char *directory, const char *prefix,
                      const char *from)
{
    const struct strings *names = names_in(folder, directory);
    const char *rest = starts_with(from, directory) ? from + strlen(directory) : "";
    AUTO_FREE char *name = xstrndup(rest, strcspn(rest, "/") + (strchr(rest, '/') != NULL));
    for (size_t i = first_not_before(names, name); i < names->count; i++) {
        AUTO_FREE char *key = xformat("%s%s", directory, names->items[i]);
        bool is_folder = ends_with(key, "/");
        if (!starts_with(key, prefix) && !(is_folder && starts_with(prefix, key)))
            return NULL;
        char *found = is_folder ? first_in(folder, key, prefix, from) : take_pointer(&key);
        if (found)
            return found;
    }
    return NULL;
}

char *keys_first(const struct folder *folder, const char *prefix, const char *from)
{
    static size_t limit = KEPT_NAMES_MAX;
    bool forgets = kept_names > limit;
    if (forgets) {
        tdestroy(take_pointer(&kept), directory_free);
        kept_names = 0;
    }
    char *key = first_in(folder, "", prefix, strcmp(from, prefix) > 0 ? from : prefix);
    /* One directory may be larger than the limit. */
    if (forgets)
        limit = kept_names + KEPT_NAMES_MAX;
    return key;
}
