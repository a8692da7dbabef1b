/* The stages that stream: phrases, cleaning, and the excerpt of a long log. */
#include "aid/triage/phrases.h"
#include "aid/triage/tests/support_reports.h"
#include "base/random.h"
#include "base/units.h"

#include <pthread.h>

#define MESSAGE "OSError: [Errno 24] Too many open files"

static void note_place(void *context, size_t id, struct span where)
{
    text_addf(context, "%zu:%zu-%zu ", id, where.start, where.end);
}

static void phrases_are_found_by_their_letters_and_digits(void **state)
{
    (void)state;
    static const char *const wanted[] = {"bus error", "Errno 2", "open ... denied",
                                         "unexpected bus error", "error"};
    static const char *const texts[][2] = {
        {"BUS  Err\nor", "0:0-11 4:5-11 "},
        {"dbus errors", ""},
        {"[Errno 28] [Errno 2]", "1:12-19 "},
        {"denied open it: denied", "2:7-22 "},
        {"xUnexpected bus error", "3:1-21 0:12-21 4:16-21 "},
    };
    struct phrases *phrases = phrases_new();
    struct error err;
    for (size_t i = 0; i < ARRAY_LENGTH(wanted); i++)
        assert_int_equal(phrases_add(phrases, wanted[i], i, &err), 0);
    phrases_prepare(phrases);
    for (size_t i = 0; i < ARRAY_LENGTH(texts); i++) {
        AUTO_TEXT struct text places = {0};
        phrases_scan(phrases, texts[i][0], strlen(texts[i][0]), note_place, &places);
        assert_string_equal(text_get(&places), texts[i][1]);
    }
    for (int gap = PHRASE_GAP; gap <= PHRASE_GAP + 1; gap++) {
        AUTO_FREE char *text = xformat("open %0*d denied", gap, 0);
        AUTO_TEXT struct text places = {0};
        phrases_scan(phrases, text, strlen(text), note_place, &places);
        assert_int_equal(places.length > 0, gap == PHRASE_GAP);
    }
    phrases_free(phrases);
}

static void assert_quoted(void **state, const struct text *report, int64_t line, const char *text)
{
    AUTO_JSON json_t *diagnosis = diagnosis_of(state, report);
    const json_t *quote = json_array_get(json_object_get(diagnosis, "evidence"), 0);
    assert_string_equal(json_get_string(quote, "text"), text);
    assert_int_equal(json_get_integer(quote, "line"), line);
}

static void a_quote_is_what_the_program_printed(void **state)
{
    static const char *const lines[][2] = {
        {"> [rank0]: 12:00:01 \033]0;title\a\033[31mEMFILE\033(B\033[m   \tx", "EMFILE x"},
        {"50%|###|\rEMFILE\r60%|####|", "EMFILE"},
        {"{\"log\":\"a\\nEMFILE \\\"\\u00e9\\u003c\\\"\\n\"}", "EMFILE \"\xc3\xa9<\""},
        {"a\\\\nEMFILE\\\\nb", "EMFILE"},
        {"EMFILE C:\\new\\train.py lib\\reduction.py",
         "EMFILE C:\\new\\train.py lib\\reduction.py"},
        {"\xef\xbf\xbd[31mEMFILE[0m &lt;b&gt; ^[[0m\\x1b[1m", "EMFILE <b>"},
        {"EMFILE \xe2\x80\xae\xc2\x9b\b\xff", "EMFILE \uFFFD"},
        {"[Errno 24] Too many op\nen files", "[Errno 24] Too many op en files"},
    };
    for (size_t i = 0; i < ARRAY_LENGTH(lines); i++) {
        AUTO_TEXT struct text report = {0};
        text_addf(&report, "first\r\n\n%s\nlast", lines[i][0]);
        assert_quoted(state, &report, 3, lines[i][1]);
    }
}

/* The sweep crosses the ends of a chunk of input, and of two steps of the excerpt. */
static void a_message_is_found_anywhere_in_a_long_log(void **state)
{
    static const char filler[] = "step 1 done in 0.1 s, next\n";
    static const size_t borders[] = {0, 64 * KIB, 100 * KIB, 192 * KIB, 196 * KIB, 390 * KIB};
    for (size_t i = 0; i < 5 * ARRAY_LENGTH(borders); i++) {
        int64_t before = (int64_t)(borders[i / 5] / strlen(filler) + i % 5) - 2, line = 0;
        before = before < 0 ? 0 : before;
        AUTO_TEXT struct text log = {0};
        for (; log.length < 400 * KIB; line++)
            text_add(&log, line == before ? "\033[31m" MESSAGE "\033[0m\n" : filler);
        assert_quoted(state, &log, before + 1, MESSAGE);
    }
}

