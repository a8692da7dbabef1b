#include "base/names.h"
#include "base/tests/unit.h"

static const char *const known[] = {"run",   "rescue",        "report",       "torch", "worker-oom",
                                    "dtype", "shm-exhausted", "shm-unlinked", "c",     NULL};

static void guesses_what_was_meant(void **state)
{
    (void)state;
    static const char *const cases[][2] = {
        {"rnu", "run"},
        {"rescu", "rescue"},
        {"repport", "report"},
        {"TORCH", "torch"},
        {"pytorch", "torch"},
        {"oom", "worker-oom"},
        {"shm_exausted", "shm-exhausted"},
        {"smh-exhuasted", "shm-exhausted"},
        {"shm", "shm-exhausted or shm-unlinked"},
    };
    AUTO_STRINGS struct strings names = {0};
    strings_add_all(&names, known);
    for (size_t i = 0; i < ARRAY_LENGTH(cases); i++) {
        AUTO_FREE char *guess = names_guess(&names, cases[i][0]);
        assert_string_equal(guess ? guess : "nothing", cases[i][1]);
    }
}

static void lists_all_where_none_is_like_it(void **state)
{
    (void)state;
    char endless[5000] = {0};
    memset(endless, 'x', sizeof endless - 1);
    const char *const words[] = {"", "x", "re", "banana", "\xff\xfe", endless};
    for (size_t i = 0; i < ARRAY_LENGTH(words); i++) {
        struct error err;
        assert_int_equal(names_find(known, words[i], "a word", &err), -1);
        assert_int_equal(err.kind, ERROR_INPUT);
        assert_contains(err.message, "' is not a word; choose from run, rescue, ");
        assert_true(ends_with(err.message, "shm-unlinked or c"));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(guesses_what_was_meant),
        cmocka_unit_test(lists_all_where_none_is_like_it),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
