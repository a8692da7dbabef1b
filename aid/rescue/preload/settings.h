/* What the launcher has told the library, and the functions that the library stands before. */
#pragma once

#include "aid/rescue/protocol.h"

#include <semaphore.h>
#include <sys/mman.h>
#include <sys/statvfs.h>

struct settings {
    struct sockaddr_un address;
    socklen_t address_length;
    char key[RESCUE_KEY_LENGTH];
    uid_t keeper_user;
    char prefixes[RESCUE_PREFIXES_MAX + 1]; /* "" if nothing is to be rescued */
    char directory[PATH_MAX];               /* "" for memory */

    __typeof__(shm_open) *shm_open;
    __typeof__(shm_unlink) *shm_unlink;
    __typeof__(sem_open) *sem_open;
    __typeof__(sem_close) *sem_close;
    __typeof__(sem_unlink) *sem_unlink;
    __typeof__(sem_init) *sem_init;
    __typeof__(statvfs64) *statvfs64;
};

const struct settings *settings_get(void);
/* Whether `name` is one to rescue; if so, fills in the request's name, with `kind` before it.
 * Invalid names are not, so that the C library gives its own errors for them. */
bool settings_claim(const char *kind, const char *name, struct request *request);
