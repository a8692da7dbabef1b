/* A fault spec. One that is accepted is in range, and can be matched against calls.
 * Parser: faults/fault.c */
#include "base/tests/fuzz/fuzz.h"
#include "faults/fault.h"

bool fuzz_one(const uint8_t *bytes, size_t length)
{
    AUTO_STRINGS struct strings specs = {0};
    strings_adopt(&specs, xstrndup((const char *)bytes, length));
    AUTO_FAULTS struct faults faults = {0};
    struct error err = {0};
    if (faults_parse(&specs, &faults, &err) < 0) {
        REQUIRE(err.kind == ERROR_INPUT && starts_with(err.message, "fault '"));
        return false;
    }
    const struct fault *fault = faults.items;
    REQUIRE(action_works_at(fault->action, fault->point));
    REQUIRE(faults_points(&faults) == POINT_BIT(fault->point));
    REQUIRE(fault->value >= FAULT_NO_VALUE && fault->rank >= FAULT_ANY_RANK);
    REQUIRE(fault->probability >= 0 && fault->probability <= 1);
    REQUIRE(fault->after_time >= 0 && fault->after_batches >= 0);
    REQUIRE(fault->first >= 1 && fault_selects_call(fault, fault->first));
    REQUIRE(!fault_selects_call(fault, fault->first - 1));
    fault_selects_call(fault, INT64_MAX);
    fault_matches_path(fault, "/dev/shm/cats/1.jpg");
    if (fault->action == ACTION_SIGNAL)
        REQUIRE(fault->value >= 1 && fault->value <= 64 && signal_name((int)fault->value).text[0]);
    return true;
}
