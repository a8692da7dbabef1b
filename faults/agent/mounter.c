#include "faults/agent/mounter.h"

#include "base/files.h"
#include "faults/agent/shm.h"
#include "faults/capabilities.h"

#include <fcntl.h>
#include <inttypes.h>
#include <libgen.h>
#include <sys/mount.h>
#include <sys/stat.h>

#define HARMLESS (MS_NOSUID | MS_NODEV)

static int make_mount_point(const char *source, const char *target, struct error *err)
{
    if (access(target, F_OK) == 0)
        return 0;
    AUTO_FREE char *copy = xstrdup(target);
    if (is_directory(source))
        return directory_make(target, err);
    return directory_make(dirname(copy), err) < 0 ? -1 : file_write_atomic(target, "", 0, err);
}

/* By descriptors, so that no path has to be escaped. A volatile overlay does not sync its disk. */
static int mount_overlay(const char *source, const char *target, const char *store,
                         struct plan *plan)
{
    AUTO_CLOSE int lower = open(source, O_PATH | O_CLOEXEC), own = open(store, O_PATH | O_CLOEXEC);
    AUTO_FREE char *layers = xformat("lowerdir=/proc/self/fd/%d,upperdir=/proc/self/fd/%d/upper,"
                                     "workdir=/proc/self/fd/%d/work,volatile",
                                     lower, own, own);
    AUTO_FREE char *as_root = xformat("%s,redirect_dir=on", layers);
    AUTO_FREE char *as_user = xformat("%s,userxattr", layers);
    if (geteuid() == 0 && mount("overlay", target, "overlay", HARMLESS, as_root) == 0)
        return 0;
    plan->numbers.mends_renames = true;
    return mount("overlay", target, "overlay", HARMLESS, as_user);
}

static int make_mount(char *const *words, struct plan *plan, struct error *err)
{
    const char *source = words[PLAN_MOUNT_SOURCE], *target = words[PLAN_MOUNT_TARGET];
    const char *store = words[PLAN_MOUNT_STORE];
    /* A bind mount keeps the flags of its source, so what was read-only stays so. */
    if (make_mount_point(source, target, err) == 0 &&
        (*store ? mount_overlay(source, target, store, plan)
                : mount(source, target, NULL, MS_BIND | MS_REC, NULL)) == 0)
        return 0;
    error_errno(err, ERROR_UNSUPPORTED, "cannot mount %s%s", *store ? "an overlay on " : "",
                target);
    /* It may have been another program's in /tmp, and be gone by now. */
    return access(source, F_OK) < 0 && errno == ENOENT ? 0 : -1;
}

static int make_read_only(const char *path)
{
    return mount(NULL, path, NULL, MS_REMOUNT | MS_BIND | MS_RDONLY | HARMLESS, NULL);
}

int mounter_run(struct plan *plan, struct error *err)
{
    if (plan->mounts.count == 0)
        return 0;
    const struct limits *limits = &plan->numbers.limits;
    AUTO_FREE char *size = xformat("size=%" PRId64, limits->shm_bytes);
    if (limits->shm == SHM_SIZED && mount(NULL, SHM_DIR, NULL, MS_REMOUNT | HARMLESS, size) < 0)
        return error_errno(err, ERROR_UNSUPPORTED, "cannot size " SHM_DIR);
    for (size_t i = 0; i < plan->mounts.count; i += PLAN_MOUNT_WORDS) {
        if (make_mount(plan->mounts.items + i, plan, err) < 0)
            return -1;
    }
    if (umount2(SANDBOX_READ_ONLY_DIR, MNT_DETACH) < 0 ||
        umount2(SANDBOX_WRITABLE_DIR, MNT_DETACH) < 0 || make_read_only("/dev") < 0 ||
        (limits->shm == SHM_READ_ONLY && make_read_only(SHM_DIR) < 0) ||
        (plan->numbers.start == START_SERVER ? capabilities_lend(CAPABILITIES_TO_ENTER)
                                             : capabilities_keep(0, 0, 0)) < 0)
        return error_errno(err, ERROR_UNSUPPORTED, "cannot seal the sandbox");
    return 0;
}
