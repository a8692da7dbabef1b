#include "aid/rescue/preload/settings.h"

#include "base/preload.h"

#include <errno.h>
#include <gnu/libc-version.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#pragma weak gnu_get_libc_version

static struct settings settings;
static bool loaded;

static void copy_variable(char *to, size_t size, const char *name)
{
    const char *value = getenv(name);
    if (value && strlen(value) < size)
        memcpy(to, value, strlen(value) + 1);
}

static void read_environment(void)
{
    const char *socket_name = getenv(RESCUE_SOCKET_VARIABLE), *key = getenv(RESCUE_KEY_VARIABLE);
    const char *user = getenv(RESCUE_USER_VARIABLE);
    if (!socket_name || !user || !key || strlen(key) != RESCUE_KEY_LENGTH)
        return;
    settings.address_length = protocol_address(socket_name, &settings.address);
    memcpy(settings.key, key, RESCUE_KEY_LENGTH);
    /* Not strtoul, which glibc 2.38's headers turn into a new symbol. */
    for (; *user; user++)
        settings.keeper_user = settings.keeper_user * 10 + (uid_t)(*user - '0');
    copy_variable(settings.prefixes, sizeof settings.prefixes, RESCUE_PREFIXES_VARIABLE);
    copy_variable(settings.directory, sizeof settings.directory, RESCUE_DIRECTORY_VARIABLE);
}

/* Before main, while there is one thread and the program has not yet changed its environment. */
__attribute__((constructor)) static void load(void)
{
    if (loaded)
        return;
    int saved = errno;
    read_environment();
    settings.shm_open = dlsym(RTLD_NEXT, "shm_open");
    settings.shm_unlink = dlsym(RTLD_NEXT, "shm_unlink");
    settings.sem_open = dlsym(RTLD_NEXT, "sem_open");
    settings.sem_close = dlsym(RTLD_NEXT, "sem_close");
    settings.sem_unlink = dlsym(RTLD_NEXT, "sem_unlink");
    settings.sem_init = dlsym(RTLD_NEXT, "sem_init");
    settings.statvfs64 = dlsym(RTLD_NEXT, "statvfs64");
    loaded = true;
    errno = saved;
}

/* Another library's constructor may call before ours has run. */
const struct settings *settings_get(void)
{
    load();
    return &settings;
}

static bool has_listed_prefix(const char *name)
{
    const char *prefix = settings_get()->prefixes;
    for (const char *end; (end = strchr(prefix, '/')); prefix = end + 1) {
        if (strncmp(name, prefix, (size_t)(end - prefix)) == 0)
            return true;
    }
    return false;
}

/* The library is built for glibc's structures. A musl program that the command starts keeps its own
 * functions, and is told so the first time that it matters. */
static bool check_c_library(void)
{
    static const char message[] =
        "loaderlab rescue: this program is built for musl, and rescue works only with glibc. Its "
        "shared memory stays in /dev/shm.\n";
    static atomic_flag reported = ATOMIC_FLAG_INIT;
    if (!gnu_get_libc_version && !atomic_flag_test_and_set(&reported))
        syscall(SYS_write, STDERR_FILENO, message, sizeof message - 1);
    return gnu_get_libc_version != NULL;
}

bool settings_claim(const char *kind, const char *name, struct request *request)
{
    name += strspn(name, "/");
    if (!*name || strchr(name, '/') || strlen(kind) + strlen(name) > NAME_MAX ||
        !has_listed_prefix(name) || !check_c_library())
        return false;
    memset(request, 0, sizeof *request);
    memcpy(request->key, settings.key, sizeof request->key);
    stpcpy(stpcpy(request->name, kind), name);
    return true;
}
