#include "faults/cuda/injection.h"

#include "base/agent_link.h"
#include "base/cleanup.h"

#include <stdatomic.h>
#include <stdbool.h>
#include <string.h>

static atomic_uint injected_sticky;

static bool is_listed(const char *points, const char *point, size_t length)
{
    for (const char *at = points; at && *at; at += *at == ',') {
        size_t entry = strcspn(at, ",");
        if (entry == length && memcmp(at, point, length) == 0)
            return true;
        at += entry;
    }
    return false;
}

/* Each call has a connection of its own, so a delay holds up only its thread, and a fork shares
 * nothing. */
static cuda_status ask_agent(const char *point, size_t length)
{
    AUTO_CLOSE int link = agent_link_connect();
    char request[64];
    snprintf(request, sizeof request, "call %.*s", (int)length, point);
    return link < 0 ? CUDA_OK : (cuda_status)agent_link_ask(link, request);
}

cuda_status injection_decide(const char *points, const char *name)
{
    if (injected_sticky && strcmp(name, "cudaRuntimeGetVersion") != 0)
        return injected_sticky;
    const char *point = strstr(name, "LaunchKernel") ? "cudaLaunchKernel" : name;
    size_t length = strcspn(point, "_"); /* less the suffix for per-thread default streams */
    cuda_status status = is_listed(points, point, length) ? ask_agent(point, length) : CUDA_OK;
    if (cuda_is_sticky(status))
        injected_sticky = status;
    return status;
}
