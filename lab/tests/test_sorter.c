#include "base/files.h"
#include "base/random.h"
#include "base/tests/unit.h"
#include "lab/evidence/sorter.h"

static void gives_back_every_entry_in_order(void **state)
{
    (void)state;
    struct error err;
    AUTO_REMOVE char *directory = directory_make_temporary(&err);
    for (uint64_t seed = 0; seed < 200; seed++) {
        uint64_t random = seed, count = random_below(&random, 3000), sum = 0;
        AUTO_SORTER struct sorter sorter = {directory, .capacity = 1 + random_below(&random, 400)};
        for (uint64_t i = 0; i < count; i++) {
            struct entry entry = {.id = random_below(&random, 500), .offset = (int64_t)i};
            sum += entry.id * (i + 1);
            sorter_add(&sorter, &entry);
        }
        sorter_sort(&sorter);
        for (struct entry before = {.offset = -1}; sorter_peek(&sorter); count--) {
            struct entry entry = sorter_take(&sorter);
            assert_true(entry.id > before.id ||
                        (entry.id == before.id && entry.offset > before.offset));
            sum -= entry.id * (uint64_t)(entry.offset + 1);
            before = entry;
        }
        assert_true(count == 0 && sum == 0 && sorter_check(&sorter, &err) == 0);
    }
}

static void reports_a_disk_that_takes_nothing(void **state)
{
    (void)state;
    struct error err;
    AUTO_SORTER struct sorter sorter = {"/nowhere", .capacity = 1};
    sorter_add(&sorter, &(struct entry){0});
    sorter_add(&sorter, &(struct entry){0});
    sorter_sort(&sorter);
    assert_null(sorter_peek(&sorter));
    assert_int_equal(sorter_check(&sorter, &err), -1);
    assert_contains(err.message, "/nowhere");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(gives_back_every_entry_in_order),
        cmocka_unit_test(reports_a_disk_that_takes_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
