#include "reports/baseline.h"

#include "base/files.h"
#include "base/units.h"

#include <ctype.h>
#include <inttypes.h>
#include <libgen.h>

#define HEADER "loaderlab baseline "
#define COLUMNS_START "# verdict    outcome      fired checked "
#define COLUMNS COLUMNS_START "fidelity  epoch  trial"
#define BYTE_ORDER_MARK "\xef\xbb\xbf"
#define BLANKS " \t"

static unsigned race_of(const struct record *record)
{
    unsigned race = OUTCOME_BIT(record->outcome);
    for (int outcome = 0; outcome_names[outcome]; outcome++)
        race |= json_object_get(record->tries, outcome_names[outcome]) ? OUTCOME_BIT(outcome) : 0;
    return race == OUTCOME_BIT(record->outcome) ? 0 : race;
}

struct standing standing_of(const struct record *record)
{
    return (struct standing){
        .verdict = record->verdict,
        .outcome = record->outcome,
        .race = race_of(record),
        .fired = (int64_t)record_count_fired(record),
        .faults = (int64_t)record->faults.count,
        .checked = record->checked,
        .fidelity = (int)record->fidelity,
        .per_epoch = record->samples.per_epoch,
        .least_per_epoch = record->samples.per_epoch ?: record->samples.least_per_epoch,
    };
}

char *baseline_name(const struct record *record)
{
    const char *name = record->name;
    size_t length = strlen(name);
    if (length == 0)
        return xstrdup("(unnamed)");
    /* Editors drop spaces at the end of a line, and the reader those before the name. */
    bool leading = name[0] == ' ', trailing = length > 1 && name[length - 1] == ' ';
    AUTO_TEXT struct text text = {0};
    text_add(&text, leading ? "\\x20" : "");
    text_add_printable(&text, name + leading, length - leading - trailing, false);
    text_add(&text, trailing ? "\\x20" : "");
    return text_take(&text);
}

