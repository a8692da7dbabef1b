/* A bug report. Its diagnosis names a known cause, and is safe to print.
 * Parser: aid/triage/encoding.c aid/triage/escapes.c aid/triage/clean.c aid/triage/excerpt.c
 * aid/triage/phrases.c Parser: aid/triage/sightings.c aid/triage/ranking.c aid/triage/diagnosis.c
 * aid/triage/render.c */
#include "aid/triage/triage.h"
#include "base/json.h"
#include "base/tests/fuzz/fuzz.h"

bool fuzz_one(const uint8_t *bytes, size_t length)
{
    static struct triage_rules *rules;
    struct error err = {0};
    rules = rules ? rules : triage_rules_load(NULL, &err);
    REQUIRE(rules);
    AUTO_TEXT struct text report = fuzz_stretch(bytes, length), shown = {0};
    AUTO_JSON json_t *diagnosis = triage_bytes(rules, text_get(&report), report.length, &err);
    if (!diagnosis) {
        REQUIRE(err.kind == ERROR_INPUT && err.message[0]);
        return false;
    }
    REQUIRE(triage_check_cause(rules, json_get_string(diagnosis, "cause"), &err) == 0);
    AUTO_FREE char *json = json_dumps(diagnosis, JSON_COMPACT);
    REQUIRE(json);
    triage_render_text(diagnosis, &shown);
    triage_render_markdown(diagnosis, &shown);
    REQUIRE(fuzz_is_printable(&shown));
    return true;
}
