#include "faults/sandbox/settings.h"

#include <inttypes.h>
#include <string.h>

const char *const backend_names[] = {"auto", "bwrap", "docker", "none", NULL};
const char *const cuda_setting_names[] = {"", "auto", "real", "stand-in", NULL};

void sandbox_settings_free(struct sandbox_settings *settings)
{
    strings_free(&settings->mounts);
    strings_free(&settings->writable);
    strings_free(&settings->env);
    strings_free(&settings->docker_args);
}

int limits_parse_shm(const char *text, struct limits *limits, struct error *err)
{
    limits->shm_bytes = 0;
    limits->shm = strcmp(text, "ro") == 0     ? SHM_READ_ONLY
                  : strcmp(text, "none") == 0 ? SHM_ABSENT
                                              : SHM_SIZED;
    if (limits->shm != SHM_SIZED)
        return 0;
    if (parse_size(text, &limits->shm_bytes, err) < 0)
        return -1;
    /* To tmpfs, 0 means no limit at all. */
    if (limits->shm_bytes < 4 * KIB)
        return error_set(err, ERROR_INPUT, "%s is too small: give 4k or more, or ro, or none",
                         text);
    return 0;
}

struct short_text limits_format_shm(const struct limits *limits)
{
    static const struct short_text words[] = {[SHM_READ_ONLY] = {"ro"}, [SHM_ABSENT] = {"none"}};
    return limits->shm == SHM_SIZED ? format_size_flag(limits->shm_bytes) : words[limits->shm];
}

void limits_add_docker_flags(const struct limits *limits, int64_t ample_shm, struct strings *words)
{
    int64_t shm = limits->shm == SHM_SIZED ? limits->shm_bytes : ample_shm;
    if (limits->shm == SHM_AMPLE || limits->shm == SHM_SIZED)
        strings_adopt(words, xformat("--shm-size=%s", format_size_flag(shm).text));
    else
        strings_add(words, "--ipc=none");
    if (limits->shm == SHM_READ_ONLY)
        strings_add(words, "--tmpfs=/dev/shm:ro");
    if (limits->nofile)
        strings_adopt(words, xformat("--ulimit=nofile=%" PRId64, limits->nofile));
    if (limits->memory) {
        strings_adopt(words, xformat("--memory=%s", format_size_flag(limits->memory).text));
        strings_adopt(words, xformat("--memory-swap=%s", format_size_flag(limits->memory).text));
    }
    if (limits->pids)
        strings_adopt(words, xformat("--pids-limit=%" PRId64, limits->pids));
    if (limits->cpus > 0)
        strings_adopt(words, xformat("--cpus=%g", limits->cpus));
}

char *mount_split(const char *spec, const char **target)
{
    const char *colon = strrchr(spec, ':');
    *target = colon ? colon + 1 : NULL;
    return colon ? xstrndup(spec, (size_t)(colon - spec)) : xstrdup(spec);
}

bool machine_has_gpu(void)
{
    return access("/dev/nvidiactl", F_OK) == 0 || access("/dev/dxg", F_OK) == 0;
}
