/* Control groups that this machine does not have, as trees of files. */
#include "base/cgroup.h"
#include "base/files.h"
#include "base/machine.h"
#include "base/tests/unit.h"

#include <libgen.h>
#include <math.h>

static void put(const char *root, const char *path, const char *contents)
{
    struct error err;
    AUTO_FREE char *full = xformat("%s%s", root, path), *copy = xstrdup(full);
    assert_int_equal(directory_make(dirname(copy), &err), 0);
    assert_int_equal(file_write_atomic(full, contents, strlen(contents), &err), 0);
}

static void a_full_parent_leaves_less_than_a_lower_limit(void **state)
{
    (void)state;
    AUTO_REMOVE char *root = directory_make_temporary(&(struct error){0});
    put(root, "/proc/self/cgroup", "0::/job/step\n");
    put(root, "/proc/self/mountinfo", "35 24 0:30 / /cg rw shared:9 - cgroup2 cgroup2 rw\n");
    assert_true(cgroup_memory(root).available == UNLIMITED && isinf(cgroup_cpu_quota(root)));
    put(root, "/cg/job/memory.max", "1000\n");
    put(root, "/cg/job/memory.current", "950\n");
    put(root, "/cg/job/memory.stat", "file 900\ninactive_file 100\nactive_file 20\n");
    put(root, "/cg/job/step/memory.max", "500\n");
    put(root, "/cg/job/step/memory.current", "100\n");
    assert_int_equal(cgroup_memory(root).limit, 500);
    assert_int_equal(cgroup_memory(root).available, 170);
}

static void reads_version_1_as_a_container_sees_it(void **state)
{
    (void)state;
    AUTO_REMOVE char *root = directory_make_temporary(&(struct error){0});
    assert_true(cgroup_memory(root).limit == UNKNOWN && isnan(cgroup_cpu_quota(root)));
    put(root, "/proc/self/cgroup", "4:memory:/box\n1:cpu,cpuacct:/box\n0::/\n");
    put(root, "/proc/self/mountinfo",
        "35 24 0:30 /box /m rw shared:9 - cgroup cgroup rw,memory\n"
        "36 24 0:31 /box /c rw shared:9 - cgroup cgroup rw,cpu,cpuacct\n");
    put(root, "/m/memory.limit_in_bytes", "1000\n");
    put(root, "/m/memory.usage_in_bytes", "700\n");
    put(root, "/m/memory.stat", "inactive_file 1\ntotal_inactive_file 50\ntotal_active_file 5\n");
    put(root, "/c/cpu.cfs_quota_us", "50000\n");
    put(root, "/c/cpu.cfs_period_us", "100000\n");
    assert_int_equal(cgroup_memory(root).available, 355);
    assert_true(cgroup_cpu_quota(root) == 0.5);
}

static void this_machine_offers_no_more_than_it_has(void **state)
{
    (void)state;
    assert_true(machine_usable_cpus() > 0 && machine_usable_cpus() <= machine_cpus());
    assert_in_range(machine_available_memory(), 1, machine_memory() - 1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_full_parent_leaves_less_than_a_lower_limit),
        cmocka_unit_test(reads_version_1_as_a_container_sees_it),
        cmocka_unit_test(this_machine_offers_no_more_than_it_has),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
