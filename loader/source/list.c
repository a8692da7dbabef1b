#include "loader/source/list.h"

#include "loader/common/fail.h"
#include "loader/source/json_lines.h"
#include "loader/source/list_columns.h"
#include "loader/source/path_labels.h"
#include "loader/source/paths.h"
#include "loader/source/text_file.h"
#include "loader/source/vocabulary.h"

#include <math.h>
#include <string.h>

struct reading {
    struct list list;
    struct columns columns;
    struct builder *builder;
    struct buffer labels;
    size_t width;             /* how many columns are labels */
    char name[HEADING_BYTES]; /* of the first */
};

static void reading_free(struct reading *reading)
{
    list_free(&reading->list);
    columns_free(&reading->columns);
    buffer_free(&reading->labels);
}

/* One label's cell. */
struct cell {
    const struct row *row;
    size_t index;
    const char *text;
    const struct column *column;
};

/* `problem` follows the label, and each "@" in it stands for the column's name. */
static int refuse(const struct reading *reading, struct cell cell, const char *problem)
{
    char name[HEADING_BYTES], text[1024] = "";
    list_column_name(&reading->list, cell.index, name);
    for (const char *at; (at = strchr(problem, '@')); problem = at + 1)
        append_text(text, sizeof text, "%.*s%s", (int)(at - problem), problem, name);
    return list_fail(&reading->list, cell.row->start.line, "the label \"%.200s\" %s%s", cell.text,
                     text, problem);
}

#define SEVERAL_LABELS                                                                        \
    "may be several labels. Say --label @:multi if it lists classes, --label @:number if it " \
    "holds "                                                                                  \
    "numbers, or --label @:name if it is one class"

/* Such a label is a fraction only if another shows that its mark is the decimal one, or if every
 * label has a point. */
static bool may_be_thousands(struct cell cell)
{
    if (!may_group_thousands(cell.text))
        return false;
    if (strchr(cell.text, ','))
        return !cell.column->has_decimal_comma;
    return !cell.column->has_decimal_point &&
           (cell.column->has_integer || cell.column->has_decimal_comma);
}

/* "1,5" is a fraction where commas are not the separator, and no label is a number alone. */
static bool may_be_two(const struct reading *reading, struct cell cell)
{
    const char *heading = list_heading(&reading->list, cell.index);
    bool is_plural = path_has_suffix(heading, WORDS("s")) && !path_has_suffix(heading, WORDS("ss"));
    return reading->width == 1 && strchr(cell.text, ',') && !cell.column->has_plain_fraction &&
           (reading->list.dialect.delimiter != ';' || cell.column->has_integer || is_plural);
}

static int add_number(struct reading *reading, struct cell cell)
{
    double label;
    bool is_stated = reading->list.request->kind == LABEL_NUMBER;
    if (!text_to_number(cell.text, true, &label))
        return refuse(reading, cell,
                      reading->width > 1
                          ? "is not a plain number, as each of several labels must be"
                      : label_is_list(cell.text)
                          ? SEVERAL_LABELS
                          : "is not a plain number, as most others are. Mend it, or say --label "
                            "@:name if all are names of classes");
    if (fabs(label) >= 0x1p53 && !strpbrk(cell.text, ".,eE"))
        return refuse(reading, cell,
                      "is too large to be kept exactly. Say --label @:name if it names a class");
    if (!reading->list.is_json && may_be_thousands(cell))
        return refuse(reading, cell,
                      "could be thousands or a fraction. Drop the separator, or add a fourth "
                      "decimal; or say --label @:multi if it lists classes");
    if (!is_stated && may_be_two(reading, cell))
        return refuse(
            reading, cell,
            "could be a fraction or two classes. Say --label @:number or --label @:multi");
    if (!is_stated && cell.text[0] == '0' && text_is_digits(cell.text) &&
        strlen(cell.text) > cell.column->shortest_digits)
        return refuse(reading, cell,
                      "would lose its zeros as a number. Say --label @:name or --label @:number");
    return buffer_add(&reading->labels, &label, sizeof label, reading->list.err);
}

static int add_parsed(struct reading *reading, struct cell cell, enum label_kind kind)
{
    const struct list *list = &reading->list;
    bool is_normal = text_is_ascii(cell.text);
    AUTO_FREE char *composed = is_normal ? NULL : text_normalise(cell.text, true, list->err);
    if (!is_normal && !composed)
        return -1;
    int parsed = labels_parse(&reading->builder->classes, kind, composed ?: cell.text,
                              kind == LABEL_NUMBER || !cell.column->has_separator, &reading->labels,
                              list->err);
    if (parsed != 0)
        return parsed;
    char why[512];
    snprintf(why, sizeof why, "%.500s", list->err->message);
    if (kind != LABEL_NAME)
        return list_fail(list, cell.row->start.line, "%s", why);
    return list_fail(list, cell.row->start.line,
                     "%s. Add it, or leave it out with --where '%s!=%.200s'; or say --label "
                     "%s:multi if it lists several",
                     why, reading->name, cell.text, reading->name);
}

