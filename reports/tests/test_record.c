#include "base/files.h"
#include "base/tests/unit.h"
#include "reports/record.h"

static struct record *full_record(void)
{
    struct record *record = record_new();
    record_set_text(&record->name, "shm/%s", "full");
    record_set_label(record, "family", "shm");
    record_set_limit(record, "shm", "1m");
    record_set_limit_number(record, "nofile", 64);
    record->outcome = OUTCOME_HANG;
    record->verdict = VERDICT_FAIL;
    record->expected = OUTCOME_BIT(OUTCOME_OK) | OUTCOME_BIT(OUTCOME_ERROR);
    record_add_finding(record, OUTCOME_HANG, "it waited for %d s", 3);
    record_add_finding(record, NO_OUTCOME, "a remark \xff");
    record_add_fault(record, "batch:stall")->fired = true;
    record_add_damage(record, &(struct record_damage){"a.jpg", "empty", true, true});
    record_add_thread(record, &(struct record_thread){2, 3, "python", "main", "asleep", "read"});
    record->exit.present = record->named.present = record->leaks.present = true;
    record->exit.status = 0;
    record->named.cause = ANSWER_NO;
    strings_add(&record->leaks.shm, "torch_1");
    record->batches = 0;
    return record;
}

static void assert_member(const json_t *json, const char *name, const char *expected)
{
    AUTO_FREE char *text = json_dumps(json_object_get(json, name), JSON_COMPACT | JSON_ENCODE_ANY);
    assert_string_equal(text ? text : "absent", expected);
}

static void members_are_written_as_the_manual_says(void **state)
{
    (void)state;
    AUTO_RECORD struct record *record = full_record();
    AUTO_JSON json_t *json = record_to_json(record);
    assert_member(json, "limits", "{\"shm\":\"1m\",\"nofile\":64}");
    assert_member(json, "expected", "[\"ok\",\"error\"]");
    assert_member(json, "findings",
                  "[{\"outcome\":\"hang\",\"text\":\"it waited for 3 s\"},"
                  "{\"outcome\":null,\"text\":\"a remark \\\\xff\"}]");
    assert_member(json, "exit", "{\"status\":0}");
    assert_member(json, "named", "{\"cause\":false,\"file\":null}");
    assert_member(json, "environment", "{}");
    assert_member(json, "batches", "0");
    assert_member(json, "samples_per_s", "null");
    assert_member(json, "first_batch_s", "absent");
    assert_member(json, "competed", "absent");
}

static void members_of_a_later_release_survive_a_load_and_a_save(void **state)
{
    (void)state;
    struct error err;
    AUTO_REMOVE char *directory = directory_make_temporary(&err);
    AUTO_RECORD struct record *original = full_record();
    AUTO_JSON json_t *json = record_to_json(original);
    json_t *fault = json_array_get(json_object_get(json, "faults"), 0);
    json_object_set_new(json, "later", json_pack("[is]", 1, "two"));
    json_object_set_new(json_object_get(json, "samples"), "later", json_integer(3));
    json_object_set_new(fault, "later", json_true());
    json_object_del(fault, "calls");
    AUTO_RECORD struct record *read = record_from_json(json, "it", &err);
    assert_int_equal(record_save(read, directory, &err), 0);
    AUTO_RECORDS struct records loaded = {0};
    assert_int_equal(records_load(&loaded, directory, &err), 0);
    AUTO_RECORD struct record *copy = record_copy(loaded.items[0]);
    AUTO_JSON json_t *again = record_to_json(copy);
    assert_true(json_equal(json, again));
    assert_string_equal(copy->threads.items[0].waits_in, "read");
}

static void a_member_that_is_not_valid_is_named(void **state)
{
    (void)state;
    static const char *const cases[][3] = {
        {"schema", "2", "upgrade"},
        {"schema", "null", "'schema'"},
        {"name", "null", "'name'"},
        {"verdict", "\"good\"", "'verdict'"},
        {"command", "[\"a\", 1]", "'command'"},
        {"expected", "[\"fine\"]", "'expected'"},
        {"faults", "[{\"spec\": \"a\", \"fired\": 1}]", "'faults.fired'"},
        {"samples", "{\"delivered\": 1}", "'samples.lost'"},
        {"competed", "\"yes\"", "'competed'"},
        {"suite", "[]", "'suite'"},
    };
    AUTO_RECORD struct record *record = full_record();
    for (size_t i = 0; i < ARRAY_LENGTH(cases); i++) {
        struct error err;
        AUTO_JSON json_t *json = record_to_json(record);
        json_object_set_new(json, cases[i][0], json_loads(cases[i][1], JSON_DECODE_ANY, NULL));
        assert_null(record_from_json(json, "it", &err));
        assert_contains(err.message, cases[i][2]);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(members_are_written_as_the_manual_says),
        cmocka_unit_test(members_of_a_later_release_survive_a_load_and_a_save),
        cmocka_unit_test(a_member_that_is_not_valid_is_named),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
