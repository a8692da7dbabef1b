/* /dev/shm, and whether a PyTorch loader would fit in it. */
#include "aid/doctor/checkup.h"
#include "base/units.h"

#include <ctype.h>
#include <inttypes.h>
#include <sys/statvfs.h>

#define BATCH_BYTES_MAX (1024 * GIB)

int doctor_parse_shape(const char *shape, int64_t element_bytes, int64_t *bytes, struct error *err)
{
    /* As people type it, or as PyTorch and NumPy print it: torch.Size([64, 3]) and (64, 3). */
    const char *at = shape + (starts_with(shape, "torch.Size") ? strlen("torch.Size") : 0);
    at += strspn(at, "([ ");
    *bytes = element_bytes;
    do {
        char *end = NULL;
        int64_t extent = isdigit((unsigned char)*at) ? strtoll(at, &end, 10) : 0;
        if (extent == 0 || (strchr("xX*", *end) && *end && !end[1]))
            return error_set(err, ERROR_INPUT, "'%s' is not a shape, such as 64x3x224x224", shape);
        if (extent > BATCH_BYTES_MAX / *bytes)
            return error_set(err, ERROR_INPUT, "a batch of %s would be larger than %s", shape,
                             format_size(BATCH_BYTES_MAX).text);
        *bytes *= extent;
        at = end + strspn(end, "xX*, ");
    } while (at[strspn(at, ")] ")]);
    return 0;
}

/* Each worker keeps `prefetch` batches ready, and the training loop still holds one batch while it
 * takes the next. Labels, semaphores and OpenMP's files get a MiB. */
static int64_t estimate(const struct doctor_workload *workload)
{
    int64_t batches = workload->workers ? workload->workers * workload->prefetch + 2 : 0;
    int64_t mebibytes = (batches * workload->batch_bytes + MIB - 1) / MIB + 1;
    return mebibytes < UNLIMITED / MIB / workload->ranks ? mebibytes * workload->ranks * MIB
                                                         : UNLIMITED / MIB * MIB;
}

struct space {
    int64_t used, available;
};

static void report_estimate(struct checkup *checkup, const struct doctor_workload *workload,
                            bool usable, struct space space)
{
    int64_t needed = estimate(workload), taken = (space.used + MIB - 1) / MIB * MIB;
    AUTO_FREE char *remark = xformat("needs %s", format_size(needed).text);
    checkup->too_small = workload->workers && (!usable || needed > space.available);
    report_word(checkup, "shm.estimate", checkup->too_small ? "too-small" : "fits", remark);
    report_size(checkup, "shm.needed", needed);
    if (checkup->too_small && usable)
        report_note(checkup,
                    "batches of %s do not fit: use docker run --shm-size=%s, or run the program "
                    "unchanged as loaderlab rescue -- COMMAND",
                    format_size(workload->batch_bytes).text,
                    format_size_flag(needed < UNLIMITED - taken ? needed + taken : needed).text);
}

static struct space report_space(struct checkup *checkup, const struct statvfs *status)
{
    int64_t size = (int64_t)(status->f_blocks * status->f_frsize);
    int64_t used = size - (int64_t)(status->f_bfree * status->f_frsize);
    /* A tmpfs with no limit counts nothing. */
    report_size(checkup, "shm.size", size ? size : UNLIMITED);
    report_size(checkup, "shm.used", size ? used : UNKNOWN);
    report_number(checkup, "shm.used_percent", size ? used * 100 / size : UNKNOWN, NULL);
    return (struct space){used, size ? size - used : UNLIMITED};
}

void examine_shm(struct checkup *checkup, const struct doctor_workload *workload)
{
    AUTO_FREE char *path = xformat("%s/dev/shm", checkup->root);
    struct statvfs status;
    bool present = statvfs(path, &status) == 0, usable = present && access(path, W_OK | X_OK) == 0;
    report_word(checkup, "shm.state",
                !present                    ? "missing"
                : status.f_flag & ST_RDONLY ? "read-only"
                : !usable                   ? "not-writable"
                                            : "ok",
                NULL);
    struct space space = present ? report_space(checkup, &status) : (struct space){0};
    if (workload->batch_bytes)
        report_estimate(checkup, workload, usable, space);
    if (!usable)
        report_note(checkup, "Python cannot start workers without a writable /dev/shm; loaderlab "
                             "rescue -- COMMAND does without one");
    else if (!workload->batch_bytes && space.available <= 64 * MIB)
        report_note(checkup,
                    "few batches fit in %s; --workers and --batch-shape tell whether "
                    "yours do",
                    format_size(space.available).text);
}
