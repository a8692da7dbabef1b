/* The caller makes and opens each file itself, so the kernel applies its permissions and limits. */
#include "aid/rescue/preload/client.h"

#include "aid/rescue/backing.h"
#include "aid/rescue/names.h"
#include "aid/rescue/preload/settings.h"
#include "aid/rescue/preload/shortcut.h"
#include "aid/rescue/preload/umask.h"

#include <pthread.h>
#include <sys/stat.h>

enum {
    /* A crowded keeper hangs up on callers whose request has not come yet. */
    ATTEMPTS_MAX = 1000
};

#define NO_CANCELLATION CLEANUP(allow_cancellation) int cancellation = forbid_cancellation()

static int forbid_cancellation(void)
{
    int before;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &before);
    return before;
}

static void allow_cancellation(const int *before)
{
    pthread_setcancelstate(*before, &(int){0});
}

static int report_keeper_gone(void)
{
    static const char message[] =
        "loaderlab rescue: the process that keeps shared memory by name has gone. Passing "
        "descriptors still works; opening by name, as the file_system strategy does, will fail.\n";
    static atomic_flag reported = ATOMIC_FLAG_INIT;
    if (!atomic_flag_test_and_set(&reported))
        syscall(SYS_write, STDERR_FILENO, message, sizeof message - 1);
    return KEEPER_GONE;
}

static int connect_to_keeper(void)
{
    const struct settings *settings = settings_get();
    AUTO_CLOSE int link = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0);
    if (link < 0 || TEMP_FAILURE_RETRY(connect(link, (const struct sockaddr *)&settings->address,
                                               settings->address_length)) < 0)
        return -1;
    struct ucred peer;
    if (getsockopt(link, SOL_SOCKET, SO_PEERCRED, &peer, &(socklen_t){sizeof peer}) < 0)
        return -1;
    errno = KEEPER_GONE;
    return peer.uid == settings->keeper_user ? take_fd(&link) : -1;
}

/* Returns an errno, or 0. */
static int ask(const struct request *request, int offered, int *received)
{
    for (int attempt = 0; attempt < ATTEMPTS_MAX; attempt++) {
        int reply;
        AUTO_CLOSE int link = connect_to_keeper();
        if (link >= 0 && protocol_send(link, request, sizeof *request, offered) &&
            protocol_receive(link, &reply, sizeof reply, received))
            return reply;
        if (errno != ECONNRESET && errno != EPIPE)
            return errno == KEEPER_GONE ? report_keeper_gone() : errno;
    }
    return EAGAIN;
}

/* Fetches the table once the process has proved busy, and has the keeper sweep it when need be. */
static void tend_table(struct request *request, bool needs_keeper)
{
    AUTO_CLOSE int table = -1, none = -1;
    request->operation = OPERATION_SHARE_TABLE;
    if (needs_keeper && shortcut_is_due() && ask(request, -1, &table) == 0)
        shortcut_attach(table);
    request->operation = OPERATION_SWEEP;
    if (shortcut_needs_sweep())
        ask(request, -1, &none);
}

/* A duplicate would share its offset, its locks and its right to write with every other user. */
static int reopen(int fd, int flags)
{
    char path[48];
    append_decimal(stpcpy(path, "/proc/self/fd/"), (uint64_t)fd);
    int opened = open(path, (flags & (O_ACCMODE | O_TRUNC)) | O_CLOEXEC);
    bool lacks_proc = opened < 0 && errno == ENOENT;
    if (lacks_proc && (flags & (O_ACCMODE | O_TRUNC)) == O_RDWR)
        return fcntl(fd, F_DUPFD_CLOEXEC, 0);
    return opened;
}

static int make_backing(const struct request *request, const struct object_spec *spec)
{
    const char *directory = settings_get()->directory;
    /* A semaphore is one page, and changes too often for a disk. */
    int fd = !*directory || spec->length ? backing_in_memory(request->name) : -1;
    return fd < 0 && *directory ? backing_in_directory(directory) : fd;
}

/* Returns the caller's descriptor; `kept` becomes one for the keeper. The creator gets the access
 * that it asks for whatever the mode, so the mode is set last. */
static int make(const struct request *request, const struct object_spec *spec, int *kept)
{
    mode_t mode = umask_apply(spec->mode);
    *kept = make_backing(request, spec);
    if (*kept < 0 || (spec->length && write(*kept, spec->contents, spec->length) < 0))
        return -1;
    AUTO_CLOSE int own = reopen(*kept, spec->flags & O_ACCMODE);
    return own < 0 || fchmod(*kept, mode) < 0 ? -1 : take_fd(&own);
}

/* POSIX promises the lowest free descriptor, and ours held lower ones for a moment. */
static int move_to_lowest(int fd)
{
    int other = fd < 0 ? -1 : fcntl(fd, F_DUPFD_CLOEXEC, 0);
    if (other < 0)
        return fd;
    close(other < fd ? fd : other);
    return other < fd ? other : fd;
}

static int open_through_keeper(struct request *request, const struct object_spec *spec)
{
    AUTO_CLOSE int kept = -1, own = -1, existing = -1;
    request->operation = !(spec->flags & O_CREAT) ? OPERATION_OPEN
                         : spec->flags & O_EXCL   ? OPERATION_CREATE
                                                  : OPERATION_OPEN_OR_CREATE;
    if (spec->flags & O_CREAT && (own = make(request, spec, &kept)) < 0)
        return -1;
    int problem = ask(request, kept, &existing);
    if (problem) {
        errno = problem;
        return -1;
    }
    return existing >= 0 ? reopen(existing, spec->flags) : take_fd(&own);
}

/* An OpenMP mark there is only what a dead process with the same PID has left. */
static bool is_taken_outside(const char *name)
{
    char path[sizeof "/dev/shm/" + NAME_MAX];
    stpcpy(stpcpy(path, "/dev/shm/"), name);
    return strncmp(name, OPENMP_PREFIX, strlen(OPENMP_PREFIX)) != 0 && access(path, F_OK) == 0;
}

int client_open(struct request *request, struct object_spec *spec)
{
    NO_CANCELLATION;
    if (spec->flags & O_CREAT && is_taken_outside(request->name)) {
        errno = EEXIST;
        if (spec->flags & O_EXCL)
            return -1;
        spec->flags &= ~O_CREAT;
    }
    int fd = shortcut_open(request->name, spec->flags, spec->mode);
    if (fd >= 0)
        return fd;
    tend_table(request, true);
    return move_to_lowest(open_through_keeper(request, spec));
}

int client_make_unnamed(const struct request *request, const struct object_spec *spec)
{
    NO_CANCELLATION;
    int kept, own = make(request, spec, &kept);
    cleanup_close(&kept);
    return move_to_lowest(own);
}

int client_unlink(struct request *request, int (*unlink_outside)(const char *), const char *name)
{
    NO_CANCELLATION;
    AUTO_CLOSE int none = -1;
    bool is_done = shortcut_unlink(request->name);
    tend_table(request, !is_done);
    if (is_done)
        return 0;
    request->operation = OPERATION_UNLINK;
    int problem = ask(request, -1, &none);
    bool ask_outside = problem == ENOENT || problem == KEEPER_GONE;
    /* The keeper's names went with it, which is all that the caller wants. */
    if (!problem || (ask_outside && unlink_outside(name) == 0) || problem == KEEPER_GONE)
        return 0;
    errno = problem;
    return -1;
}
