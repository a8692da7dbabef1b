/* JUnit XML. A <failure> is the subject's; an <error> is a trial that could not tell. */
#include "reports/render.h"

static void add_escaped(struct text *out, const char *words, bool multiline)
{
    AUTO_TEXT struct text printable = {0};
    text_add_printable(&printable, words, strlen(words), multiline);
    for (const char *c = text_get(&printable); *c;) {
        size_t plain = strcspn(c, "<>&\"\xef");
        text_add_bytes(out, c, plain);
        c += plain;
        /* U+FFFE and U+FFFF are sound UTF-8, and XML forbids them even as references. */
        if (starts_with(c, "\xef\xbf\xbe") || starts_with(c, "\xef\xbf\xbf")) {
            text_addf(out, "\\xef\\xbf\\x%02x", (unsigned char)c[2]);
            c += 3;
        } else if (*c == '\xef') {
            text_add_bytes(out, c++, 1);
        } else if (*c) {
            text_addf(out, "&#%d;", *c++);
        }
    }
}

static void add_attribute(struct text *out, const char *name, const char *value)
{
    text_addf(out, " %s=\"", name);
    add_escaped(out, value, false);
    text_add(out, "\"");
}

/* A known failure is a skip that says so, as pytest reports an expected one. */
static enum verdict shown_verdict(const json_t *record)
{
    return board_is_known(record) ? VERDICT_SKIP : record_verdict(record);
}

static void add_counts(struct text *out, const json_t **records, size_t count)
{
    size_t tally[VERDICT_KINDS] = {0};
    double seconds = 0;
    for (size_t i = 0; i < count; i++) {
        tally[shown_verdict(records[i])]++;
        seconds += json_get_number(records[i], "seconds");
    }
    text_addf(out,
              " tests=\"%zu\" failures=\"%zu\" errors=\"%zu\" skipped=\"%zu\" time=\"%.3f\">\n",
              count, tally[VERDICT_FAIL], tally[VERDICT_BLOCKED] + tally[VERDICT_INCONCLUSIVE],
              tally[VERDICT_SKIP], seconds);
}

static void add_property(struct text *out, const char *name, const char *value)
{
    text_addf(out, "<property name=\"%s\"", name);
    add_attribute(out, "value", value);
    text_add(out, "/>");
}

static void add_properties(struct text *out, const json_t *record)
{
    static const char *const members[] = {"verdict", "outcome", "fidelity"};
    text_add(out, "      <properties>");
    for (size_t i = 0; i < ARRAY_LENGTH(members); i++)
        add_property(out, members[i], json_get_string(record, members[i]));
    if (board_rate(record) > 0)
        text_addf(out, "<property name=\"samples_per_s\" value=\"%.1f\"/>", board_rate(record));
    text_add(out, "</properties>\n");
}

static void add_problem(struct text *out, const json_t *record)
{
    bool failed = record_verdict(record) == VERDICT_FAIL;
    const char *element = failed ? "failure" : "error";
    text_addf(out, "      <%s", element);
    add_attribute(out, "type", json_get_string(record, failed ? "outcome" : "verdict"));
    add_attribute(out, "message", json_get_string(record, "summary"));
    text_add(out, ">");
    /* Some viewers show the text alone, and others the message alone. */
    AUTO_FREE char *text =
        xformat("%s\nfidelity: %s\nreplay: %s", json_get_string(record, "summary"),
                json_get_string(record, "fidelity"), json_get_string(record, "replay"));
    add_escaped(out, text, true);
    text_addf(out, "</%s>\n      <system-out>", element);
    add_escaped(out, json_get_string(record, "output_tail"), true);
    text_add(out, "</system-out>\n");
}

static void add_case(struct text *out, const char *family, const json_t *record)
{
    text_add(out, "    <testcase");
    add_attribute(out, "classname", family);
    add_attribute(out, "name", json_get_string(record, "name"));
    text_addf(out, " time=\"%.3f\">\n", json_get_number(record, "seconds"));
    add_properties(out, record);
    if (shown_verdict(record) == VERDICT_SKIP) {
        AUTO_FREE char *message = xformat("%s%s", board_is_known(record) ? "known failure: " : "",
                                          json_get_string(record, "summary"));
        text_add(out, "      <skipped");
        add_attribute(out, "message", message);
        text_add(out, "/>\n");
    } else if (record_verdict(record) >= VERDICT_FAIL) {
        add_problem(out, record);
    }
    text_add(out, "    </testcase>\n");
}

void render_junit(struct text *out, const struct board *board)
{
    text_add(out, "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites name=\"loaderlab\"");
    add_counts(out, board->records, board->record_count);
    for (size_t i = 0; i < board->table_count; i++) {
        const struct board_table *table = &board->tables[i];
        text_add(out, "  <testsuite");
        add_attribute(out, "name", table->family);
        add_counts(out, table->records, table->record_count);
        for (size_t record = 0; record < table->record_count; record++)
            add_case(out, table->family, table->records[record]);
        text_add(out, "  </testsuite>\n");
    }
    text_add(out, "</testsuites>\n");
}
