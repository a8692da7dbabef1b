#include "base/cgroup.h"

#include "base/files.h"
#include "base/numbers.h"

#include <ctype.h>
#include <math.h>
#include <string.h>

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

/* "" if it cannot be read. */
static char *read_at(const char *directory, const char *file)
{
    struct error unreadable;
    struct text contents = {0};
    AUTO_FREE char *path = xformat("%s/%s", directory, file);
    file_read(path, &contents, &unreadable);
    return text_take(&contents);
}

/* The number after `label` at the start of a line, or UNKNOWN. */
static int64_t number_at(const char *directory, const char *file, const char *label)
{
    AUTO_FREE char *contents = read_at(directory, file);
    for (char *rest = contents, *line; (line = strsep(&rest, "\n"));) {
        if (starts_with(line, label) && isdigit((unsigned char)line[strlen(label)]))
            return strtoll(line + strlen(label), NULL, 10);
    }
    return UNKNOWN;
}

static bool lists(const char *names, const char *name)
{
    AUTO_STRINGS struct strings items = {0};
    strings_split(&items, names, ',');
    return strings_contain(&items, name);
}

/* From lines of ID:CONTROLLERS:PATH. The unified hierarchy's has no controllers. */
static char *own_path(const char *root, pid_t pid, const char *controller)
{
    AUTO_FREE char *file = pid ? xformat("proc/%d/cgroup", pid) : xstrdup("proc/self/cgroup");
    AUTO_FREE char *table = read_at(root, file);
    for (char *rest = table, *line; (line = strsep(&rest, "\n"));) {
        strsep(&line, ":");
        const char *controllers = strsep(&line, ":");
        if (line && lists(controllers, controller))
            return xstrdup(line);
    }
    return NULL;
}

static void add_levels(struct group *group, const char *path, const char *top, const char *point)
{
    /* In a container the mount's top is the group itself, or one of its parents. */
    const char *below = strcmp(top, "/") == 0       ? path
                        : path_is_within(path, top) ? path + strlen(top)
                                                    : "";
    AUTO_FREE char *directory = xformat("%s%s", point, strcmp(below, "/") == 0 ? "" : below);
    for (;; *strrchr(directory, '/') = '\0') {
        strings_add(&group->levels, directory);
        if (strlen(directory) <= strlen(point))
            return;
    }
}

static struct group find_group(const char *root, pid_t pid, const char *controller)
{
    AUTO_FREE char *path = own_path(root, pid, controller);
    struct group group = {.unified = !path};
    if (!path && !(path = own_path(root, pid, "")))
        return group;
    AUTO_FREE char *table = read_at(root, "proc/self/mountinfo");
    for (char *rest = table, *line; !group.levels.count && (line = strsep(&rest, "\n"));) {
        AUTO_STRINGS struct strings fields = {0};
        strings_split(&fields, line, ' ');
        if (fields.count >= 10 &&
            strcmp(fields.items[fields.count - 3], group.unified ? "cgroup2" : "cgroup") == 0 &&
            (group.unified || lists(fields.items[fields.count - 1], controller))) {
            AUTO_FREE char *point = xformat("%s%s", root, fields.items[4]);
            add_levels(&group, path, fields.items[3], point);
        }
    }
    return group;
}

static int64_t limit_at(const char *level, const char *file)
{
    int64_t limit = number_at(level, file, "");
    return limit == UNKNOWN || limit >= NO_LIMIT_FROM ? UNLIMITED : limit;
}

static int64_t least_limit(const struct group *group, const char *file)
{
    int64_t least = group->levels.count ? UNLIMITED : UNKNOWN;
    for (size_t i = 0; i < group->levels.count; i++)
        least = lesser(least, limit_at(group->levels.items[i], file));
    return least;
}

/* From the nearest level that has it. */
static int64_t counter(const struct group *group, const char *file, const char *label)
{
    int64_t number = UNKNOWN;
    for (size_t i = 0; number == UNKNOWN && i < group->levels.count; i++)
        number = number_at(group->levels.items[i], file, label);
    return number;
}

static struct cgroup_memory memory_of(const char *root, pid_t pid)
{
    static const struct {
        const char *limit, *used, *events, *active_cache, *inactive_cache;
    } versions[] = {
        {"memory.limit_in_bytes", "memory.usage_in_bytes", "memory.oom_control",
         "total_active_file ", "total_inactive_file "},
        {"memory.max", "memory.current", "memory.events", "active_file ", "inactive_file "},
    };
    AUTO_GROUP struct group group = find_group(root, pid, "memory");
    size_t version = group.unified;
    struct cgroup_memory memory = {.limit = least_limit(&group, versions[version].limit),
                                   .used = counter(&group, versions[version].used, ""),
                                   .oom_kills =
                                       counter(&group, versions[version].events, "oom_kill "),
                                   .available = UNLIMITED};
    for (size_t i = 0; i < group.levels.count; i++) {
        const char *level = group.levels.items[i];
        int64_t limit = limit_at(level, versions[version].limit);
        if (limit == UNLIMITED)
            continue;
        int64_t held =
            number_at(level, versions[version].used, "") -
            greater(number_at(level, "memory.stat", versions[version].active_cache), 0) -
            greater(number_at(level, "memory.stat", versions[version].inactive_cache), 0);
        memory.available = lesser(memory.available, greater(limit - greater(held, 0), 0));
    }
    return memory;
}

static struct cgroup_pids pids_of(const char *root, pid_t pid)
{
    AUTO_GROUP struct group group = find_group(root, pid, "pids");
    return (struct cgroup_pids){least_limit(&group, "pids.max"),
                                counter(&group, "pids.events", "max ")};
}

static double cpu_quota_of(const char *root, pid_t pid)
{
    AUTO_GROUP struct group group = find_group(root, pid, "cpu");
    double least = group.levels.count ? INFINITY : NAN;
    for (size_t i = 0; i < group.levels.count; i++) {
        const char *level = group.levels.items[i];
        AUTO_FREE char *quota = read_at(level, group.unified ? "cpu.max" : "cpu.cfs_quota_us");
        AUTO_FREE char *period = read_at(level, "cpu.cfs_period_us");
        char *after;
        double allowed = strtod(quota, &after), span = strtod(group.unified ? after : period, NULL);
        if (allowed > 0 && span > 0)
            least = fmin(least, allowed / span);
    }
    return least;
}

static int64_t throttled_time_of(const char *root, pid_t pid)
{
    AUTO_GROUP struct group group = find_group(root, pid, "cpu");
    int64_t most = UNKNOWN;
    for (size_t i = 0; i < group.levels.count; i++)
        most = greater(most, number_at(group.levels.items[i], "cpu.stat",
                                       group.unified ? "throttled_usec " : "throttled_time "));
    return most > 0 && group.unified ? most * 1000 : most;
}

struct cgroup_memory cgroup_memory(const char *root)
{
    return memory_of(root, 0);
}

struct cgroup_pids cgroup_pids(const char *root)
{
    return pids_of(root, 0);
}

double cgroup_cpu_quota(const char *root)
{
    return cpu_quota_of(root, 0);
}

struct cgroup_state cgroup_state(const char *root, pid_t pid)
{
    return (struct cgroup_state){memory_of(root, pid), pids_of(root, pid), cpu_quota_of(root, pid),
                                 throttled_time_of(root, pid)};
}
