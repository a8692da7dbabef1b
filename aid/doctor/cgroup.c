/* The limits of this process's control groups, of either version. A parent's limit binds too. */
#include "base/files.h"
#include "aid/doctor/checkup.h"

#include <math.h>

/* Version 1 writes "no limit" as a number near the largest. */
#define NO_LIMIT_FROM (INT64_C(1) << 62)

struct group {
    struct strings levels; /* its directory, then each parent that is mounted */
    bool unified;
};

#define AUTO_GROUP CLEANUP(group_free)

static void group_free(struct group *group)
{
    strings_free(&group->levels);
}

static bool lists(const char *names, const char *name)
{
    AUTO_STRINGS struct strings items = {0};
    strings_split(&items, names, ',');
    return strings_contain(&items, name);
}

/* From lines of ID:CONTROLLERS:PATH. The unified hierarchy's has no controllers. */
static char *own_path(const struct checkup *checkup, const char *controller)
{
    AUTO_FREE char *table = checkup_read(checkup, "/proc/self/cgroup");
    for (char *rest = table, *line; (line = strsep(&rest, "\n"));) {
        strsep(&line, ":");
        const char *controllers = strsep(&line, ":");
        if (line && lists(controllers, controller))
            return xstrdup(line);
    }
    return NULL;
}

static void add_levels(struct group *group, const char *path, const char *root, const char *point)
{
    /* In a container the mount's root is the group itself, or one of its parents. */
    const char *below = strcmp(root, "/") == 0       ? path
                        : path_is_within(path, root) ? path + strlen(root)
                                                     : "";
    AUTO_FREE char *directory = xformat("%s%s", point, strcmp(below, "/") == 0 ? "" : below);
    for (;; *strrchr(directory, '/') = '\0') {
        strings_add(&group->levels, directory);
        if (strlen(directory) <= strlen(point))
            return;
    }
}

static struct group find_group(const struct checkup *checkup, const char *controller)
{
    AUTO_FREE char *path = own_path(checkup, controller);
    struct group group = {.unified = !path};
    if (!path && !(path = own_path(checkup, "")))
        return group;
    AUTO_FREE char *table = checkup_read(checkup, "/proc/self/mountinfo");
    for (char *rest = table, *line; !group.levels.count && (line = strsep(&rest, "\n"));) {
        AUTO_STRINGS struct strings fields = {0};
        strings_split(&fields, line, ' ');
        if (fields.count >= 10 &&
            strcmp(fields.items[fields.count - 3], group.unified ? "cgroup2" : "cgroup") == 0 &&
            (group.unified || lists(fields.items[fields.count - 1], controller)))
            add_levels(&group, path, fields.items[3], fields.items[4]);
    }
    return group;
}

static char *read_at(const struct checkup *checkup, const char *level, const char *file)
{
    AUTO_FREE char *path = xformat("%s/%s", level, file);
    return checkup_read(checkup, path);
}

static int64_t least_limit(const struct checkup *checkup, const struct group *group,
                           const char *file)
{
    int64_t least = group->levels.count ? UNLIMITED : UNKNOWN;
    for (size_t i = 0; i < group->levels.count; i++) {
        AUTO_FREE char *path = xformat("%s/%s", group->levels.items[i], file);
        int64_t limit = checkup_read_number(checkup, path);
        if (limit != UNKNOWN && limit < NO_LIMIT_FROM && limit < least)
            least = limit;
    }
    return least;
}

/* The number after `label` at the start of a line, in the nearest group that has the file. */
static int64_t counter(const struct checkup *checkup, const struct group *group, const char *file,
                       const char *label)
{
    for (size_t i = 0; i < group->levels.count; i++) {
        AUTO_FREE char *contents = read_at(checkup, group->levels.items[i], file);
        for (char *rest = contents, *line; (line = strsep(&rest, "\n"));) {
            if (*line && starts_with(line, label))
                return strtoll(line + strlen(label), NULL, 10);
        }
    }
    return UNKNOWN;
}

static void examine_memory(struct checkup *checkup)
{
    AUTO_GROUP struct group group = find_group(checkup, "memory");
    bool unified = group.unified;
    int64_t limit = least_limit(checkup, &group, unified ? "memory.max" : "memory.limit_in_bytes");
    report_size(checkup, "cgroup.memory.max", limit);
    report_size(checkup, "cgroup.memory.used",
                counter(checkup, &group, unified ? "memory.current" : "memory.usage_in_bytes", ""));
    report_number(
        checkup, "cgroup.memory.oom_kills",
        counter(checkup, &group, unified ? "memory.events" : "memory.oom_control", "oom_kill "),
        NULL);
    if (limit != UNKNOWN && limit != UNLIMITED)
        report_note(checkup, "shared memory counts against cgroup.memory.max, in /dev/shm and "
                             "under rescue alike");
}

static void examine_pids(struct checkup *checkup)
{
    AUTO_GROUP struct group group = find_group(checkup, "pids");
    report_number(checkup, "cgroup.pids.max", least_limit(checkup, &group, "pids.max"), NULL);
    report_number(checkup, "cgroup.pids.limit_hits",
                  counter(checkup, &group, "pids.events", "max "), NULL);
}

static void examine_cpu(struct checkup *checkup)
{
    AUTO_GROUP struct group group = find_group(checkup, "cpu");
    double least = INFINITY;
    for (size_t i = 0; i < group.levels.count; i++) {
        const char *level = group.levels.items[i];
        AUTO_FREE char *quota =
            read_at(checkup, level, group.unified ? "cpu.max" : "cpu.cfs_quota_us");
        AUTO_FREE char *period = read_at(checkup, level, "cpu.cfs_period_us");
        char *after;
        double allowed = strtod(quota, &after), span = strtod(group.unified ? after : period, NULL);
        if (allowed > 0 && span > 0)
            least = fmin(least, allowed / span);
    }
    if (isinf(least)) {
        report_number(checkup, "cgroup.cpu.quota", group.levels.count ? UNLIMITED : UNKNOWN, NULL);
        return;
    }
    report_real(checkup, "cgroup.cpu.quota", least);
    if (least < (double)sysconf(_SC_NPROCESSORS_ONLN))
        report_note(checkup,
                    "os.cpu_count() ignores the quota of %g CPUs; choose the number of "
                    "workers by the quota",
                    least);
}

void examine_cgroups(struct checkup *checkup)
{
    examine_memory(checkup);
    examine_pids(checkup);
    examine_cpu(checkup);
}
