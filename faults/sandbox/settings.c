#include "faults/sandbox/settings.h"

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
