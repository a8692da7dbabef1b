/* A library, linked to the driver, that calls CUDA and forks while another thread holds a lock and
 * waits for it to finish. Each side waits for the other's word, so the order never varies. */
#include <dlfcn.h>
#include <link.h>
#include <pthread.h>
#include <semaphore.h>
#include <sys/wait.h>
#include <unistd.h>

int cuInit(unsigned flags);
void hold(void);
void await_worker(void);
void await_holder(void);
int hold_linker(void *library);
int hold_library_list(void *unused);
int work_until_released(void);

static sem_t ready, held, done;

__attribute__((constructor)) static void start(void)
{
    sem_init(&ready, 0, 0), sem_init(&held, 0, 0), sem_init(&done, 0, 0);
}

/* Whoever calls this has the lock in question. */
void hold(void)
{
    sem_post(&held);
    sem_wait(&done);
}

/* Called without the GIL. */
int work_until_released(void)
{
    sem_post(&ready);
    sem_wait(&held);
    cuInit(0);
    pid_t child = fork();
    if (child == 0)
        _exit(0);
    waitpid(child, NULL, 0);
    return sem_post(&done);
}

void await_worker(void)
{
    sem_wait(&ready);
}

void await_holder(void)
{
    sem_wait(&held);
}

/* The library's constructor calls hold(). */
int hold_linker(void *library)
{
    return !dlopen(library, RTLD_NOW);
}

static int hold_once(struct dl_phdr_info *library, size_t size, void *unused)
{
    (void)library, (void)size, (void)unused;
    hold();
    return 1;
}

int hold_library_list(void *unused)
{
    return dl_iterate_phdr(hold_once, unused);
}
