/* Built by a test against glibc 2.17, and run by that release's own loader. */
#include <fcntl.h>
#include <gnu/libc-version.h>
#include <semaphore.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

int main(void)
{
    char path[32], object[64] = "";
    snprintf(path, sizeof path, "/proc/self/fd/%d", shm_open("/torch_old", O_RDWR | O_CREAT, 0600));
    if (readlink(path, object, sizeof object - 1) < 0)
        return 1;
    printf("glibc %s: %s\n", gnu_get_libc_version(), object);
    sem_t *semaphore = sem_open("/mp-old", O_CREAT | O_EXCL, 0600, 1);
    return semaphore == SEM_FAILED || sem_trywait(semaphore) < 0 || sem_trywait(semaphore) == 0 ||
           shm_unlink("/torch_old") < 0 || shm_open("/not-rescued", O_RDWR, 0) >= 0;
}
