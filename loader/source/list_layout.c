#include "loader/source/list_layout.h"

#include "loader/common/fail.h"
#include "loader/source/index.h"
#include "loader/source/paths.h"
#include "loader/source/recognise.h"
#include "loader/source/text_file.h"

#include <inttypes.h>
#include <stdarg.h>
#include <string.h>

enum {
    ROWS_TO_PROBE = 100,
    MAX_CELLS_BEFORE_SPACED_PATH = 64,
};

/* By preference. Case, blanks and punctuation do not count. */
static const char *const label_headings[] = {
    "label", "labels", "labelid", "labelindex", "labelidx",  "classid",  "classindex", "classidx",
    "class", "target", "y",       "categoryid", "classname", "category", "labelname",  NULL};
static const char *const index_headings[] = {"",   "id",  "index", "idx",     "unnamed0",
                                             "no", "row", "key",   "imageid", NULL};

void list_free(struct list *list)
{
    row_free(&list->header);
    buffer_free(&list->label_columns);
}

int list_fail(const struct list *list, uint64_t line, const char *format, ...)
{
    char detail[1024];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(detail, sizeof detail, format, arguments);
    va_end(arguments);
    return loader_fail(list->err, LL_E_DATASET, list->path, "%s, line %" PRIu64 ": %s", list->path,
                       line, detail);
}

static int classify(const struct list *list, const char *relative, enum path_kind *kind)
{
    char path[PATH_MAX];
    *kind = PATH_MISSING;
    if (strlen(list->root) + strlen(relative) + 2 > sizeof path)
        return 0;
    if (path_join(path, list->root, relative, list->err) < 0)
        return -1;
    return path_classify(path, kind, list->err);
}

static int is_file(const struct list *list, const char *relative)
{
    enum path_kind kind;
    return classify(list, relative, &kind) < 0 ? -1 : kind == PATH_FILE;
}

/* Appends a name to the folders in `path`: as it is written, or in the normal form that exists. */
static int add_name(const struct list *list, char path[PATH_MAX], const char *name)
{
    size_t used = strlen(path);
    AUTO_FREE char *composed = text_normalise(name, true, list->err);
    AUTO_FREE char *decomposed = composed ? text_normalise(name, false, list->err) : NULL;
    if (!decomposed)
        return -1;
    const char *const spellings[] = {name, composed, decomposed};
    for (size_t i = 0; strcmp(composed, decomposed) != 0 && i < ARRAY_LENGTH(spellings); i++) {
        enum path_kind kind;
        snprintf(path + used, PATH_MAX - used, "%s", spellings[i]);
        if (classify(list, path, &kind) < 0)
            return -1;
        if (kind != PATH_MISSING)
            return 0;
    }
    snprintf(path + used, PATH_MAX - used, "%s", name);
    return 0;
}

/* Name by name, since files from macOS may lie in folders that were made on Linux. */
static int respell_accents(const struct list *list, char path[PATH_MAX])
{
    char written[PATH_MAX], *rest = written;
    snprintf(written, sizeof written, "%s", path);
    for (path[0] = '\0'; rest;) {
        if (add_name(list, path, strsep(&rest, "/")) < 0)
            return -1;
        size_t used = strlen(path);
        snprintf(path + used, PATH_MAX - used, "%s", rest ? "/" : "");
    }
    return 0;
}

int list_spell_path(const struct list *list, const char *cell, char spelt[PATH_MAX])
{
    int as_it_is = strchr(cell, '\\') ? is_file(list, cell) : 1;
    if (as_it_is < 0)
        return -1;
    while (cell[0] == '.' && (cell[1] == '/' || (cell[1] == '\\' && !as_it_is)) && cell[2] != '/')
        cell += 2;
    snprintf(spelt, PATH_MAX, "%s", cell);
    for (char *at = spelt; !as_it_is && (at = strchr(at, '\\'));)
        *at = '/';
    /* No file has so long a path, and the copy may end inside a character. */
    bool is_cut = strlen(cell) >= PATH_MAX;
    return is_cut || text_is_ascii(spelt) ? 0 : respell_accents(list, spelt);
}

