#include "base/agent_link.h"

#include "base/cleanup.h"

#include <stddef.h>
#include <string.h>

socklen_t agent_link_address(const char *name, struct sockaddr_un *address)
{
    size_t length = strnlen(name, sizeof address->sun_path - 1);
    *address = (struct sockaddr_un){.sun_family = AF_UNIX};
    memcpy(address->sun_path + 1, name, length);
    return (socklen_t)(offsetof(struct sockaddr_un, sun_path) + 1 + length);
}

int agent_link_connect(void)
{
    const char *name = getenv(AGENT_LINK_VARIABLE);
    if (!name)
        return -1;
    struct sockaddr_un address;
    socklen_t length = agent_link_address(name, &address);
    AUTO_CLOSE int link = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0);
    if (link < 0 || TEMP_FAILURE_RETRY(connect(link, (struct sockaddr *)&address, length)) < 0)
        return -1;
    return take_fd(&link);
}

int agent_link_ask(int link, const char *request)
{
    char answer[16] = "";
    if (TEMP_FAILURE_RETRY(send(link, request, strlen(request), MSG_NOSIGNAL)) < 0 ||
        TEMP_FAILURE_RETRY(recv(link, answer, sizeof answer - 1, 0)) < 0)
        return 0;
    /* Not strtol, which would tie the preloaded interposer to glibc 2.38 where it is built on that.
     */
    int number = 0;
    for (const char *digit = answer; *digit >= '0' && *digit <= '9'; digit++)
        number = number * 10 + (*digit - '0');
    return number;
}
