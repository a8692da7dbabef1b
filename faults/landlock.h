/* Landlock, with which a process that has no privilege limits itself and its descendants. */
#pragma once

#include "base/strings.h"

/* The versions that brought what we use. */
enum {
    LANDLOCK_WITH_MOVES = 2,            /* Linux 5.19 */
    LANDLOCK_WITH_TRUNCATE = 3,         /* 6.2 */
    LANDLOCK_WITH_ABSTRACT_SOCKETS = 6, /* 6.12 */
    LANDLOCK_WITH_SOCKET_FILES = 9,     /* 7.1 */
};

/* 0 if the kernel has none, or a container hides it. */
int landlock_version(void);
/* As far as this version can: of the Unix sockets that others made, only those in `sockets` can
 * then be reached; and if `writable` has items, only those directories can be written. */
int landlock_restrict(const struct strings *writable, const char *const *sockets,
                      struct error *err);
