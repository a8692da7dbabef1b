/* What the tests of triage share: the rules, loaded once, and the labelled reports. */
#pragma once

#include "aid/triage/triage.h"
#include "base/json.h"
#include "base/tests/unit.h"

/* For cmocka_run_group_tests; the state is the rules. */
int rules_setup(void **state);
int rules_teardown(void **state);

/* Fails the test if there is no diagnosis. */
json_t *diagnosis_of(void **state, const struct text *report);
/* `name` is relative to aid/triage/tests. */
struct text read_fixture(const char *name);
