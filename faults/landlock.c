#include "faults/landlock.h"

#include <fcntl.h>
#include <linux/landlock.h>
#include <stdint.h>
#include <sys/prctl.h>
#include <sys/syscall.h>

/* These are newer than some distributions' headers. */
#define ACCESS_MOVE (UINT64_C(1) << 13)
#define ACCESS_TRUNCATE (UINT64_C(1) << 14)
#define ACCESS_SOCKET_FILE (UINT64_C(1) << 16)
#define SCOPE_ABSTRACT_SOCKETS UINT64_C(1)
struct ruleset {
    uint64_t files, network, scopes;
};

#define ACCESS_WRITE                                                                               \
    (LANDLOCK_ACCESS_FS_WRITE_FILE | LANDLOCK_ACCESS_FS_REMOVE_DIR |                               \
     LANDLOCK_ACCESS_FS_REMOVE_FILE | LANDLOCK_ACCESS_FS_MAKE_CHAR | LANDLOCK_ACCESS_FS_MAKE_DIR | \
     LANDLOCK_ACCESS_FS_MAKE_REG | LANDLOCK_ACCESS_FS_MAKE_SOCK | LANDLOCK_ACCESS_FS_MAKE_FIFO |   \
     LANDLOCK_ACCESS_FS_MAKE_BLOCK | LANDLOCK_ACCESS_FS_MAKE_SYM)

int landlock_version(void)
{
    long version = syscall(SYS_landlock_create_ruleset, NULL, 0, LANDLOCK_CREATE_RULESET_VERSION);
    return version < 0 ? 0 : (int)version;
}

/* A path that does not exist needs no rule. */
static int allow(int rules, const char *path, uint64_t access)
{
    AUTO_CLOSE int fd = open(path, O_PATH | O_CLOEXEC);
    struct landlock_path_beneath_attr rule = {.allowed_access = access, .parent_fd = fd};
    if (fd < 0 || !access)
        return 0;
    return (int)syscall(SYS_landlock_add_rule, rules, LANDLOCK_RULE_PATH_BENEATH, &rule, 0);
}

int landlock_restrict(const struct strings *writable, const char *const *sockets, struct error *err)
{
    int version = landlock_version();
    uint64_t writes = version == 0 || writable->count == 0 ? 0
                      : version < LANDLOCK_WITH_TRUNCATE   ? ACCESS_WRITE
                                                           : ACCESS_WRITE | ACCESS_TRUNCATE;
    uint64_t connects = version >= LANDLOCK_WITH_SOCKET_FILES ? ACCESS_SOCKET_FILE : 0;
    if (!writes && !connects)
        return 0;
    /* Any rule on files forbids moves between directories, unless they are allowed outright. */
    uint64_t moves = version >= LANDLOCK_WITH_MOVES ? ACCESS_MOVE : 0;
    struct ruleset ruleset = {
        .files = writes | connects | moves,
        .scopes = version >= LANDLOCK_WITH_ABSTRACT_SOCKETS ? SCOPE_ABSTRACT_SOCKETS : 0};
    AUTO_CLOSE int rules = (int)syscall(SYS_landlock_create_ruleset, &ruleset, sizeof ruleset, 0);
    int result = rules < 0 ? -1 : allow(rules, "/", moves);
    for (size_t i = 0; result == 0 && i < writable->count; i++)
        result = allow(rules, writable->items[i], writes);
    for (; result == 0 && *sockets; sockets++)
        result = allow(rules, *sockets, connects);
    if (result < 0 || prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) < 0 ||
        syscall(SYS_landlock_restrict_self, rules, 0) < 0)
        return error_errno(err, ERROR_SYSTEM, "Landlock cannot confine the subject");
    return 0;
}
