/* glob(3) knows no ranges, and passes over a file whose stat fails. */
#include "loader/source/pattern.h"

#include "loader/common/fail.h"
#include "loader/source/directory.h"
#include "loader/source/paths.h"
#include "loader/source/storage.h"

#include <fnmatch.h>
#include <string.h>

enum {
    MAX_PATHS = 1 << 20,
    MAX_BRACES = 16,
};

struct expansion {
    const char *pattern, *root;
    struct names *paths;
    ll_error *err;
};

bool is_pattern(const char *text)
{
    return strpbrk(text, "*?[{") != NULL;
}

static int add_path(const struct expansion *expansion, const char *path)
{
    if (names_count(expansion->paths) == MAX_PATHS)
        return loader_fail(expansion->err, LL_E_LIMIT, expansion->pattern,
                           "%s names more than the limit of %d shards", expansion->pattern,
                           MAX_PATHS);
    return names_add(expansion->paths, path, expansion->err);
}

/* Adds what `rest` matches below `folder`, which is a path from the root. */
static int match(const struct expansion *expansion, const char *folder, const char *rest)
{
    ll_error *err = expansion->err;
    char path[PATH_MAX];
    if (!strpbrk(rest, "*?["))
        return path_join(path, folder, rest, err) < 0 ? -1 : add_path(expansion, path);
    size_t length = strcspn(rest, "/");
    const char *below = rest + length + strspn(rest + length, "/");
    char component[NAME_MAX + 1];
    snprintf(component, sizeof component, "%.*s", (int)length, rest);
    AUTO_DIRECTORY struct directory entries = {0};
    if (path_join(path, expansion->root, folder, err) < 0 ||
        directory_read(path, &entries, err) < 0)
        return -1;
    const struct names *names = *below ? &entries.folders : &entries.files;
    for (size_t i = 0; i < names_count(names); i++)
        if (fnmatch(component, names_at(names, i), FNM_PERIOD) == 0 &&
            (path_join(path, folder, names_at(names, i), err) < 0 ||
             match(expansion, path, below) < 0))
            return -1;
    return 0;
}

struct range {
    long first, last;
    int digits;
};

/* `inside` follows the opening brace. A leading zero at either end pads every number. */
static bool parse_range(const char *inside, struct range *range)
{
    size_t first = strspn(inside, "0123456789");
    if (first == 0 || first > 9 || strncmp(inside + first, "..", 2) != 0)
        return false;
    const char *second = inside + first + 2;
    size_t last = strspn(second, "0123456789");
    bool padded = (first > 1 && inside[0] == '0') || (last > 1 && second[0] == '0');
    *range = (struct range){.first = strtol(inside, NULL, 10),
                            .last = strtol(second, NULL, 10),
                            .digits = padded ? (int)(first > last ? first : last) : 1};
    return last > 0 && last <= 9 && second[last] == '}';
}

static int expand_braces(const struct expansion *expansion, const char *text);

/* Goes on with `choice` in place of the braces. That is never longer than they are. */
static int substitute(const struct expansion *expansion, const char *text, const char *open,
                      const char *choice, size_t length)
{
    char result[PATH_MAX];
    snprintf(result, sizeof result, "%.*s%.*s%s", (int)(open - text), text, (int)length, choice,
             strchr(open, '}') + 1);
    return expand_braces(expansion, result);
}

static int expand_braces(const struct expansion *expansion, const char *text)
{
    const char *open = strchr(text, '{');
    if (!open || !strchr(open, '}')) {
        size_t before = names_count(expansion->paths);
        if (match(expansion, "", text) < 0)
            return -1;
        if (names_count(expansion->paths) > before)
            return 0;
        return loader_fail(expansion->err, LL_E_DATASET, expansion->pattern,
                           "no file in %s matches %s", expansion->root, text);
    }
    struct range range;
    if (parse_range(open + 1, &range)) {
        for (long n = range.first;; n += range.last > range.first ? 1 : -1) {
            char number[32];
            int length = snprintf(number, sizeof number, "%0*ld", range.digits, n);
            if (substitute(expansion, text, open, number, (size_t)length) < 0)
                return -1;
            if (n == range.last)
                return 0;
        }
    }
    for (const char *before = open; *before != '}';) {
        size_t length = strcspn(before + 1, ",}");
        if (substitute(expansion, text, open, before + 1, length) < 0)
            return -1;
        before += 1 + length;
    }
    return 0;
}

int pattern_expand(const char *pattern, char root[PATH_MAX], struct names *paths, ll_error *err)
{
    const char *rest = strpbrk(pattern, "*?[{");
    while (rest > pattern && rest[-1] != '/')
        rest--;
    int braces = 0;
    for (const char *at = rest; *at; at++)
        braces += *at == '{';
    if (braces > MAX_BRACES)
        return loader_fail(err, LL_E_LIMIT, pattern, "%s has more than %d pairs of braces", pattern,
                           MAX_BRACES);
    char folder[PATH_MAX];
    snprintf(folder, sizeof folder, "%.*s", (int)(rest - pattern), pattern);
    if (path_absolute(root, folder, err) < 0)
        return -1;
    return expand_braces(&(struct expansion){pattern, root, paths, err}, rest);
}
