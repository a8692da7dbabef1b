/* Named semaphores, which glibc keeps in /dev/shm without calling shm_open. Python's queues and
 * locks are made of them, so they decide whether workers start where /dev/shm is full or absent. */
#include "aid/rescue/preload/client.h"
#include "aid/rescue/preload/settings.h"
#include "base/cleanup.h"
#include "base/preload.h"

#include <fcntl.h>
#include <pthread.h>
#include <stdarg.h>
#include <sys/stat.h>
#include <sys/syscall.h>

/* POSIX gives each semaphore one address in a process, however often it is opened. */
struct mapping {
    struct mapping *next;
    sem_t *semaphore;
    dev_t device;
    ino_t inode;
    size_t opens;
};

static struct mapping *mappings;
static pthread_mutex_t mappings_lock = PTHREAD_MUTEX_INITIALIZER;

static void lock(void)
{
    pthread_mutex_lock(&mappings_lock);
}

static void unlock(void)
{
    pthread_mutex_unlock(&mappings_lock);
}

/* What pthread_atfork calls. It is weak so that the library loads on musl (see settings.c). */
// NOLINTNEXTLINE(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp)
__attribute__((weak)) int __register_atfork(void (*prepare)(void), void (*parent)(void),
                                            void (*child)(void), void *library);

/* So that no child starts with the lock held by a thread that it does not have. */
__attribute__((constructor)) static void guard_forks(void)
{
    if (__register_atfork)
        __register_atfork(lock, unlock, unlock, NULL);
}

static sem_t *find_or_map(int fd, const struct stat *file)
{
    for (struct mapping *known = mappings; known; known = known->next) {
        if (known->device == file->st_dev && known->inode == file->st_ino) {
            known->opens++;
            return known->semaphore;
        }
    }
    AUTO_FREE struct mapping *fresh = malloc(sizeof *fresh);
    sem_t *semaphore =
        fresh ? mmap(NULL, sizeof(sem_t), PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0) : MAP_FAILED;
    if (semaphore == MAP_FAILED)
        return SEM_FAILED;
    *fresh = (struct mapping){mappings, semaphore, file->st_dev, file->st_ino, 1};
    mappings = take_pointer(&fresh);
    return semaphore;
}

static sem_t *map(int fd)
{
    struct stat file;
    /* fstat has been a function of glibc only since 2.33. */
    if (syscall(SYS_fstat, fd, &file) < 0)
        return SEM_FAILED;
    lock();
    sem_t *semaphore = find_or_map(fd, &file);
    unlock();
    return semaphore;
}

/* False if it is not one of ours. */
static bool release(const sem_t *semaphore)
{
    for (struct mapping **link = &mappings; *link; link = &(*link)->next) {
        struct mapping *mapping = *link;
        if (mapping->semaphore != semaphore)
            continue;
        if (--mapping->opens == 0) {
            *link = mapping->next;
            munmap(mapping->semaphore, sizeof(sem_t));
            free(mapping);
        }
        return true;
    }
    return false;
}

EXPORTED sem_t *sem_open(const char *name, int oflag, ...)
{
    va_list arguments;
    va_start(arguments, oflag);
    mode_t mode = oflag & O_CREAT ? va_arg(arguments, mode_t) : 0;
    unsigned value = oflag & O_CREAT ? va_arg(arguments, unsigned) : 0;
    va_end(arguments);
    const struct settings *settings = settings_get();
    struct request request;
    if (!settings_claim("sem.", name, &request))
        return settings->sem_open(name, oflag, mode, value);

    sem_t initial = {0};
    if (settings->sem_init(&initial, true, value) < 0)
        return SEM_FAILED;
    struct object_spec spec = {O_RDWR | (oflag & (O_CREAT | O_EXCL)), mode, &initial,
                               sizeof initial};
    AUTO_CLOSE int fd = client_open(&request, &spec);
    if (fd >= 0)
        return map(fd);
    bool ask_outside = errno == KEEPER_GONE || (errno == ENOENT && !(spec.flags & O_CREAT));
    return ask_outside ? settings->sem_open(name, oflag, mode, value) : SEM_FAILED;
}

EXPORTED int sem_close(sem_t *sem)
{
    lock();
    bool ours = release(sem);
    unlock();
    return ours ? 0 : settings_get()->sem_close(sem);
}

EXPORTED int sem_unlink(const char *name)
{
    struct request request;
    if (!settings_claim("sem.", name, &request))
        return settings_get()->sem_unlink(name);
    return client_unlink(&request, settings_get()->sem_unlink, name);
}
