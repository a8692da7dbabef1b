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

char *sandbox_host_path(const struct sandbox_settings *settings, const char *path)
{
    char *found = xstrdup(path);
    size_t longest = 0;
    for (size_t i = 0; i < settings->mounts.count; i++) {
        const char *given;
        AUTO_FREE char *source = mount_split(settings->mounts.items[i], &given);
        size_t length = given ? strlen(given) : 0;
        while (length > 0 && given[length - 1] == '/')
            length--;
        if (length <= longest || strncmp(path, given, length) != 0 ||
            (path[length] && path[length] != '/'))
            continue;
        longest = length;
        free(found);
        found = xformat("%s%s", source, path + length);
    }
    return found;
}

const char *sandbox_served_directory(const struct sandbox_settings *settings)
{
    return settings->serve && !strstr(settings->serve, "://") ? settings->serve : NULL;
}

bool machine_has_gpu(void)
{
    return access("/dev/nvidiactl", F_OK) == 0 || access("/dev/dxg", F_OK) == 0;
}