static size_t place_of(const struct baseline *baseline, const char *name)
{
    size_t low = 0, high = baseline->count;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (strcmp(baseline->entries[middle].name, name) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

struct baseline_entry *baseline_find(const struct baseline *baseline, const char *name)
{
    size_t place = place_of(baseline, name);
    bool found = place < baseline->count && strcmp(baseline->entries[place].name, name) == 0;
    return found ? &baseline->entries[place] : NULL;
}

void baseline_add(struct baseline *baseline, const char *name, const char *note,
                  struct standing standing)
{
    size_t place = place_of(baseline, name);
    baseline->entries = xrealloc(baseline->entries, baseline->count + 1, sizeof *baseline->entries);
    struct baseline_entry *entry = &baseline->entries[place];
    memmove(entry + 1, entry, (baseline->count++ - place) * sizeof *entry);
    *entry = (struct baseline_entry){xstrdup(name), xstrdup(note), standing};
}

static char *next_word(char **rest)
{
    char *word = *rest, *end = word + strcspn(word, BLANKS);
    *rest = end + strspn(end, BLANKS);
    *end = '\0';
    return word;
}

static int parse_choice(const char *word, const char *const *names, const char *what,
                        struct error *err)
{
    int index = index_of(names, word);
    return index >= 0 ? index : error_set(err, ERROR_INPUT, "'%.60s' is not %s", word, what);
}

/* The first is the one that the verdict is of. */
static int parse_outcomes(char *word, struct standing *standing, struct error *err)
{
    bool is_race = strchr(word, ',');
    for (const char *first = word, *name; (name = strsep(&word, ","));) {
        int outcome = parse_choice(name, outcome_names, "an outcome", err);
        if (outcome < 0)
            return -1;
        standing->outcome = name == first ? (enum outcome)outcome : standing->outcome;
        standing->race |= is_race ? OUTCOME_BIT(outcome) : 0;
    }
    return 0;
}

static char *format_outcomes(const struct standing *standing)
{
    struct text words = {0};
    text_add(&words, outcome_names[standing->outcome]);
    for (enum outcome outcome = 0; outcome_names[outcome]; outcome++) {
        if (standing->race & OUTCOME_BIT(outcome) && outcome != standing->outcome)
            text_addf(&words, ",%s", outcome_names[outcome]);
    }
    return text_take(&words);
}

static int parse_fired(char *word, struct standing *standing, struct error *err)
{
    char *slash = strchr(word, '/');
    if (!slash)
        return error_set(err, ERROR_INPUT, "'%.60s' is not a count of faults such as 1/1", word);
    *slash = '\0';
    if (parse_integer(slash + 1, 0, INT32_MAX, &standing->faults, err) < 0)
        return -1;
    return parse_integer(word, 0, standing->faults, &standing->fired, err);
}

static int parse_fidelity(const char *word, struct standing *standing, struct error *err)
{
    if (strcmp(word, "-") == 0)
        return 0;
    return standing->fidelity = parse_choice(word, fidelity_names, "a fidelity", err);
}

static int parse_per_epoch(const char *word, struct standing *standing, struct error *err)
{
    if (strcmp(word, "-") == 0 || parse_integer(word, 1, INT64_MAX, &standing->per_epoch, err) == 0)
        return 0;
    return error_set(err, ERROR_INPUT, "'%.60s' is not a count of samples", word);
}

static int parse_entry(char *line, int version, const char *note, struct baseline *baseline,
                       struct error *err)
{
    struct standing standing = {.fidelity = FIDELITY_UNKNOWN};
    int verdict = parse_choice(next_word(&line), verdict_names, "a verdict", err);
    if (verdict < 0)
        return -1;
    if (parse_outcomes(next_word(&line), &standing, err) < 0 ||
        parse_fired(next_word(&line), &standing, err) < 0)
        return -1;
    int checked = parse_choice(next_word(&line), checked_names, "a kind of check", err);
    if (checked < 0 || (version > 1 && parse_fidelity(next_word(&line), &standing, err) < 0))
        return -1;
    if (version > 2 && parse_per_epoch(next_word(&line), &standing, err) < 0)
        return -1;
    standing.verdict = verdict;
    standing.checked = checked;
    if (!*line)
        return error_set(err, ERROR_INPUT, "the trial's name is missing");
    /* As the name in its record is. */
    AUTO_FREE char *name = record_redact_name(line);
    if (baseline_find(baseline, name))
        return error_set(err, ERROR_INPUT, "'%.200s' is there twice", name);
    baseline_add(baseline, name, note, standing);
    return 0;
}

static char *trimmed(char *line)
{
    for (size_t end = strlen(line); end > 0 && isspace((unsigned char)line[end - 1]);)
        line[--end] = '\0';
    return line + strspn(line, BLANKS);
}

/* Returns the version. */
static int read_header(const char *line, const char *path, struct error *err)
{
    int64_t version;
    if (!starts_with(line, HEADER) ||
        parse_integer(line + strlen(HEADER), 1, INT32_MAX, &version, err) < 0)
        return error_set(err, ERROR_INPUT,
                         "%s is not a baseline: those are UTF-8, and begin with '" HEADER "%d'",
                         path, BASELINE_VERSION);
    if (version > BASELINE_VERSION)
        return error_set(err, ERROR_INPUT,
                         "%s has version %" PRId64
                         ", and this loaderlab reads up to %d: upgrade it",
                         path, version, BASELINE_VERSION);
    return (int)version;
}

int baseline_load(const char *path, struct baseline *baseline, struct error *err)
{
    AUTO_TEXT struct text contents = {0}, preface = {0}, comments = {0};
    if (file_read(path, &contents, err) < 0) {
        err->kind = ERROR_INPUT;
        return -1;
    }
    const char *start = text_get(&contents);
    AUTO_STRINGS struct strings lines = {0};
    strings_split(&lines, start + (starts_with(start, BYTE_ORDER_MARK) ? 3 : 0), '\n');
    int version = read_header(trimmed(lines.items[0]), path, err);
    if (version < 0)
        return -1;
    if (strlen(start) != contents.length)
        return error_set(err, ERROR_INPUT, "%s is damaged: it holds a zero byte", path);
    strings_add(&lines, "");
    for (size_t i = 1; i < lines.count; i++) {
        char *line = trimmed(lines.items[i]);
        if (*line == '#') {
            if (!starts_with(line, COLUMNS_START))
                text_addf(&comments, "%s\n", line);
            continue;
        }
        AUTO_FREE char *note = text_take(&comments);
        if (!*line)
            text_add(&preface, note);
        else if (parse_entry(line, version, note, baseline, err) < 0)
            return error_prefix(err, "%s, line %zu", path, i + 1);
    }
    baseline->preface = text_take(&preface);
    return 0;
}

/* Columns have fixed widths, so that a change to one trial is a change to one line. */
int baseline_save(const struct baseline *baseline, const char *path, struct error *err)
{
    AUTO_TEXT struct text text = {0};
    text_addf(&text, HEADER "%d\n%s\n" COLUMNS "\n", BASELINE_VERSION,
              baseline->preface ? baseline->preface : "");
    for (size_t i = 0; i < baseline->count; i++) {
        const struct baseline_entry *entry = &baseline->entries[i];
        const struct standing *standing = &entry->standing;
        AUTO_FREE char *fired = xformat("%" PRId64 "/%" PRId64, standing->fired, standing->faults);
        AUTO_FREE char *outcomes = format_outcomes(standing);
        AUTO_FREE char *per_epoch =
            standing->per_epoch ? xformat("%" PRId64, standing->per_epoch) : xstrdup("-");
        text_addf(&text, "%s%-12s %-12s %-5s %-7s %-9s %-6s %s\n", entry->note,
                  verdict_names[standing->verdict], outcomes, fired,
                  checked_names[standing->checked],
                  standing->fidelity < 0 ? "-" : fidelity_names[standing->fidelity], per_epoch,
                  entry->name);
    }
    AUTO_FREE char *copy = xstrdup(path);
    if (directory_make(dirname(copy), err) < 0)
        return -1;
    return file_write_durable(path, text.data, text.length, err);
}

void baseline_free(struct baseline *baseline)
{
    for (size_t i = 0; i < baseline->count; i++) {
        free(baseline->entries[i].name);
        free(baseline->entries[i].note);
    }
    free(baseline->entries);
    free(baseline->preface);
}