static int refuse_missing(const struct reading *reading, struct cell cell)
{
    const struct list *list = &reading->list;
    char name[HEADING_BYTES];
    list_column_name(list, cell.index, name);
    return list_fail(list, cell.row->start.line,
                     "%.200s has no label: column %s has \"%.100s\". Leave such rows out with "
                     "--where '%s!=NA'; or add :number to --label to get NaN, or :name if it is a "
                     "class; or say --label none",
                     list_path_cell(list, cell.row), name, cell.text, name);
}

static int add_label(struct reading *reading, struct cell cell)
{
    enum label_kind kind = reading->list.request->kind;
    const struct column *column = cell.column;
    double number;
    if (strchr(cell.text, '\n'))
        return list_fail(&reading->list, cell.row->start.line, "a quote is not closed");
    if (kind == LABEL_NUMBER && text_to_number(cell.text, true, &number))
        return add_number(reading, cell);
    if (kind != LABEL_UNSTATED && (cell.text[0] || kind != LABEL_NAME))
        return add_parsed(reading, cell, kind);
    bool are_given = reading->width == 1 && reading->builder->classes.are_given;
    if (!cell.text[0] || (is_missing_value(cell.text) && !are_given))
        return refuse_missing(reading, cell);
    if (are_given)
        return add_parsed(reading, cell, LABEL_NAME);
    if (column->truths > 0 && column->truths == column->words && column->numbers == 0) {
        number = truth_of(cell.text);
        return buffer_add(&reading->labels, &number, sizeof number, reading->list.err);
    }
    /* A stray word among numbers must not turn them all into names. */
    if (reading->width > 1 || reading->list.ragged || column->words <= column->numbers)
        return add_number(reading, cell);
    if (label_is_list(cell.text))
        return refuse(reading, cell, SEVERAL_LABELS);
    if (label_is_quantity(cell.text))
        return refuse(reading, cell,
                      "is a number with a sign of its unit. Drop that, or say --label @:name if it "
                      "is a class");
    return add_parsed(reading, cell, LABEL_NAME);
}

static int add_sample(struct reading *reading, const struct row *row)
{
    const struct list *list = &reading->list;
    const size_t *chosen = reading->columns.chosen.data;
    bool is_ragged = list->ragged && reading->width > 0 && !list->request->label[0];
    size_t count = !is_ragged ? reading->width : row->count > 2 ? row->count - 2 : 0;
    if (is_ragged && count == 0)
        return list_fail(list, row->start.line, "%.200s has no label", list_path_cell(list, row));
    reading->labels.length = 0;
    for (size_t i = 0; i < count; i++) {
        size_t index = is_ragged ? 1 + i : chosen[i];
        const struct column *column = column_at(&reading->columns, is_ragged ? 1 : index);
        if (add_label(reading, (struct cell){row, index, row_cell(row, index), column}) < 0)
            return -1;
    }
    count = BUFFER_COUNT(&reading->labels, double);
    if (count > MAX_LABELS)
        return list_fail(list, row->start.line, "it has %zu labels; the limit is %d", count,
                         MAX_LABELS);
    char path[PATH_MAX];
    if (list_spell_path(&list->paths, list_path_cell(list, row), path) < 0)
        return -1;
    struct index_sample sample = {.offset = row->start.line,
                                  .shard = NO_SHARD,
                                  .label_count = (uint16_t)count,
                                  .flaw = reading->width > 0 ? FLAW_NONE : FLAW_NO_LABEL};
    return builder_add_sample(reading->builder, path, sample, reading->labels.data, list->err);
}

/* False is 0 and True is 1, even in a list that has only one of them. */
static int name_truths(const struct reading *reading, const char *cell)
{
    static const char *const pairs[][2] = {{"False", "True"}, {"false", "true"}, {"FALSE", "TRUE"},
                                           {"No", "Yes"},     {"no", "yes"},     {"NO", "YES"}};
    size_t pair = ARRAY_LENGTH(pairs) - 1;
    while (pair > 0 && strcmp(pairs[pair][truth_of(cell)], cell) != 0)
        pair--;
    double ignored;
    for (size_t i = 0; i < 2; i++)
        if (classes_number(&reading->builder->classes, pairs[pair][i], &ignored,
                           reading->list.err) < 0)
            return -1;
    return 0;
}

