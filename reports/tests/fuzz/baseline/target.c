/* A baseline. One that is accepted comes back the same after it has been saved.
 * Parser: reports/baseline.c */
#include "base/tests/fuzz/fuzz.h"
#include "reports/baseline.h"

static bool are_equal(const struct baseline_entry *a, const struct baseline_entry *b)
{
    return b && strcmp(a->note, b->note) == 0 && a->standing.verdict == b->standing.verdict &&
           a->standing.outcome == b->standing.outcome && a->standing.fired == b->standing.fired &&
           a->standing.faults == b->standing.faults && a->standing.checked == b->standing.checked;
}

bool fuzz_one(const uint8_t *bytes, size_t length)
{
    AUTO_FREE char *path = fuzz_write("baseline.txt", bytes, length);
    AUTO_BASELINE struct baseline first = {0}, second = {0};
    struct error err = {0};
    if (baseline_load(path, &first, &err) < 0) {
        REQUIRE(err.kind == ERROR_INPUT && strstr(err.message, path));
        return false;
    }
    AUTO_FREE char *copy = xformat("%s.saved", path);
    REQUIRE(baseline_save(&first, copy, &err) == 0 && baseline_load(copy, &second, &err) == 0);
    unlink(copy);
    REQUIRE(first.count == second.count && strcmp(first.preface, second.preface) == 0);
    for (size_t i = 0; i < first.count; i++)
        REQUIRE(are_equal(&first.entries[i], baseline_find(&second, first.entries[i].name)));
    return true;
}