int list_file_exists(const struct list *list, const char *cell)
{
    char spelt[PATH_MAX];
    return list_spell_path(list, cell, spelt) < 0 ? -1 : is_file(list, spelt);
}

/* 1 if the cell names an image that exists. `missing` gets the first that does not. */
static int probe_cell(const struct list *list, const struct row *row, size_t column,
                      ll_error *missing)
{
    const char *cell = row_cell(row, column);
    int exists = cell[0] && (is_image_name(cell) || !strchr(cell, '.') || strchr(cell, '/'))
                     ? list_file_exists(list, cell)
                     : 0;
    if (exists == 0 && is_image_name(cell) && (missing->code == LL_OK || row->count > 1) &&
        missing->errnum == 0) {
        list_fail(list, row->start.line,
                  "there is no %.400s in %.400s, nor any other of the first images. Set the root "
                  "that the list's paths start from",
                  cell, list->root);
        *missing = *list->err;
        missing->errnum = row->count > 1 ? ENOENT : 0;
    }
    return exists;
}

/* 1 if some way to split this line gives a path that exists. That is then the list's dialect. */
static int probe_line(struct list *list, struct cursor line, struct row *row, ll_error *missing)
{
    for (const char *delimiter = "\t,;| "; *delimiter; delimiter++) {
        for (size_t column = 0; column == 0 || column < row->count || *delimiter == ' '; column++) {
            struct cursor cursor = line;
            list->dialect = (struct dialect){*delimiter, column};
            if ((column == 0 || *delimiter == ' ') &&
                row_read(&cursor, list->dialect, row, list->err) < 0)
                return -1;
            if (row->start.line != line.line || column >= row->count ||
                (*delimiter == ' ' && column > MAX_CELLS_BEFORE_SPACED_PATH))
                break;
            int found = probe_cell(list, row, column, missing);
            if (found != 0)
                return found;
        }
    }
    return 0;
}

/* Leaves `known` with a row whose image exists. */
static int find_dialect(struct list *list, const char *text, struct row *known)
{
    ll_error missing = {0};
    struct cursor line = {text, 1};
    for (int probed = 0; *line.text && probed < ROWS_TO_PROBE; line.line++) {
        bool blank = line.text[strspn(line.text, " \t")] == '\n';
        int found = blank ? 0 : probe_line(list, line, known, &missing);
        if (found != 0)
            return found;
        probed += !blank;
        line.text = strchr(line.text, '\n') + 1;
    }
    if (missing.code == LL_OK)
        return list_fail(list, 1,
                         "no image's path is here or in the lines below, so this is not a list "
                         "file. Paths need their suffixes");
    *list->err = missing;
    return -1;
}

static bool is_number(const char *cell)
{
    double ignored;
    return text_to_number(cell, true, &ignored);
}

/* Errs towards yes: a row that is wrongly taken for a title would be lost in silence. */
static bool looks_like_sample(const struct list *list, const struct row *row,
                              const struct row *known)
{
    const char *path = row_cell(row, list->dialect.path_column);
    if (row_cell(row, 0)[0] == '#')
        return false;
    bool has_number = false;
    for (size_t i = 0; i < row->count; i++) {
        const char *cell = row_cell(row, i);
        if (is_image_name(cell) || strcasestr(cell, ".jpg") || strcasestr(cell, ".jpeg") ||
            strcasestr(cell, ".png"))
            return true;
        has_number = has_number || is_number(cell);
    }
    bool known_has_suffix = is_image_name(row_cell(known, list->dialect.path_column));
    return row->count == known->count && has_number && path[0] && !is_number(path) &&
           (!known_has_suffix || (strchr(path, '/') && !strchr(path, ' ')));
}

static bool is_heading(const char *cell, const char *heading)
{
    for (; *cell; cell++)
        if (!strchr(" _-.:#", *cell) && (*cell | 0x20) != *heading++)
            return false;
    return !*heading;
}