/* What can be told only once all labels are known. */
static int check_classes(const struct reading *reading, struct row *row)
{
    const struct list *list = &reading->list;
    const struct classes *classes = &reading->builder->classes;
    if (reading->width != 1 || list->request->kind != LABEL_UNSTATED || classes->are_given)
        return 0;
    size_t index = *(const size_t *)reading->columns.chosen.data;
    bool are_truths = column_at(&reading->columns, index)->truths == reading->columns.rows;
    const char *combined = NULL;
    if (reading->columns.rows >= ROWS_TO_TELL_IDS &&
        names_count(&classes->names) == reading->columns.rows &&
        !is_label_heading(list_heading(list, index)))
        return list_fail(
            list, list->data.line,
            "column %s is different in every row, so it may be no label. Say --label %s:name "
            "if each is a class; otherwise --label folder or --label none",
            reading->name, reading->name);
    if (classes_refuse_twins(classes, list->path, list->err) < 0 ||
        classes_find_combination(classes, list_heading(list, index), &combined, list->err) < 0)
        return -1;
    for (struct cursor cursor = list->data; are_truths || combined;) {
        int found = list_next_sample(list, &cursor, row, NULL);
        if (found < 0)
            return -1;
        if (are_truths && (!found || truth_of(row_cell(row, index)) >= 0))
            return found ? name_truths(reading, row_cell(row, index)) : 0;
        if (combined && (!found || strcmp(row_cell(row, index), combined) == 0))
            return refuse(reading, (struct cell){row, index, .text = combined}, SEVERAL_LABELS);
    }
    return 0;
}

/* The splits of one list number its classes alike, though one may lack some. */
static int add_classes_of_other_splits(struct reading *reading, struct row *row)
{
    struct list *list = &reading->list;
    const struct classes *classes = &reading->builder->classes;
    FOR_EACH_FILTER (filter, list->request)
        list->takes_all_splits |= filter->is_on_splits;
    bool is_needed = list->takes_all_splits && reading->width == 1 && !classes->are_given &&
                     names_count(&classes->names) > 0;
    int found = 0;
    for (struct cursor cursor = list->data;
         is_needed && (found = list_next_sample(list, &cursor, row, NULL)) > 0;) {
        size_t index = *(const size_t *)reading->columns.chosen.data;
        const struct cell cell = {row, index, row_cell(row, index),
                                  column_at(&reading->columns, index)};
        reading->labels.length = 0;
        /* A test split often has no labels. */
        if (!is_missing_value(cell.text) && strcmp(cell.text, "-1") != 0 &&
            add_parsed(reading, cell, reading->builder->lists_classes ? LABEL_MULTI : LABEL_NAME) <
                0)
            return -1;
    }
    return found;
}

static int add_samples(struct reading *reading)
{
    const struct list *list = &reading->list;
    struct builder *builder = reading->builder;
    const size_t *chosen = reading->columns.chosen.data;
    enum label_kind kind = list->request->kind;
    reading->width = BUFFER_COUNT(&reading->columns.chosen, size_t);
    if (reading->width > 0)
        list_column_name(list, chosen[0], reading->name);
    if (reading->width > 1 && kind == LABEL_NAME)
        return list_fail(list, list->data.line,
                         ":name takes one column, and --label names several");
    builder->lists_classes = reading->width > 0 && kind == LABEL_MULTI;
    AUTO_ROW struct row row = {0};
    int found;
    for (struct cursor cursor = list->data;
         (found = list_next_sample(list, &cursor, &row, &builder->summary)) > 0;)
        if (add_sample(reading, &row) < 0)
            return -1;
    if (found < 0 || add_classes_of_other_splits(reading, &row) < 0 ||
        check_classes(reading, &row) < 0)
        return -1;
    return reading->width > 0
               ? 0
               : label_by_folders(builder, FOLDERS_IN_PATHS, list->path, list->request, list->err);
}

static int refuse_document(const char *path, ll_error *err)
{
    return loader_fail(err, LL_E_DATASET, path,
                       "%s is one JSON document, such as COCO's, which is not supported. Write a "
                       "list from it, as CSV or with one object for an image on each line",
                       path);
}

int list_index(struct builder *builder, struct stored_file *file, const char *root,
               const struct request *request, ll_error *err)
{
    static const char advice[] = "Save it as UTF-8, or name its encoding, as in --encoding cp1252 "
                                 "(`encoding` in Python and C)";
    AUTO_BUFFER struct buffer text = {0};
    bool is_document = path_has_suffix(file->path, WORDS(".json"));
    if (builder_start(builder, root, request, err) < 0 ||
        text_file_read(file, request->options->encoding, advice, &text, err) < 0)
        return is_document && err->code == LL_E_LIMIT ? refuse_document(file->path, err) : -1;
    is_document = is_document && !strstr(text.data, "\n{");
    int is_json = json_lines_to_csv(&text, file->path, err);
    CLEANUP(reading_free)
    struct reading reading = {
        .list = {file->path, {.root = root, .err = err}, request, is_json > 0, .err = err},
        .builder = builder};
    builder->summary.kind = "a list file";
    if (is_json < 0 || list_find_layout(&reading.list, text.data, &builder->summary) < 0)
        return is_document && err->code == LL_E_DATASET ? refuse_document(file->path, err) : -1;
    if (columns_choose(&reading.columns, &reading.list, &builder->summary) < 0)
        return -1;
    return add_samples(&reading);
}
