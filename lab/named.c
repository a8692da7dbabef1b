#include "lab/named.h"

#include "reports/record.h"

#include <ctype.h>
#include <signal.h>
#include <string.h>

#define SHM_WORDS "/dev/shm", "shared memory", "shared_memory", "shared-memory"
#define DAMAGE_WORDS \
    "truncat", "corrupt", "damaged", "premature", "incomplete", "is empty", "cut short"
#define CUT_WORDS "unexpected end", "ends in", "ends at", "ends before", "end of file"

struct sought {
    struct strings causes; /* any one of these phrases will do */
    struct strings files;  /* base names */
    const struct fault *on_files[16];
    size_t on_files_count;
};

static void sought_free(struct sought *sought)
{
    strings_free(&sought->causes);
    strings_free(&sought->files);
}

static void seek_fault(struct sought *sought, const struct fault *fault)
{
    int number = (int)fault->value;
    bool is_in_shm =
        fault->point == POINT_SHM_OPEN || (fault->point == POINT_BATCH && !*fault->path);
    if (point_is_cuda(fault->point))
        STRINGS_ADD(&sought->causes, points[fault->point].name);
    else if (fault->action == ACTION_ERROR)
        STRINGS_ADD(&sought->causes, strerror(number));
    else if (fault->action == ACTION_SIGNAL)
        STRINGS_ADD(&sought->causes, strsignal(number), signal_name(number).text);
    else if (fault->action == ACTION_STALL || fault->action == ACTION_DELAY)
        STRINGS_ADD(&sought->causes, "timed out", "timeout", "stuck");
    else if (fault->action == ACTION_FILL_SHM || fault->action == ACTION_RETVAL ||
             (fault->action == ACTION_UNLINK && is_in_shm))
        STRINGS_ADD(&sought->causes, SHM_WORDS);
    else if (fault->action == ACTION_UNLINK)
        STRINGS_ADD(&sought->causes, strerror(ENOENT));
    else
        STRINGS_ADD(&sought->causes, DAMAGE_WORDS, CUT_WORDS);
    if (*fault->path && !is_in_shm && sought->on_files_count < ARRAY_LENGTH(sought->on_files))
        sought->on_files[sought->on_files_count++] = fault;
}

static void seek_damage(struct sought *sought, const json_t *file)
{
    const char *path = json_get_string(file, "path"), *slash = strrchr(path, '/');
    strings_add(&sought->files, slash ? slash + 1 : path);
    if (strcmp(json_get_string(file, "kind"), "delete") == 0)
        STRINGS_ADD(&sought->causes, strerror(ENOENT));
    else
        STRINGS_ADD(&sought->causes, DAMAGE_WORDS, CUT_WORDS);
}

static void seek_limits(struct sought *sought, const json_t *limits)
{
    if (json_object_get(limits, "shm"))
        STRINGS_ADD(&sought->causes, SHM_WORDS);
    if (json_object_get(limits, "nofile"))
        STRINGS_ADD(&sought->causes, "open files", "ulimit -n");
    if (json_object_get(limits, "memory"))
        STRINGS_ADD(&sought->causes, "out of memory", "memory limit", strerror(ENOMEM));
    if (json_object_get(limits, "pids"))
        STRINGS_ADD(&sought->causes, strerror(EAGAIN), "start new thread");
}

/* A limit is taken for the cause only where nothing else was done. */
static void seek(struct sought *sought, const struct faults *faults, const json_t *record)
{
    size_t i;
    const json_t *each;
    json_array_foreach (json_object_get(record, "faults"), i, each) {
        if (json_get_bool(each, "fired"))
            seek_fault(sought, &faults->items[i]);
    }
    json_array_foreach (json_object_get(record, "damage"), i, each)
        seek_damage(sought, each);
    if (sought->causes.count == 0)
        seek_limits(sought, json_object_get(record, "limits"));
}

/* The lines that are messages: a traceback's frames and source code are indented. */
static void keep_messages(const struct text *output, struct text *messages)
{
    for (const char *line = text_get(output), *end = line + output->length; line < end;) {
        const char *newline = memchr(line, '\n', (size_t)(end - line));
        size_t length = (size_t)((newline ? newline : end) - line);
        const char *rank_end = starts_with(line, "[rank") ? memmem(line, length, "]: ", 3) : NULL;
        if (!isblank((unsigned char)*(rank_end ? rank_end + 3 : line))) {
            text_add_printable(messages, line, length, false);
            text_add(messages, "\n");
        }
        line += length + 1;
    }
}

static bool has_any(const char *messages, const struct strings *phrases)
{
    for (size_t i = 0; i < phrases->count; i++) {
        if (strcasestr(messages, phrases->items[i]))
            return true;
    }
    return false;
}

static bool has_path_of(const char *messages, const struct fault *fault)
{
    static const char separators[] = " \n'\"`:,;()[]<>";
    for (const char *word = messages; *(word += strspn(word, separators));) {
        size_t length = strcspn(word, separators);
        AUTO_FREE char *path = xstrndup(word, length - (word[length - 1] == '.'));
        if (fault_matches_path(fault, path))
            return true;
        word += length;
    }
    return false;
}

static json_t *answer(bool applies, bool value)
{
    return applies ? json_boolean(value) : json_null();
}

void named_apply(const struct faults *faults, const struct text *output, json_t *record)
{
    if (record_outcome(record) != OUTCOME_ERROR)
        return;
    CLEANUP(sought_free) struct sought sought = {0};
    AUTO_TEXT struct text messages = {0};
    seek(&sought, faults, record);
    keep_messages(output, &messages);
    bool has_file = has_any(text_get(&messages), &sought.files);
    for (size_t i = 0; i < sought.on_files_count; i++)
        has_file = has_file || has_path_of(text_get(&messages), sought.on_files[i]);
    json_object_set_new(
        record, "named",
        json_pack("{so so}", "cause",
                  answer(sought.causes.count, has_any(text_get(&messages), &sought.causes)), "file",
                  answer(sought.files.count || sought.on_files_count, has_file)));
}
