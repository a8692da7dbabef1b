#include "lab/suite/data_files.h"

#include "base/files.h"
#include "faults/accesses.h"
#include "lab/suite/fetches.h"

#include <fnmatch.h>
#include <sys/stat.h>

#define NEVER_DATA_PATHS                                                 \
    "@(/@(usr/!(src|local|share)|usr/local/@(lib|bin)*|usr/share/"       \
    "@(zoneinfo|locale|fonts)|lib*|bin|sbin|etc|dev|run|.loaderlab)/*|"  \
    "*/@(site-packages|dist-packages|__pycache__|lib/python[23]*|share/" \
    "@(zoneinfo|locale|fonts|terminfo))/*|*.so.*)"
#define NEVER_DATA \
    "@(py|pyc|pyi|so|sh|bash|cfg|ini|toml|yaml|yml|lock|log|md|conf|ttf|otf|pem|cache|idx|index)"
#define SURELY_DATA                                                                               \
    "@(jp?(e)g|png|bmp|webp|tif?(f)|gif|p[pg]m|dcm|nii|wav|flac|mp[34]|ogg|avi|mkv|webm|tar|tgz|" \
    "gz|zst|zip|rec|"                                                                             \
    "json?(l)|[ct]sv|parquet|arrow|feather|tfrecord?(s)|array_record|np[yz]|h5|hdf5|nc|mdb|mds|"  \
    "beton)"
/* One such file is a model, and many are samples. */
#define MAY_BE_WEIGHTS "@(pt|pth|ckpt|safetensors|mlmodel|onnx)"

enum {
    WEIGHTS_MAX = 3,
    LATE_WEIGHT = 100, /* what is read between batches is far likelier to be the data */
};

/* The files of one suffix. */
struct kind {
    char *suffix;
    struct strings paths;
    size_t late_count;
    int64_t weight;
};

struct kinds {
    struct kind *items;
    size_t count;
};

static void kinds_free(struct kinds *kinds)
{
    for (size_t i = 0; i < kinds->count; i++) {
        free(kinds->items[i].suffix);
        strings_free(&kinds->items[i].paths);
    }
    free(kinds->items);
}

static bool is_like(const char *text, const char *pattern)
{
    return fnmatch(pattern, text, FNM_EXTMATCH | FNM_CASEFOLD) == 0;
}

/* One that is not plain, as in "part-0.of-8", is none. */
static const char *suffix_of(const char *path)
{
    const char *dot = strrchr(strrchr(path, '/'), '.');
    return dot && dot[-1] != '/' && is_like(dot + 1, "+([a-z0-9_])") &&
                   !is_like(dot + 1, "+([0-9])")
               ? dot + 1
               : "";
}

/* Links to its folders are followed, up to the --data that `given` is the real path of. One to the
 * file is not: that in a cache may lead to a name that says nothing. NULL if only the subject had
 * it. */
static char *settle_path(const char *path, const char *given)
{
    AUTO_FREE char *folder = xstrdup(path);
    char *settled = NULL;
    for (char *slash; (slash = strrchr(folder, '/'));) {
        *slash = '\0';
        AUTO_FREE char *real = realpath(*folder ? folder : "/", NULL);
        bool is_data = real && given && strcmp(real, given) == 0;
        if (real && (is_data || !settled)) {
            free(settled);
            settled = xformat("%s%s", strcmp(real, "/") == 0 ? "" : real, path + (slash - folder));
        }
        if (!given || is_data)
            break;
    }
    return settled;
}

/* By path on the host: whether it was opened once the ledger had begun. */
static json_t *list_opened(const struct spec *spec, const struct execution *run, const char *given)
{
    json_t *opened = json_object();
    AUTO_ACCESS_READER struct access_reader reader = access_reader_open(run->launch.files);
    AUTO_FREE char *link = NULL;
    for (struct access access; reader.file && access_reader_next(&reader, &access);) {
        AUTO_FREE char *path = sandbox_host_path(&spec->sandbox, access.path),
                       *asked = take_pointer(&link);
        bool is_data_itself = given && path_is_within(path, given);
        char *settled = access.kind == ACCESS_OPENED
                            ? settle_path(asked && !is_data_itself ? asked : path, given)
                            : NULL;
        if (settled)
            json_object_set_new_nocheck(opened, settled, json_boolean(access.lines > 0));
        free(settled);
        link = access.kind == ACCESS_LINKED ? take_pointer(&path) : NULL;
    }
    return opened;
}

static void add_file(struct kinds *kinds, const char *path, int64_t bytes, bool is_late)
{
    size_t at = 0;
    while (at < kinds->count && strcmp(kinds->items[at].suffix, suffix_of(path)) != 0)
        at++;
    if (at == kinds->count) {
        kinds->items = xrealloc(kinds->items, ++kinds->count, sizeof *kinds->items);
        kinds->items[at] = (struct kind){.suffix = xstrdup(suffix_of(path))};
    }
    struct kind *kind = &kinds->items[at];
    strings_add(&kind->paths, path);
    kind->late_count += is_late;
    kind->weight += (1 + bytes) * (is_late ? LATE_WEIGHT : 1);
}

static bool may_be_data(const struct kind *kind, const char *here)
{
    if (is_like(kind->suffix, SURELY_DATA))
        return true;
    if (is_like(kind->suffix, MAY_BE_WEIGHTS))
        return kind->paths.count > WEIGHTS_MAX;
    if (!*kind->suffix)
        return kind->late_count > WEIGHTS_MAX;
    return kind->late_count > 1 || (path_is_within(kind->paths.items[0], here) &&
                                    (kind->late_count || is_like(kind->suffix, "@(txt|bin)")));
}

