#include "loader/source/list.h"

#include "loader/common/fail.h"
#include "loader/source/list_layout.h"
#include "loader/source/recognise.h"
#include "loader/source/text_file.h"

#include <math.h>
#include <search.h>
#include <string.h>

/* A list is read twice: first to learn whether its labels are numbers or the names of classes. */
struct reading {
    struct list list;
    struct builder *builder;
    uint64_t numbers, words;
    bool has_integer, has_decimal_point, has_decimal_comma, has_classes;
    void *class_set; /* for tsearch, over the strings of `classes` */
    struct names classes;
    struct buffer labels;
};

typedef int row_visitor(struct reading *reading, const struct row *row);

static void keep(void *name)
{
    (void)name;
}

static void reading_free(struct reading *reading)
{
    list_free(&reading->list);
    tdestroy(reading->class_set, keep);
    names_free(&reading->classes);
    buffer_free(&reading->labels);
}

static const char *path_cell(const struct list *list, const struct row *row)
{
    return row_cell(row, list->ragged ? row->count - 1 : list->dialect.path_column);
}

static size_t label_count(const struct list *list, const struct row *row)
{
    if (list->ragged)
        return row->count > 2 ? row->count - 2 : 0;
    return BUFFER_COUNT(&list->label_columns, size_t);
}

static const char *label_cell(const struct list *list, const struct row *row, size_t label)
{
    return row_cell(row, list->ragged ? 1 + label : ((size_t *)list->label_columns.data)[label]);
}

/* As in "1,200" and "1.200", but not in "0.200" or "1.25". */
static bool may_group_thousands(const char *number)
{
    number += *number == '-';
    size_t before = strspn(number, "0123456789");
    return before >= 1 && before <= 3 && *number != '0' && strlen(number) == before + 4 &&
           strchr(".,", number[before]);
}

/* Such a label is a fraction only if another label shows that its mark is the decimal one, or if
 * every label has a point. */
static bool is_ambiguous(const struct reading *reading, const char *number)
{
    if (!may_group_thousands(number))
        return false;
    if (strchr(number, ','))
        return !reading->has_decimal_comma;
    return !reading->has_decimal_point && (reading->has_integer || reading->has_decimal_comma);
}

/* 1 for a sample, 0 for a comment or the header again. */
static int check_row(const struct list *list, const struct row *row)
{
    const char *path = path_cell(list, row);
    uint64_t line = row->start.line;
    bool comment = row_cell(row, 0)[0] == '#';
    if (rows_are_equal(row, &list->header) || (comment && path != row_cell(row, 0)))
        return 0;
    int known = is_image_name(path) && !comment ? 1 : list_file_exists(list, path);
    if (known < 0 || (comment && !known))
        return known;
    if (row->unclosed_quote || strchr(path, '\n'))
        return list_fail(list, line, "a quote is not closed");
    if (!list->ragged && row->count > list->columns)
        return list_fail(list, line, "it has %zu columns, and the first rows have %zu", row->count,
                         list->columns);
    if (!known)
        return list_fail(list, line, "\"%.200s\" is not the path of an image", path);
    if (strlen(list->root) + strlen(path) + 2 > PATH_MAX)
        return list_fail(list, line, "the path is longer than the limit of %d bytes", PATH_MAX - 1);
    size_t labels = label_count(list, row);
    if (labels > MAX_LABELS)
        return list_fail(list, line, "it has %zu labels; the limit is %d", labels, MAX_LABELS);
    for (size_t i = 0; i < labels || (list->ragged && i == 0); i++)
        if (i == labels || !label_cell(list, row, i)[0] || strchr(label_cell(list, row, i), '\n'))
            return list_fail(list, line, "%.200s has no label", path);
    return 1;
}

static int visit_samples(struct reading *reading, row_visitor *visit)
{
    const struct list *list = &reading->list;
    AUTO_ROW struct row row = {0};
    int found;
    for (struct cursor cursor = list->data;
         (found = row_read(&cursor, list->dialect, &row, list->err)) > 0;) {
        int is_sample = check_row(list, &row);
        if (is_sample < 0 || (is_sample && visit(reading, &row) < 0))
            return -1;
    }
    return found;
}

static int count_kinds(struct reading *reading, const struct row *row)
{
    for (size_t i = 0; i < label_count(&reading->list, row); i++) {
        double ignored;
        const char *cell = label_cell(&reading->list, row, i);
        bool is_number = text_to_number(cell, true, &ignored);
        *(is_number ? &reading->numbers : &reading->words) += 1;
        if (is_number && !may_group_thousands(cell))
            *(strchr(cell, '.')   ? &reading->has_decimal_point
              : strchr(cell, ',') ? &reading->has_decimal_comma
                                  : &reading->has_integer) = true;
    }
    return 0;
}

