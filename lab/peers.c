#include "lab/peers.h"

#include <stdlib.h>

char *peer_python(const char *name)
{
    const char *envs = getenv("LOADERLAB_ENVS"), *cache = getenv("XDG_CACHE_HOME");
    const char *home = getenv("HOME");
    if (envs && *envs)
        return xformat("%s/%s/bin/python", envs, name);
    if (cache && *cache)
        return xformat("%s/loaderlab/envs/%s/bin/python", cache, name);
    return xformat("%s/.cache/loaderlab/envs/%s/bin/python", home ? home : "", name);
}