static void a_message_is_found_in_an_endless_line(void **state)
{
    AUTO_TEXT struct text log = {0};
    for (int i = 0; i < 100000; i++)
        text_add(&log, i == 50000 ? MESSAGE " " : "step 1, ");
    AUTO_JSON json_t *diagnosis = diagnosis_of(state, &log);
    const char *quote =
        json_get_string(json_array_get(json_object_get(diagnosis, "evidence"), 0), "text");
    assert_contains(quote, MESSAGE);
    assert_in_range(strlen(quote), 100, 400);
}

/* Most useful under the sanitizers: every escape is cut short somewhere. */
static void any_jumble_of_escapes_gives_a_diagnosis(void **state)
{
    static const char *const bits[] = {"\\",    "\\u", "\\u00", "\\x1", "\033",     "\033[",
                                       "\033]", "[",   "#03",   "&l",   "\xe2\x94", "^[",
                                       "<b",    "\r",  "\n",    "1",    "m",        " ",
                                       "->",    "C:",  "no ",   "\xc2", "\xef",     MESSAGE};
    uint64_t seed = 1;
    for (int round = 0; round < 200; round++) {
        AUTO_TEXT struct text report = {0};
        text_add(&report, "report\n");
        for (uint64_t count = random_below(&seed, 40); count > 0; count--)
            text_add(&report, bits[random_below(&seed, ARRAY_LENGTH(bits))]);
        AUTO_FCLOSE FILE *file = fmemopen(report.data, report.length, "r");
        AUTO_DIAGNOSIS struct diagnosis diagnosis = {0};
        assert_int_equal(triage_file(*state, file, NULL, &diagnosis, &(struct error){0}), 0);
        AUTO_TEXT struct text shown = {0};
        diagnosis_render_text(&diagnosis, &shown);
        assert_contains(text_get(&shown), "Cause: ");
        assert_null(strpbrk(text_get(&shown), "\033\r\b"));
    }
}

static void a_character_survives_the_end_of_a_chunk(void **state)
{
    for (int shift = 0; shift < 5; shift++) {
        AUTO_TEXT struct text log = {0};
        text_addf(&log, "%*s\nEMFILE \U0001F600", 64 * (int)KIB - 8 - shift, "a");
        assert_quoted(state, &log, 2, "EMFILE \U0001F600");
    }
}

/* The excerpt keeps the first 100 KiB, and that end moves through a token. The regular expression
 * that finds this evidence is not one that keeps its surroundings. */
static void the_end_of_a_passage_shows_no_part_of_a_secret(void **state)
{
    static const char line[] = "shm.size: 1024 ghp"
                               "_QQQQQQQQQQQQQQQQQQQQQQQQQQQQQQQQQQQQ\n";
    for (size_t kept = 20; kept < strlen(line); kept += 5) {
        AUTO_TEXT struct text log = {0};
        text_add(&log, "DataLoader worker (pid 7) is killed by signal: Bus error\n");
        while (log.length < 400 * KIB) {
            size_t next = log.length + 1;
            text_add(&log, next == 100 * KIB - kept ? "\n" : next % 100 == 0 ? "\n" : "x");
            text_add(&log, next == 100 * KIB - kept ? line : "");
        }
        AUTO_JSON json_t *diagnosis = diagnosis_of(state, &log);
        AUTO_FREE char *json = json_dumps(diagnosis, 0);
        assert_contains(json, "shm.size: 1024 [redacted]");
        assert_null(strstr(json, "_Q"));
    }
}

static void *triage_often(void *rules)
{
    AUTO_TEXT struct text log = {0};
    for (int i = 0; i < 20; i++) {
        text_addf(&log, "%*s\n" MESSAGE "\n", 500, "DataLoader");
        AUTO_JSON json_t *diagnosis = triage_bytes(rules, log.data, log.length, &(struct error){0});
        if (strcmp(json_get_string(diagnosis, "cause"), "fd-exhausted") != 0)
            return rules;
    }
    return NULL;
}

/* It runs first, so that the regular expressions are compiled while the threads use them. */
static void threads_share_the_rules(void **state)
{
    pthread_t threads[4];
    for (size_t i = 0; i < ARRAY_LENGTH(threads); i++)
        assert_int_equal(pthread_create(&threads[i], NULL, triage_often, *state), 0);
    for (size_t i = 0; i < ARRAY_LENGTH(threads); i++) {
        void *failed;
        pthread_join(threads[i], &failed);
        assert_null(failed);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(threads_share_the_rules),
        cmocka_unit_test(a_character_survives_the_end_of_a_chunk),
        cmocka_unit_test(the_end_of_a_passage_shows_no_part_of_a_secret),
        cmocka_unit_test(phrases_are_found_by_their_letters_and_digits),
        cmocka_unit_test(a_quote_is_what_the_program_printed),
        cmocka_unit_test(a_message_is_found_anywhere_in_a_long_log),
        cmocka_unit_test(a_message_is_found_in_an_endless_line),
        cmocka_unit_test(any_jumble_of_escapes_gives_a_diagnosis),
    };
    return cmocka_run_group_tests(tests, rules_setup, rules_teardown);
}
