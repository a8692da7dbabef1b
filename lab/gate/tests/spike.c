/* Takes memory and gives it back at once, in the middle of an idle run.
 *
 *     spike heap MIB      by itself
 *     spike file MIB      by mapping that much of ./big
 *     spike worker MIB    in a fork, which shares 32 MiB with a parent that has 16 MiB more
 *     spike vfork MIB     and keeps it, while a child that has not yet called exec borrows it
 */
#include "base/units.h"

#include <fcntl.h>
#include <sched.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

static void *take(size_t bytes, int file)
{
    void *memory = file < 0 ? mmap(NULL, bytes, PROT_READ | PROT_WRITE,
                                   MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1, 0)
                            : mmap(NULL, bytes, PROT_READ, MAP_SHARED | MAP_POPULATE, file, 0);
    if (memory == MAP_FAILED)
        exit(1);
    return memory;
}

static void idle(void)
{
    usleep(30 * 1000);
}

static int idle_child(void *unused)
{
    (void)unused;
    idle();
    idle();
    return 0;
}

int main(int argc, char **argv)
{
    if (argc != 3)
        return 2;
    size_t bytes = strtoul(argv[2], NULL, 10) * MIB;
    if (strcmp(argv[1], "worker") == 0) {
        int ready[2], status;
        take(32 * MIB, -1);
        if (pipe(ready) < 0)
            return 1;
        if (fork() > 0) {
            take(16 * MIB, -1);
            return write(ready[1], "", 1) != 1 || wait(&status) < 0 || status != 0;
        }
        if (read(ready[0], &(char){0}, 1) != 1)
            return 1;
    }
    if (strcmp(argv[1], "vfork") == 0) {
        static char stack[64 * KIB];
        take(bytes, -1);
        return clone(idle_child, stack + sizeof stack, CLONE_VM | CLONE_VFORK | SIGCHLD, NULL) <
                   0 ||
               wait(NULL) < 0;
    }
    idle();
    if (bytes)
        munmap(take(bytes, strcmp(argv[1], "file") == 0 ? open("big", O_RDONLY) : -1), bytes);
    idle();
    return 0;
}
