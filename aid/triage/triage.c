#include "aid/triage/triage.h"

#include "base/units.h"
#include "aid/triage/clean.h"
#include "aid/triage/diagnosis.h"
#include "aid/triage/encoding.h"

#include <string.h>

enum {
    CHUNK = 64 * KIB
};

struct reading {
    const struct triage_rules *rules;
    struct decoder decoder;
    struct cleaner cleaner;
    struct excerpt excerpt;
    struct text decoded, cleaned;
    bool started;
};

static void reading_free(struct reading *reading)
{
    cleaner_free(&reading->cleaner);
    excerpt_free(&reading->excerpt);
    text_free(&reading->decoded);
    text_free(&reading->cleaned);
}

static struct reading reading_start(const struct triage_rules *rules)
{
    return (struct reading){
        .rules = rules,
        .cleaner = {.prefix = rules->line_prefix},
        .excerpt = {.phrases = rules->terms.phrases},
    };
}

/* Every chunk but the last is whole, so none splits a UTF-16 code unit. */
static int read_chunk(struct reading *reading, const char *bytes, size_t length, struct error *err)
{
    if (!reading->started && decoder_start(&reading->decoder, bytes, length, err) < 0)
        return -1;
    reading->started = true;
    decoder_add(&reading->decoder, bytes, length, &reading->decoded);
    cleaner_consume(&reading->cleaner, &reading->decoded, length < CHUNK, &reading->cleaned);
    excerpt_add(&reading->excerpt, text_get(&reading->cleaned), reading->cleaned.length);
    reading->cleaned.length = 0;
    return 0;
}

static json_t *conclude(struct reading *reading, struct error *err)
{
    excerpt_finish(&reading->excerpt);
    if (!reading->cleaner.saw_text) {
        error_set(err, ERROR_INPUT, "it is empty; give the text of a bug report or log");
        return NULL;
    }
    return diagnose(reading->rules, &reading->excerpt);
}

json_t *triage_bytes(const struct triage_rules *rules, const char *bytes, size_t length,
                     struct error *err)
{
    CLEANUP(reading_free) struct reading reading = reading_start(rules);
    for (size_t at = 0; at <= length; at += CHUNK) {
        if (read_chunk(&reading, bytes + at, length - at < CHUNK ? length - at : CHUNK, err) < 0)
            return NULL;
    }
    return conclude(&reading, err);
}

static ssize_t read_whole_chunk(int fd, char *chunk)
{
    ssize_t filled = 0;
    while (filled < CHUNK) {
        ssize_t count = read(fd, chunk + filled, CHUNK - filled);
        if (count == 0)
            break;
        if (count < 0 && errno != EINTR)
            return -1;
        filled += count > 0 ? count : 0;
    }
    return filled;
}

json_t *triage_file(const struct triage_rules *rules, int fd, struct error *err)
{
    CLEANUP(reading_free) struct reading reading = reading_start(rules);
    AUTO_FREE char *chunk = xcalloc(CHUNK, 1);
    for (ssize_t length = CHUNK; length == CHUNK;) {
        length = read_whole_chunk(fd, chunk);
        if (length < 0) {
            error_errno(err, ERROR_INPUT, "cannot read it");
            return NULL;
        }
        if (read_chunk(&reading, chunk, (size_t)length, err) < 0)
            return NULL;
    }
    return conclude(&reading, err);
}