static size_t count_within(const struct strings *paths, const char *place)
{
    size_t count = 0;
    for (size_t i = 0; i < paths->count; i++)
        count += path_is_within(paths->items[i], place);
    return count;
}

/* The deepest directory that holds nine in ten of them, which are sorted. */
static char *find_home(const struct strings *paths)
{
    char *home = xstrdup(paths->items[paths->count / 2]);
    do
        *strrchr(home, '/') = '\0';
    while (*home && count_within(paths, home) * 10 < paths->count * 9);
    return home;
}

/* The suffix alone also matches a path that leads there by a link, so it is preferred. */
static char *choose_glob(const struct data_files *files, json_t *opened)
{
    bool is_ambiguous = !*files->suffix;
    const char *path;
    json_t *is_late;
    json_object_foreach (opened, path, is_late)
        is_ambiguous |=
            strcmp(suffix_of(path), files->suffix) == 0 && !path_is_within(path, files->place);
    AUTO_FREE char *pattern = xformat("/*%s%s", *files->suffix ? "." : "", files->suffix);
    if (!is_ambiguous)
        return xstrdup(pattern + 1);
    AUTO_FREE char *place = glob_of_path(files->place);
    return xformat("%s%s", place, is_directory(files->place) ? pattern : "");
}

static struct data_files describe(struct kind *kind, const char *given, const char *here,
                                  const char *out)
{
    strings_sort(&kind->paths);
    struct data_files files = {.place = given ? xstrdup(given) : find_home(&kind->paths),
                               .suffix = xstrdup(kind->suffix),
                               .weight = kind->weight};
    /* A trial copies the place, so it must not hold the script's own surroundings. */
    if (!given &&
        (!*files.place || path_is_within(here, files.place) || path_is_within(out, files.place))) {
        free(files.place);
        files.place = xstrdup(kind->paths.items[kind->paths.count / 2]);
    }
    for (size_t i = 0; i < kind->paths.count; i++) {
        const char *path = kind->paths.items[i];
        if (path_is_within(path, files.place)) {
            free(files.example);
            files.example = xstrdup(path);
            files.count++;
            files.is_nested |= strrchr(path, '/') > path + strlen(files.place);
        }
    }
    return files;
}

struct data_files data_files_find(const struct spec *spec, const struct execution *run,
                                  const char *out)
{
    AUTO_FREE char *given = spec->data ? realpath(spec->data, NULL) : NULL;
    AUTO_FREE char *here = realpath(".", NULL), *real_out = realpath(out, NULL);
    AUTO_JSON json_t *opened = list_opened(spec, run, given);
    CLEANUP(kinds_free) struct kinds kinds = {0};
    const char *path;
    json_t *is_late;
    json_object_foreach (opened, path, is_late) {
        struct stat status;
        bool is_candidate = given ? path_is_within(path, given) : !is_like(path, NEVER_DATA_PATHS);
        if (is_candidate && !is_like(suffix_of(path), NEVER_DATA) && stat(path, &status) == 0 &&
            S_ISREG(status.st_mode))
            add_file(&kinds, path, status.st_size, json_is_true(is_late));
    }
    struct kind *best = NULL;
    for (size_t i = 0; here && real_out && i < kinds.count; i++) {
        struct kind *kind = &kinds.items[i];
        if ((given || may_be_data(kind, here)) && (!best || kind->weight > best->weight))
            best = kind;
    }
    if (!best)
        return (struct data_files){0};
    struct data_files files = describe(best, given, here, real_out);
    files.glob = choose_glob(&files, opened);
    AUTO_FREE char *folder = xstrdup(files.example);
    *strrchr(folder, '/') = '\0';
    files.is_listed = json_object_get(opened, folder);
    return files;
}

/* By the URL's path. Only the first requests are listed, so an object of which only the size was
 * asked counts too. */
static void add_fetched(struct kinds *kinds, const struct history *history)
{
    AUTO_JSON json_t *bytes = json_object(), *late = json_object();
    for (size_t i = 0; i < history->requests.count; i++) {
        const struct request_entry *request = &history->requests.items[i];
        const char *path = request->path;
        if (!request_got_object(request))
            continue;
        int64_t sum = json_integer_value(json_object_get(bytes, path)) + request->bytes;
        json_object_set_new_nocheck(bytes, path, json_integer(sum));
        if (request->at_s >= history->first_line_at)
            json_object_set_new_nocheck(late, path, json_true());
    }
    const char *path;
    json_t *sum;
    json_object_foreach (bytes, path, sum) {
        if (!is_like(suffix_of(path), NEVER_DATA))
            add_file(kinds, path, json_integer_value(sum), json_object_get(late, path));
    }
}

struct data_files data_files_find_fetched(const struct spec *spec, const struct execution *run)
{
    CLEANUP(kinds_free) struct kinds kinds = {0};
    add_fetched(&kinds, &run->launch.history);
    const struct kind *best = NULL;
    for (size_t i = 0; i < kinds.count; i++) {
        const struct kind *kind = &kinds.items[i];
        bool may_be_listings = !*kind->suffix && kinds.count > 1 &&
                               (int64_t)kind->paths.count <= run->launch.history.requests.lists;
        if (!may_be_listings && (!best || kind->weight > best->weight))
            best = kind;
    }
    if (!best || !run->launch.history.requests.gets)
        return (struct data_files){0};
    return (struct data_files){
        .place = xstrdup(spec->sandbox.serve),
        .suffix = xstrdup(best->suffix),
        .example = xstrdup(best->paths.items[0]),
        .glob = xformat("*%s%s", *best->suffix ? "." : "", best->suffix),
        .count = best->paths.count,
        .weight = best->weight,
        .is_listed = run->launch.history.requests.lists,
    };
}

void data_files_free(struct data_files *files)
{
    free(files->place);
    free(files->suffix);
    free(files->example);
    free(files->glob);
}
