/* The caller makes and opens each file itself, so the kernel applies its permissions and limits.
 *
 * Closing any descriptor of a file releases the process's fcntl locks on it, except one that was
 * opened with O_PATH. So only such handles pass between the caller and the keeper, and once an
 * object has a name, nothing here closes another kind.
 */
#include "aid/rescue/preload/client.h"

#include "aid/rescue/backing.h"
#include "aid/rescue/names.h"
#include "aid/rescue/preload/settings.h"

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

/* umask() can only read it by changing it, under the feet of other threads. */
static mode_t read_umask(void)
{
    static const char label[] = "\nUmask:\t";
    char status[256] = "";
    AUTO_CLOSE int fd = open("/proc/self/status", O_RDONLY | O_CLOEXEC);
    const char *digit =
        fd >= 0 && read(fd, status, sizeof status - 1) > 0 ? strstr(status, label) : NULL;
    if (!digit)
        return S_IRWXG | S_IRWXO;
    mode_t mask = 0;
    for (digit += strlen(label); *digit >= '0' && *digit <= '7'; digit++)
        mask = mask * 8 + (mode_t)(*digit - '0');
    return mask;
}

static bool set_mode(int fd, mode_t mode)
{
    mode &= ALLPERMS & ~read_umask();
    /* The sysctl vm.memfd_noexec forbids execute bits, and shm_open must not fail over them. */
    return fchmod(fd, mode) == 0 || (errno == EPERM && fchmod(fd, mode & DEFFILEMODE) == 0);
}

static int make_backing(const struct request *request, const struct object_spec *spec)
{
    const char *directory = settings_get()->directory;
    /* A semaphore is one page, and changes too often for a disk. */
    int fd = !*directory || spec->length ? backing_in_memory(request->name) : -1;
    return fd < 0 && *directory ? backing_in_directory(directory) : fd;
}

/* The creator gets the access that it asks for whatever the mode, so the mode is set last. */
static int make(const struct request *request, const struct object_spec *spec)
{
    AUTO_CLOSE int fd = make_backing(request, spec);
    if (fd < 0 || (spec->length && write(fd, spec->contents, spec->length) < 0))
        return -1;
    if ((spec->flags & O_ACCMODE) != O_RDWR) {
        /* It keeps the number, since POSIX promises the lowest that was free. */
        AUTO_CLOSE int limited = backing_reopen(fd, spec->flags & O_ACCMODE);
        if (limited < 0 || dup3(limited, fd, O_CLOEXEC) < 0)
            return -1;
    }
    return set_mode(fd, spec->mode) ? take_fd(&fd) : -1;
}

static int make_handle(int fd)
{
    int handle = backing_reopen(fd, O_PATH);
    bool lacks_proc = handle < 0 && errno == ENOENT;
    return lacks_proc ? fcntl(fd, F_DUPFD_CLOEXEC, 0) : handle;
}

static int open_existing(struct request *request, int handle, int flags)
{
    flags &= O_ACCMODE | O_TRUNC;
    int fd = backing_reopen(handle, flags);
    bool lacks_proc = fd < 0 && errno == ENOENT;
    if (lacks_proc) {
        request->operation = OPERATION_OPEN;
        request->flags = flags;
        errno = ask(request, -1, &fd);
    }
    return fd;
}

static int open_through_keeper(struct request *request, const struct object_spec *spec)
{
    AUTO_CLOSE int made = -1, offered = -1, existing = -1;
    request->flags = O_PATH;
    request->operation = !(spec->flags & O_CREAT) ? OPERATION_OPEN
                         : spec->flags & O_EXCL   ? OPERATION_CREATE
                                                  : OPERATION_OPEN_OR_CREATE;
    if (spec->flags & O_CREAT) {
        made = make(request, spec);
        if (made < 0 || (offered = make_handle(made)) < 0)
            return -1;
    }
    int problem = ask(request, offered, &existing);
    if (problem) {
        errno = problem;
        return -1;
    }
    if (existing < 0)
        return take_fd(&made);
    cleanup_close(&made); /* its number is the lowest */
    return open_existing(request, existing, spec->flags);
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
    return open_through_keeper(request, spec);
}

int client_make_unnamed(const struct request *request, const struct object_spec *spec)
{
    NO_CANCELLATION;
    return make(request, spec);
}

int client_unlink(struct request *request, int (*unlink_outside)(const char *), const char *name)
{
    NO_CANCELLATION;
    AUTO_CLOSE int none = -1;
    request->operation = OPERATION_UNLINK;
    int problem = ask(request, -1, &none);
    bool ask_outside = problem == ENOENT || problem == KEEPER_GONE;
    /* The keeper's names went with it, which is all that the caller wants. */
    if (!problem || (ask_outside && unlink_outside(name) == 0) || problem == KEEPER_GONE)
        return 0;
    errno = problem;
    return -1;
}