static bool is_any_heading(const char *cell, const char *const *headings)
{
    while (*headings && !is_heading(cell, *headings))
        headings++;
    return *headings != NULL;
}

/* Whether it has no words, as the "-----" under a header. */
static bool is_rule(const struct row *row)
{
    for (size_t i = 0; i < row->count; i++)
        if (row_cell(row, i)[strspn(row_cell(row, i), "-=:+_ ")])
            return false;
    return true;
}

/* Passes over titles. The header is the last row above the samples that is as wide as they are. */
static int find_data(struct list *list, const char *text, const struct row *known)
{
    AUTO_ROW struct row row = {0};
    struct dialect plain = {list->dialect.delimiter, SIZE_MAX};
    for (struct cursor cursor = {text, 1};;) {
        int found = row_read(&cursor, list->dialect, &row, list->err);
        if (found < 0)
            return -1;
        list->data = row.start;
        if (!found || cursor.line > known->start.line || looks_like_sample(list, &row, known))
            return 0;
        struct cursor again = row.start;
        if (row_read(&again, plain, &row, list->err) < 0)
            return -1;
        again = row.start;
        bool fits = plain.delimiter == ' ' ? row.count == known->count : row.count >= known->count;
        if (fits && !is_rule(&row) && row_read(&again, plain, &list->header, list->err) < 0)
            return -1;
    }
}

static int add_label_column(struct list *list, size_t column)
{
    return buffer_add(&list->label_columns, &column, sizeof column, list->err);
}

/* 1 if the header has a usual name for labels. */
static int find_named_label(struct list *list)
{
    for (const char *const *heading = label_headings; *heading; heading++)
        for (size_t i = 0; i < list->header.count; i++)
            if (i != list->dialect.path_column && is_heading(row_cell(&list->header, i), *heading))
                return add_label_column(list, i) < 0 ? -1 : 1;
    return 0;
}

/* Whether the column is neither the path, nor an empty margin, nor the rows' numbers. */
static bool holds_labels(const struct list *list, const struct row *known, size_t column)
{
    size_t path = list->dialect.path_column, first = 0;
    if (column == path)
        return false;
    if (list->header.count > 0)
        return !is_any_heading(row_cell(&list->header, column), index_headings) ||
               (column > path && !row_cell(&list->header, column)[0] && row_cell(known, column)[0]);
    while (!row_cell(known, first)[0])
        first++;
    return column > first || (column == first && known->count - first < 3);
}

static int find_labels(struct list *list, const struct row *known)
{
    int named = find_named_label(list);
    if (named != 0)
        return named;
    bool all_numbers = true;
    for (size_t column = 0; column < list->columns; column++) {
        if (!holds_labels(list, known, column))
            continue;
        all_numbers = all_numbers && is_number(row_cell(known, column));
        if (add_label_column(list, column) < 0)
            return -1;
    }
    size_t count = BUFFER_COUNT(&list->label_columns, size_t);
    if (count > 1 && !all_numbers)
        return list_fail(list, known->start.line,
                         "several columns could be the label. Name one \"label\" in a header row");
    /* Under a header, "path,id" would otherwise lose its labels in silence. */
    if (count == 0 && list->dialect.path_column + 1 < known->count)
        return add_label_column(list, list->dialect.path_column + 1);
    return 0;
}

int list_find_layout(struct list *list, const char *text)
{
    AUTO_ROW struct row known = {0};
    if (find_dialect(list, text, &known) < 0 || find_data(list, text, &known) < 0)
        return -1;
    list->columns = list->header.count > known.count ? list->header.count : known.count;
    list->ragged = path_has_suffix(list->path, (const char *const[]){".lst", NULL}) &&
                   list->dialect.delimiter == '\t' && list->header.count == 0 && known.count > 2 &&
                   list->dialect.path_column == known.count - 1 && row_cell(&known, 0)[0];
    return find_labels(list, &known) < 0 ? -1 : 0;
}
