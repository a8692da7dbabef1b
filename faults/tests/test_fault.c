#include "base/clock.h"
#include "base/tests/unit.h"
#include "faults/fault.h"

#include <signal.h>

static struct fault parsed(const char *spec)
{
    struct fault fault;
    struct error err;
    if (fault_parse(spec, &fault, &err) < 0)
        fail_msg("%s", err.message);
    return fault;
}

static void reads_every_part(void **state)
{
    (void)state;
    struct fault fault =
        parsed("read:error=EIO:path=*.jpg:when=5..9:who=worker:rank=1:after=batch3");
    assert_int_equal(fault.point, POINT_READ);
    assert_int_equal(fault.value, EIO);
    assert_string_equal(fault.path, "*.jpg");
    assert_true(fault.first == 5 && fault.last == 9 && fault.who == WHO_WORKER);
    assert_true(fault.rank == 1 && fault.after_batches == 3);
    assert_true(parsed("open:delay=4s:prob=0.01").value == 4 * SECOND);
    assert_true(parsed("open:stall:after=2s").after_time == 2 * SECOND);
    assert_int_equal(parsed("batch:signal=SIGKILL").value, SIGKILL);
    assert_int_equal(parsed("batch:signal=11").value, SIGSEGV);
    assert_int_equal(parsed("cudaMemcpyAsync:error=700:when=4").value, 700);
}

static void rejects_with_the_cause(void **state)
{
    (void)state;
    static const char *const cases[][2] = {
        {"", "is not a point"},
        {"reed:short", "'reed' is not a point"},
        {"read", "has no action"},
        {"read:", "is not an action of read"},
        {"open:short", "'short' is not an action of open"},
        {"batch:error=EIO", "is not an action of batch"},
        {"read:error", "error needs a value"},
        {"read:error=", "is not an error"},
        {"read:error=EFOO", "'EFOO' is not an error"},
        {"read:error=0", "0"},
        {"read:stall=1s", "stall takes no value"},
        {"read:short=0", "retval=0"},
        {"read:delay=soon", "soon"},
        {"batch:signal=DIE", "'DIE' is not a signal"},
        {"cudaMalloc:error=EIO", "EIO"},
        {"read:short:when=0", "expected N, N+"},
        {"read:short:when=5..2", "expected N, N+"},
        {"read:short:when=1+0", "expected N, N+"},
        {"read:short:when=99999999999999999999", "expected N, N+"},
        {"read:short:when=0%", "P%, P%+"},
        {"read:short:when=101%", "P%, P%+"},
        {"read:short:when=10%..20%", "P%, P%+"},
        {"read:short:when=%", "P%, P%+"},
        {"read:short:when", "when needs a value"},
        {"read:short:when=1:when=2", "given twice"},
        {"read:short:prob=1.5", "prob"},
        {"read:short:who=me", "'me' is not a kind of process; choose from main"},
        {"read:short:after=batch", "after"},
        {"read:short:", "is not a filter"},
        {"fork:error=EAGAIN:path=x", "concerns no file"},
        {"batch:signal=KILL:path=x", "concerns no file"},
        {"http:status=200", "400"},
        {"http:error=EIO", "is not an action of http"},
        {"read:cut", "is not an action of read"},
        {"http:slow=0", "use stall"},
        {"http:cut=half", "inside or between"},
        {"http:cut=1k:at=50%", "given twice"},
        {"http:status=503:at=1k", "within a body"},
        {"read:flip:at=1k", "within a body"},
        {"read:stall:request=get", "only http"},
        {"http:reset:request=put", "not a kind of request"},
        {"http:cut:request=head", "has no body"},
        {"http:replace:request=list", "only a GET"},
        {"http:reset:for=0", "some time"},
    };
    for (size_t i = 0; i < ARRAY_LENGTH(cases); i++) {
        struct fault fault;
        struct error err = {0};
        if (fault_parse(cases[i][0], &fault, &err) == 0)
            fail_msg("'%s' was accepted", cases[i][0]);
        assert_int_equal(err.kind, ERROR_INPUT);
        assert_contains(err.message, cases[i][1]);
    }
}

static void matches_paths(void **state)
{
    (void)state;
    static const struct {
        const char *spec, *path;
        bool matches;
    } cases[] = {
        {"open:stall:path=*.jpg", "/data/cats/1.jpg", true},
        {"open:stall:path=cats/1.jpg", "/data/cats/1.jpg", true},
        {"open:stall:path=ats/1.jpg", "/data/cats/1.jpg", false},
        {"open:stall:path=/data/*", "/data/cats/1.jpg", true},
        {"open:stall:path=/cats/*", "/data/cats/1.jpg", false},
        {"open:stall:path=a\\:b:when=1", "/data/a:b", true},
        {"shm_open:stall:path=/torch_*", "/dev/shm/torch_12", true},
    };
    for (size_t i = 0; i < ARRAY_LENGTH(cases); i++) {
        struct fault fault = parsed(cases[i].spec);
        assert_int_equal(fault_matches_path(&fault, cases[i].path), cases[i].matches);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(reads_every_part),
        cmocka_unit_test(rejects_with_the_cause),
        cmocka_unit_test(matches_paths),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
