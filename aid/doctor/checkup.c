#include "aid/doctor/checkup.h"

#include "base/files.h"
#include "base/units.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdarg.h>

struct checkup checkup_start(const char *root)
{
    return (struct checkup){.root = root, .facts = json_object()};
}

void checkup_free(struct checkup *checkup)
{
    text_free(&checkup->lines);
    json_decref(checkup->facts);
    strings_free(&checkup->notes);
}

void checkup_examine_all(struct checkup *checkup, const struct doctor_workload *workload)
{
    examine_platform(checkup);
    examine_shm(checkup, workload);
    examine_limits(checkup);
    examine_cgroups(checkup);
    examine_logind(checkup, getuid(), getenv("USER") ? getenv("USER") : getenv("LOGNAME"));
    examine_cuda(checkup);
    examine_tools(checkup);
}

static void report(struct checkup *checkup, const char *key, json_t *value, const char *shown,
                   const char *remark)
{
    json_object_set_new(checkup->facts, key, value);
    AUTO_FREE char *line =
        remark ? xformat("%s: %s (%s)", key, shown, remark) : xformat("%s: %s", key, shown);
    text_add_printable(&checkup->lines, line, strlen(line), false);
    text_add(&checkup->lines, "\n");
}

void report_word(struct checkup *checkup, const char *key, const char *word, const char *remark)
{
    report(checkup, key, json_text(word), word, remark);
}

void report_number(struct checkup *checkup, const char *key, int64_t number, const char *remark)
{
    AUTO_FREE char *digits = xformat("%" PRId64, number);
    if (number == UNKNOWN || number == UNLIMITED)
        report_word(checkup, key, number == UNKNOWN ? "unknown" : "unlimited", NULL);
    else
        report(checkup, key, json_integer(number), digits, remark);
}

void report_size(struct checkup *checkup, const char *key, int64_t bytes)
{
    report_number(checkup, key, bytes, bytes < KIB ? NULL : format_size(bytes).text);
}

void report_real(struct checkup *checkup, const char *key, double number)
{
    AUTO_FREE char *digits = xformat("%.2f", number);
    report(checkup, key, json_real(number), digits, NULL);
}

void report_note(struct checkup *checkup, const char *format, ...)
{
    char note[1024];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(note, sizeof note, format, arguments);
    va_end(arguments);
    struct text printable = {0};
    text_add_printable(&printable, note, strlen(note), false);
    strings_adopt(&checkup->notes, text_take(&printable));
}

bool checkup_exists(const struct checkup *checkup, const char *path)
{
    AUTO_FREE char *full = xformat("%s%s", checkup->root, path);
    return access(full, F_OK) == 0;
}

char *checkup_read(const struct checkup *checkup, const char *path)
{
    struct error unreadable;
    struct text contents = {0};
    AUTO_FREE char *full = xformat("%s%s", checkup->root, path);
    file_read(full, &contents, &unreadable);
    return text_take(&contents);
}

int64_t checkup_read_number(const struct checkup *checkup, const char *path)
{
    AUTO_FREE char *contents = checkup_read(checkup, path);
    return isdigit((unsigned char)*contents) ? strtoll(contents, NULL, 10) : UNKNOWN;
}
