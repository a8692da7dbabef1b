#include "observe/tcp.h"

#include <netinet/tcp.h>
#include <string.h>

/* Of a line of /proc/net/tcp. */
enum {
    COLUMN_LOCAL = 1,
    COLUMN_PEER,
    COLUMN_STATE,
    COLUMN_OWNER = 7,
    COLUMN_INODE = 9,
    COLUMNS,
};

static bool has_port(const char *address, uint16_t port)
{
    const char *colon = strchr(address, ':');
    return colon && strtol(colon + 1, NULL, 16) == port;
}

static bool find_in(const char *table, uint16_t port, uint16_t peer_port, struct tcp_end *end)
{
    AUTO_FCLOSE FILE *file = fopen(table, "re");
    for (char line[512]; file && fgets(line, sizeof line, file);) {
        char *columns[COLUMNS], *rest;
        for (int i = 0; i < COLUMNS; i++)
            columns[i] = strtok_r(i ? NULL : line, " ", &rest);
        if (!columns[COLUMN_INODE] || !has_port(columns[COLUMN_LOCAL], port) ||
            !has_port(columns[COLUMN_PEER], peer_port))
            continue;
        *end = (struct tcp_end){(uid_t)strtoul(columns[COLUMN_OWNER], NULL, 10),
                                strtoull(columns[COLUMN_INODE], NULL, 10),
                                strtol(columns[COLUMN_STATE], NULL, 16) == TCP_ESTABLISHED};
        return true;
    }
    return false;
}

bool tcp_find(uint16_t port, uint16_t peer_port, struct tcp_end *end)
{
    /* The kernel may pass over a line while other connections come and go. */
    for (int tries = 0; tries < 3; tries++) {
        if (find_in("/proc/self/net/tcp", port, peer_port, end) ||
            find_in("/proc/self/net/tcp6", port, peer_port, end))
            return true;
    }
    return false;
}

int tcp_descriptor(pid_t pid, const struct tcp_end *end)
{
    AUTO_FREE char *path = xformat("/proc/%d/fd", pid);
    AUTO_FREE char *wanted = xformat("socket:[%ju]", (uintmax_t)end->inode);
    AUTO_CLOSEDIR DIR *directory = opendir(path);
    for (const struct dirent *entry; directory && (entry = readdir(directory));) {
        char target[64];
        if (proc_link(target, sizeof target, "%s/%s", path, entry->d_name) > 0 &&
            strcmp(target, wanted) == 0)
            return (int)strtol(entry->d_name, NULL, 10);
    }
    return -1;
}
