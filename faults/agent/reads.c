#include "faults/agent/reads.h"

#include "base/numbers.h"
#include "base/random.h"
#include "faults/agent/trap.h"
#include "observe/proc.h"

#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/uio.h>

enum {
    SHARED_OFFSET = -1,
};

/* Any of the read calls, in one form. */
struct request {
    struct iovec buffers[IOV_MAX];
    size_t count;
    int64_t offset;
    int64_t start;     /* in the file */
    int64_t available; /* what the call would return */
};

static int copy_descriptor(pid_t pid, int fd)
{
    AUTO_CLOSE int process = (int)syscall(SYS_pidfd_open, pid, 0);
    return process < 0 ? -1 : (int)syscall(SYS_pidfd_getfd, process, fd, 0);
}

int reads_check_support(struct error *err)
{
    AUTO_CLOSE int copy = copy_descriptor(getpid(), STDERR_FILENO);
    if (copy < 0)
        return error_errno(err, ERROR_UNSUPPORTED,
                           "short and flip need pidfd_getfd: Linux 5.6, and in a container "
                           "CAP_SYS_PTRACE");
    return 0;
}

/* -1 unless it is a regular file. */
static int64_t file_size(const struct call *call)
{
    char path[64];
    struct stat status;
    snprintf(path, sizeof path, "/proc/%d/fd/%d", call->thread, (int)call->arguments[0]);
    return stat(path, &status) == 0 && S_ISREG(status.st_mode) ? status.st_size : -1;
}

static int64_t requested_offset(const struct call *call)
{
    int number = call->syscall->number;
    return number == SYS_read || number == SYS_readv ? SHARED_OFFSET : (int64_t)call->arguments[3];
}

bool reads_uses_shared_offset(const struct call *call)
{
    return requested_offset(call) == SHARED_OFFSET && file_size(call) > 0;
}

int64_t reads_offset(pid_t thread, int fd)
{
    char info[64];
    proc_read(info, sizeof info, "/proc/%d/fdinfo/%d", thread, fd);
    return proc_field(info, "pos:", 10);
}

static bool decode(const struct call *call, struct request *request)
{
    int64_t size = file_size(call);
    int number = call->syscall->number;
    request->offset = requested_offset(call);
    request->count = number == SYS_read || number == SYS_pread64 ? 0 : call->arguments[2];
    ssize_t table = (ssize_t)(request->count * sizeof(struct iovec));
    if (size <= 0 || request->count > IOV_MAX || request->offset < SHARED_OFFSET)
        return false;
    if (request->count == 0)
        request->buffers[request->count++] =
            (struct iovec){(void *)call->arguments[1], call->arguments[2]};
    else if (call_read_memory(call, call->arguments[1], request->buffers, (size_t)table) != table)
        return false;
    request->start = request->offset == SHARED_OFFSET
                         ? reads_offset(call->thread, (int)call->arguments[0])
                         : request->offset;
    int64_t left = greater(size - request->start, 0);
    uint64_t wanted = 0;
    for (size_t i = 0; i < request->count; i++)
        wanted += request->buffers[i].iov_len;
    request->available = wanted > (uint64_t)left ? left : (int64_t)wanted;
    return true;
}

bool reads_locate(const struct call *call, struct byte_span *span)
{
    struct request request;
    if (!decode(call, &request))
        return false;
    *span = (struct byte_span){request.start, request.start + request.available};
    return true;
}

/* How much the caller gets; 0 if the action would change nothing. */
static int64_t spoiled_length(const struct request *request, const struct fault *fault)
{
    if (fault->action == ACTION_FLIP)
        return request->available;
    if (fault->value == FAULT_NO_VALUE)
        return request->available / 2;
    return fault->value < request->available ? fault->value : 0;
}

bool reads_can_spoil(const struct call *call, const struct fault *fault)
{
    struct request request;
    return decode(call, &request) && spoiled_length(&request, fault) > 0;
}

/* One bit in each of equal stretches, so that no two cancel. */
static struct byte_span flip_bits(unsigned char *bytes, uint64_t length, int64_t value,
                                  uint64_t draw)
{
    uint64_t bits = length * 8, flips = value == FAULT_NO_VALUE ? 1 : (uint64_t)value;
    uint64_t stretch = flips < bits ? bits / flips : 1;
    struct byte_span flipped = {0};
    for (uint64_t i = 0; i < flips && i < bits; i++) {
        uint64_t bit = i * stretch + random_below(&draw, stretch);
        bytes[bit / 8] ^= 1U << bit % 8;
        flipped = (struct byte_span){i ? flipped.from : (int64_t)(bit / 8), (int64_t)(bit / 8) + 1};
    }
    return flipped;
}

bool reads_spoil(int listener, const struct call *call, const struct fault *fault, uint64_t draw,
                 struct byte_span *flipped)
{
    struct request request;
    size_t length = decode(call, &request) ? (size_t)spoiled_length(&request, fault) : 0;
    AUTO_CLOSE int file = copy_descriptor(proc_thread_group(call->thread), (int)call->arguments[0]);
    AUTO_FREE unsigned char *bytes = length ? malloc(length) : NULL;
    if (file < 0 || !bytes)
        return false;
    ssize_t got = preadv2(file, &(struct iovec){bytes, length}, 1, request.offset, 0);
    if (got <= 0)
        return false;
    if (fault->action == ACTION_FLIP)
        *flipped = flip_bits(bytes, (uint64_t)got, fault->value, draw);
    struct iovec local = {bytes, (size_t)got};
    if (trap_is_waiting(listener, call->id) &&
        process_vm_writev(call->thread, &local, 1, request.buffers, request.count, 0) == got &&
        trap_answer(listener, call->id, got))
        return true;
    /* The caller got nothing, so it must not lose these bytes. */
    if (request.offset == SHARED_OFFSET)
        lseek(file, -got, SEEK_CUR);
    return false;
}
