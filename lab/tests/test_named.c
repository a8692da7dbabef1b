#include "base/tests/unit.h"
#include "lab/judge/named.h"

static struct error_words table;

static int load_table(void **state)
{
    (void)state;
    return error_words_load(&table, &(struct error){0});
}

static struct named look_up(enum outcome outcome, const char *spec, const char *said)
{
    struct fault fault;
    assert_int_equal(fault_parse(spec, &fault, &(struct error){0}), 0);
    AUTO_TEXT struct text output = {0};
    text_add(&output, said);
    return named_lookup(&table, &(struct named_query){outcome, &(struct faults){&fault, 1},
                                                      &(struct damage_list){0},
                                                      &(struct limits){.nofile = 64}, &output});
}

static void gives_the_words_that_it_found(void **state)
{
    (void)state;
    static const struct {
        const char *fault, *said, *cause, *file;
    } cases[] = {
        {"read:error=EIO:path=*.jpg", "Input/output error: 'a/1.jpg'", "Input/output error",
         "a/1.jpg"},
        {"read:short:path=*.jpg", "an image is Truncated", "truncat", ""},
        {"read:stall", "too many open files", "", "-"},
        {"batch:signal=BUS", "died of SIGBUS", "SIGBUS", "-"},
        {"shm_open:unlink:path=*torch*", "No such file or directory: torch_1", "", "-"},
        {"open:unlink:path=*.jpg", "No such file or directory", "No such file or directory", ""},
        {"shm_open:delay=1s", "timed out", "timed out", "-"},
    };
    for (size_t i = 0; i < ARRAY_LENGTH(cases); i++) {
        AUTO_NAMED struct named named = look_up(OUTCOME_ERROR, cases[i].fault, cases[i].said);
        assert_string_equal(named.cause, cases[i].cause);
        assert_string_equal(named.file ? named.file : "-", cases[i].file);
    }
    assert_null(look_up(OUTCOME_HANG, "read:stall", "timed out").cause);
}

/* A misspelt one would silently never match. */
static void each_row_is_for_causes_that_exist(void **state)
{
    (void)state;
    AUTO_STRINGS struct strings known = {0};
    STRINGS_ADD(&known, "limit shm", "damage", "damage delete");
    for (const struct limit_info *limit = limit_table; limit->name; limit++)
        strings_adopt(&known, xformat("limit %s", limit->name));
    for (const struct action_info *action = actions; action->name; action++) {
        strings_adopt(&known, xformat("action %s", action->name));
        strings_adopt(&known, xformat("action %s in /dev/shm", action->name));
    }
    assert_true(table.count > 0);
    for (const struct error_words_row *row = table.rows; row < table.rows + table.count; row++) {
        assert_true(row->causes.count > 0 && row->words.count > 0);
        for (size_t i = 0; i < row->causes.count; i++) {
            if (!strings_contain(&known, row->causes.items[i]))
                fail_msg("'%s' is no cause", row->causes.items[i]);
        }
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(gives_the_words_that_it_found),
        cmocka_unit_test(each_row_is_for_causes_that_exist),
    };
    return cmocka_run_group_tests(tests, load_table, NULL);
}