static int compare_strings(const void *a, const void *b)
{
    return strcmp(a, b);
}

static int compare_with_item(const void *name, const void *item)
{
    return strcmp(name, *(char *const *)item);
}

/* The name in NFC, which the caller frees, or NULL. */
static char *class_of(const struct reading *reading, const struct row *row)
{
    return text_normalise(label_cell(&reading->list, row, 0), true, reading->list.err);
}

static int collect_class(struct reading *reading, const struct row *row)
{
    AUTO_FREE char *name = class_of(reading, row);
    if (!name || tfind(name, &reading->class_set, compare_strings))
        return name ? 0 : -1;
    struct names *classes = &reading->classes;
    if (names_add(classes, name, reading->list.err) < 0)
        return -1;
    if (!tsearch(names_at(classes, names_count(classes) - 1), &reading->class_set, compare_strings))
        return loader_fail_errno(reading->list.err, LL_E_RESOURCE, NULL, "cannot add a class");
    return 0;
}

/* Classes are numbered in the order of their names, as class folders are. */
static int add_classes(struct reading *reading)
{
    if (visit_samples(reading, collect_class) < 0)
        return -1;
    names_sort(&reading->classes);
    for (size_t i = 0; i < names_count(&reading->classes); i++)
        if (builder_add_class(reading->builder, names_at(&reading->classes, i), reading->list.err) <
            0)
            return -1;
    return 0;
}

static int parse_label(const struct reading *reading, const char *cell, uint64_t line,
                       double *label)
{
    if (!text_to_number(cell, true, label))
        return list_fail(&reading->list, line,
                         "the label \"%.200s\" is not a plain number, as most others are", cell);
    if (fabs(*label) >= 0x1p53 && !strpbrk(cell, ".,eE"))
        return list_fail(&reading->list, line,
                         "the label \"%s\" is too large to be kept exactly. Number the classes "
                         "from 0, or put a letter before each label",
                         cell);
    if (is_ambiguous(reading, cell))
        return list_fail(&reading->list, line,
                         "the label \"%s\" could be thousands or a fraction. Drop the separator, "
                         "or add a fourth decimal",
                         cell);
    return 0;
}

static int find_label(struct reading *reading, const struct row *row, size_t which, double *label)
{
    const char *cell = label_cell(&reading->list, row, which);
    if (!reading->has_classes)
        return parse_label(reading, cell, row->start.line, label);
    AUTO_FREE char *name = class_of(reading, row);
    if (!name)
        return -1;
    char **all = reading->classes.pointers.data;
    char **found =
        bsearch(name, all, names_count(&reading->classes), sizeof *all, compare_with_item);
    if (!found)
        return list_fail(&reading->list, row->start.line, "its file came or went during reading");
    *label = (double)(found - all);
    return 0;
}

static int add_sample(struct reading *reading, const struct row *row)
{
    const struct list *list = &reading->list;
    size_t count = label_count(list, row);
    char path[PATH_MAX];
    if (buffer_reserve(&reading->labels, count * sizeof(double), list->err) < 0 ||
        list_spell_path(list, path_cell(list, row), path) < 0)
        return -1;
    double *labels = reading->labels.data;
    for (size_t i = 0; i < count; i++)
        if (find_label(reading, row, i, &labels[i]) < 0)
            return -1;
    struct index_sample sample = {.offset = row->start.line,
                                  .shard = NO_SHARD,
                                  .label_count = (uint16_t)count,
                                  .flaw = count > 0 ? FLAW_NONE : FLAW_NO_LABEL};
    return builder_add_sample(reading->builder, path, sample, labels, list->err);
}

int list_index(struct builder *builder, struct stored_file *file, const char *root,
               const char *encoding, ll_error *err)
{
    static const char advice[] = "Save it as UTF-8, or name its encoding, as in --encoding cp1252 "
                                 "(`encoding` in Python and C)";
    AUTO_BUFFER struct buffer text = {0};
    CLEANUP(reading_free)
    struct reading reading = {.list = {.path = file->path, .root = root, .err = err},
                              .builder = builder};
    if (builder_set_root(builder, root, err) < 0 ||
        text_file_read(file, encoding, advice, &text, err) < 0 ||
        list_find_layout(&reading.list, text.data) < 0 || visit_samples(&reading, count_kinds) < 0)
        return -1;
    /* A stray "N/A" among numbers must not turn them all into names. */
    reading.has_classes = reading.words > reading.numbers && !reading.list.ragged &&
                          BUFFER_COUNT(&reading.list.label_columns, size_t) == 1;
    if (reading.has_classes && add_classes(&reading) < 0)
        return -1;
    return visit_samples(&reading, add_sample);
}
