#include "faults/agent/mirror.h"

#include "base/cleanup.h"

#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>

int64_t mirror_correct_ledger(const char *root, const char *ledger, int64_t length)
{
    struct stat status;
    AUTO_CLOSE int fd = open(ledger, O_RDWR | O_CLOEXEC);
    if (fd < 0 || fstat(fd, &status) < 0 || status.st_size < length)
        return length;
    char *start = mmap(NULL, (size_t)length, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    if (start == MAP_FAILED)
        return length;
    char *end = start + length, *to = memmem(start, (size_t)length, root, strlen(root));
    for (char *found = to; found;) {
        char *from = found + strlen(root);
        found = memmem(from, (size_t)(end - from), root, strlen(root));
        size_t kept = (size_t)((found ? found : end) - from);
        to = (char *)memmove(to, from, kept) + kept;
    }
    int64_t left = to ? to - start : length;
    munmap(start, (size_t)length);
    if (left < length)
        TEMP_FAILURE_RETRY(ftruncate(fd, left));
    return left;
}
