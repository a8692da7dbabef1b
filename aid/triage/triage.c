#include "aid/triage/triage.h"

#include "aid/triage/clean.h"
#include "aid/triage/explain.h"
#include "aid/triage/input.h"

int triage_file(const struct triage_rules *rules, FILE *file, const char *encoding,
                struct diagnosis *diagnosis, struct error *err)
{
    CLEANUP(input_free) struct input input = {.file = file, .encoding = encoding};
    CLEANUP(cleaner_free) struct cleaner cleaner = {.prefix = rules->line_prefix};
    CLEANUP(excerpt_free) struct excerpt excerpt = {.phrases = rules->terms.phrases};
    AUTO_TEXT struct text decoded = {0}, cleaned = {0};
    for (int more = 1; more; cleaned.length = 0) {
        more = input_read(&input, &decoded, err);
        if (more < 0)
            return -1;
        cleaner_consume(&cleaner, &decoded, !more, &cleaned);
        excerpt_add(&excerpt, text_get(&cleaned), cleaned.length);
    }
    if (!cleaner.saw_text)
        return error_set(err, ERROR_INPUT, "it is empty; give the text of a bug report or log");
    excerpt_finish(&excerpt);
    *diagnosis = explain(rules, &excerpt);
    return 0;
}

json_t *triage_bytes(const struct triage_rules *rules, const char *bytes, size_t length,
                     struct error *err)
{
    AUTO_FCLOSE FILE *file = fmemopen((void *)bytes, length, "r");
    AUTO_DIAGNOSIS struct diagnosis diagnosis = {0};
    if (!file)
        error_errno(err, ERROR_SYSTEM, "cannot read it");
    return file && triage_file(rules, file, NULL, &diagnosis, err) == 0
               ? diagnosis_to_json(&diagnosis)
               : NULL;
}
