/* The platform, the process's limits, and CUDA's presence. */
#include "aid/doctor/checkup.h"
#include "base/machine.h"

#include <ctype.h>
#include <glob.h>
#include <inttypes.h>
#include <sys/resource.h>
#include <sys/utsname.h>

/* The managed services come first, since they run on the others. No metadata service is asked. */
static const struct {
    const char *name, *variable, *path;
} platforms[] = {
    {"aws-lambda", "AWS_LAMBDA_FUNCTION_NAME", NULL},
    {"sagemaker", "SM_TRAINING_ENV", "/opt/ml/input/config/resourceconfig.json"},
    {"aws-batch", "AWS_BATCH_JOB_ID", NULL},
    {"vertex", "CLOUD_ML_JOB_ID", NULL},
    {"kubernetes", "KUBERNETES_SERVICE_HOST", NULL},
    {"slurm", "SLURM_JOB_ID", NULL},
    {"podman", NULL, "/run/.containerenv"},
    {"docker", NULL, "/.dockerenv"},
    {"wsl", "WSL_DISTRO_NAME", "/proc/sys/fs/binfmt_misc/WSLInterop"},
};

static const char *platform(const struct checkup *checkup)
{
    for (size_t i = 0; i < ARRAY_LENGTH(platforms); i++) {
        if ((platforms[i].variable && getenv(platforms[i].variable)) ||
            (platforms[i].path && checkup_exists(checkup, platforms[i].path)))
            return platforms[i].name;
    }
    return "host";
}

const char *doctor_platform(void)
{
    return platform(&(struct checkup){.root = ""});
}

void examine_platform(struct checkup *checkup)
{
    struct utsname system;
    uname(&system);
    report_word(checkup, "platform", platform(checkup), NULL);
    report_word(checkup, "kernel", system.release, system.machine);
    report_word(checkup, "user", geteuid() == 0 ? "root" : "ordinary", NULL);
    report_number(checkup, "cpus", machine_cpus(), NULL);
    report_size(checkup, "memory.total", machine_memory());
}

static int64_t as_number(rlim_t limit)
{
    return limit == RLIM_INFINITY ? UNLIMITED : (int64_t)limit;
}

static int64_t soft_limit(int resource)
{
    struct rlimit limit;
    return getrlimit(resource, &limit) < 0 ? UNKNOWN : as_number(limit.rlim_cur);
}

void examine_limits(struct checkup *checkup)
{
    struct rlimit files = {0};
    getrlimit(RLIMIT_NOFILE, &files);
    AUTO_FREE char *hard = xformat("hard %" PRId64, as_number(files.rlim_max));
    report_number(checkup, "limit.nofile", as_number(files.rlim_cur), hard);
    report_number(checkup, "limit.nproc", soft_limit(RLIMIT_NPROC), NULL);
    report_size(checkup, "limit.memlock", soft_limit(RLIMIT_MEMLOCK));
    report_size(checkup, "limit.address_space", soft_limit(RLIMIT_AS));
    report_size(checkup, "limit.file_size", soft_limit(RLIMIT_FSIZE));
    report_number(checkup, "vm.max_map_count",
                  checkup_read_number(checkup, "/proc/sys/vm/max_map_count"), NULL);
    report_number(checkup, "vm.overcommit_memory",
                  checkup_read_number(checkup, "/proc/sys/vm/overcommit_memory"), NULL);
    if (files.rlim_cur <= 1024)
        report_note(checkup,
                    "PyTorch holds a descriptor for each tensor that is kept from a worker; %s",
                    files.rlim_max > files.rlim_cur ? "raise the limit with ulimit -n"
                                                    : "clone what you keep");
}

static size_t count_matches(const struct checkup *checkup, const char *pattern)
{
    AUTO_FREE char *full = xformat("%s%s", checkup->root, pattern);
    glob_t found;
    if (glob(full, GLOB_BRACE, NULL, &found) != 0)
        return 0;
    size_t count = found.gl_pathc;
    globfree(&found);
    return count;
}

/* By looking for the file: loading it would run its constructors. */
static bool has_driver_library(const struct checkup *checkup)
{
    AUTO_STRINGS struct strings directories = {0};
    strings_split(&directories, getenv("LD_LIBRARY_PATH") ? getenv("LD_LIBRARY_PATH") : "", ':');
    for (size_t i = 0; i < directories.count; i++) {
        AUTO_FREE char *path = xformat("%s/libcuda.so.1", directories.items[i]);
        if (checkup_exists(checkup, path))
            return true;
    }
    return count_matches(checkup, "/{usr/lib64,usr/lib,usr/lib/*-linux-gnu,usr/lib/wsl/lib,"
                                  "usr/local/nvidia/lib64,run/opengl-driver/lib}/libcuda.so.1");
}

/* The first word with digits on both sides of a dot, as in "Kernel Module  550.54.15  Tue". */
static char *driver_version(const struct checkup *checkup)
{
    AUTO_FREE char *banner = checkup_read(checkup, "/proc/driver/nvidia/version");
    banner[strcspn(banner, "\n")] = '\0';
    for (char *rest = banner, *word; (word = strsep(&rest, " "));) {
        if (isdigit((unsigned char)*word) && strchr(word, '.'))
            return xstrdup(word);
    }
    return xstrdup("none");
}

void examine_cuda(struct checkup *checkup)
{
    AUTO_FREE char *version = driver_version(checkup);
    size_t devices = count_matches(checkup, "/dev/{nvidia[0-9]*,dxg}");
    bool library = has_driver_library(checkup);
    report_word(checkup, "cuda.driver", version, NULL);
    report_word(checkup, "cuda.library", library ? "present" : "absent", NULL);
    report_number(checkup, "cuda.devices", (int64_t)devices, NULL);
    const char *visible = getenv("CUDA_VISIBLE_DEVICES");
    if (devices && visible && (!*visible || *visible == '-'))
        report_note(checkup, "CUDA_VISIBLE_DEVICES hides every GPU");
    if (strcmp(version, "none") != 0 && !(devices && library))
        report_note(checkup,
                    "the machine has NVIDIA's driver, but its %s cannot be seen here; a "
                    "container needs --gpus",
                    devices ? "library" : "devices");
}
