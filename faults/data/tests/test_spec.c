#include "base/cleanup.h"
#include "base/tests/unit.h"
#include "faults/data/damage.h"
#include "faults/data/spec.h"

static void rejects_with_the_reason(void **state)
{
    (void)state;
    static const char *const rejected[][2] = {
        {"", "'' is not a kind of damage; choose from cut-header, "},
        {"cut", "choose from cut-header, cut-scan, cut-tail, cut-eoi, empty, cut-record, "},
        {"cut-rec", "did you mean cut-record?"},
        {"cut-footer:at=5", "at does not apply to cut-footer"},
        {"cut-scan=5", "cut-scan takes no value"},
        {"cut-scan:", "'' is not a filter"},
        {"cut-scan:when=3", "'when' is not a filter"},
        {"cut-scan:count", "count needs a value"},
        {"cut-scan:count=0", "0"},
        {"cut-scan:count=1:fraction=1%", "give count or fraction, once"},
        {"cut-scan:fraction=0", "would damage nothing"},
        {"cut-scan:fraction=150%", "150%"},
        {"cut-scan:at=100%", "below 100%"},
        {"cut-scan:path=a:path=b", "path is given twice"},
        {"cut-tail:at=5", "at does not apply to cut-tail"},
        {"truncate=5:at=6", "the position is given twice"},
        {"truncate=lots", "lots"},
        {"zero=0", "would change nothing"},
        {"flip=0", "0"},
    };
    for (size_t i = 0; i < ARRAY_LENGTH(rejected); i++) {
        struct error err = {0};
        if (damage_spec_check(rejected[i][0], &err) == 0)
            fail_msg("'%s' was accepted", rejected[i][0]);
        assert_int_equal(err.kind, ERROR_INPUT);
        assert_contains(err.message, rejected[i][0]);
        assert_contains(err.message, rejected[i][1]);
    }
}

static bool matches(const char *text, const char *path)
{
    struct error err;
    CLEANUP(damage_spec_free) struct damage_spec spec = {0};
    assert_int_equal(damage_spec_parse(text, &spec, &err), 0);
    return damage_spec_matches(&spec, path);
}

static void a_glob_matches_from_any_folder_on(void **state)
{
    (void)state;
    assert_true(matches("delete", "train/cat/1.jpg"));
    assert_true(matches("delete:path=train/*.jpg", "train/cat/1.jpg"));
    assert_true(matches("delete:path=cat/*", "train/cat/1.jpg"));
    assert_true(matches("delete:path=1.jpg", "train/cat/1.jpg"));
    assert_false(matches("delete:path=1.jpg", "train/cat/11.jpg"));
    assert_false(matches("delete:path=cat/*", "train/bobcat/1.jpg"));
    assert_false(matches("delete:path=cat", "train/cat/1.jpg"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(rejects_with_the_reason),
        cmocka_unit_test(a_glob_matches_from_any_folder_on),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
