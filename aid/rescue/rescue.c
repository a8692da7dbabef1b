#include "aid/rescue/rescue.h"

#include "aid/rescue/backing.h"
#include "aid/rescue/descriptors.h"
#include "aid/rescue/keeper.h"
#include "aid/rescue/names.h"
#include "base/files.h"
#include "base/resources.h"

#include <libgen.h>

enum {
    /* Not the hard limit, which can be a billion: some programs close every possible descriptor. */
    COMMAND_DESCRIPTORS = 65536
};

/* PyTorch's and MXNet's batches; the SharedMemory (which holds Grain's) and the semaphores of
 * Python's multiprocessing; and OpenMP's mark. */
static const char *const usual_prefixes[] = {"torch_", "mx_", "psm_", "mp-", OPENMP_PREFIX, NULL};

static int choose_prefixes(const struct rescue_options *options, struct strings *prefixes,
                           struct error *err)
{
    strings_add_all(prefixes, options->all ? (const char *const[]){"", NULL} : usual_prefixes);
    for (size_t i = 0; i < options->also.count; i++) {
        const char *given = options->also.items[i], *prefix = given + strspn(given, "/");
        if (!*prefix || strpbrk(prefix, "/*"))
            return error_set(err, ERROR_INPUT,
                             "--also '%s': give the start of a name in /dev/shm, such as batch_",
                             given);
        strings_add(prefixes, prefix);
    }
    AUTO_TEXT struct text list = {0};
    for (size_t i = 0; i < prefixes->count; i++)
        text_addf(&list, "%s/", prefixes->items[i]);
    if (list.length > RESCUE_PREFIXES_MAX)
        return error_set(err, ERROR_INPUT, "--also: the prefixes are too many; use --all");
    setenv(RESCUE_PREFIXES_VARIABLE, text_get(&list), true);
    return 0;
}

/* Tried now: later, the failure would come from deep inside a worker. */
static int choose_backing(const char *directory, struct rescue *rescue, struct error *err)
{
    AUTO_CLOSE int trial = -1;
    if (!directory) {
        unsetenv(RESCUE_DIRECTORY_VARIABLE);
        if ((trial = backing_in_memory("trial")) < 0)
            return error_errno(err, ERROR_UNSUPPORTED, "use --dir PATH, since memfd_create fails");
        return 0;
    }
    if (access(directory, F_OK) < 0 && directory_make(directory, err) < 0) {
        err->kind = ERROR_INPUT;
        return error_prefix(err, "--dir");
    }
    rescue->directory = realpath(directory, NULL);
    if (!rescue->directory || (trial = backing_in_directory(rescue->directory)) < 0)
        return error_errno(err, ERROR_INPUT, "--dir %s: cannot make a file there", directory);
    void *page = mmap(NULL, 1, PROT_READ | PROT_WRITE, MAP_SHARED, trial, 0);
    if (page == MAP_FAILED)
        return error_errno(err, ERROR_INPUT, "--dir %s: its files cannot be shared as memory",
                           directory);
    munmap(page, 1);
    /* The keeper holds files by such handles alone, which some FUSE file systems do not count. */
    AUTO_CLOSE int handle = backing_reopen(trial, O_PATH);
    cleanup_close(&trial);
    if (handle < 0 || (trial = backing_reopen(handle, O_RDWR)) < 0)
        return error_errno(err, ERROR_INPUT, "--dir %s: it does not keep files that have no name",
                           directory);
    setenv(RESCUE_DIRECTORY_VARIABLE, rescue->directory, true);
    return 0;
}

/* Last, since some libraries insist on being the first to be preloaded. */
static void append_to_variable(const char *name, const char *item)
{
    const char *before = getenv(name);
    AUTO_FREE char *value = before && *before ? xformat("%s:%s", before, item) : xstrdup(item);
    setenv(name, value, true);
}

static int preload_library(struct error *err)
{
    AUTO_FREE char *library = resource_path("lib/loaderlab/librescue.so", err);
    if (!library)
        return -1;
    if (strpbrk(library, ":;$"))
        return error_set(err, ERROR_UNSUPPORTED,
                         "%s cannot be preloaded: move it to a path without ':', ';' or '$'",
                         library);
    /* LD_PRELOAD is split at spaces, and the search path is not. */
    bool has_space = strchr(library, ' ');
    append_to_variable("LD_PRELOAD", has_space ? strrchr(library, '/') + 1 : library);
    if (has_space)
        append_to_variable("LD_LIBRARY_PATH", dirname(library));
    return 0;
}

static char *random_word(struct error *err)
{
    unsigned char bytes[RESCUE_KEY_LENGTH / 2];
    AUTO_CLOSE int source = open("/dev/urandom", O_RDONLY | O_CLOEXEC);
    if (source < 0 || read(source, bytes, sizeof bytes) != sizeof bytes) {
        error_errno(err, ERROR_SYSTEM, "cannot read /dev/urandom");
        return NULL;
    }
    struct text word = {0};
    for (size_t i = 0; i < sizeof bytes; i++)
        text_addf(&word, "%02x", bytes[i]);
    return text_take(&word);
}

static int start_keeper(struct rescue *rescue, struct error *err)
{
    AUTO_FREE char *key = random_word(err), *unique = random_word(err);
    if (!key || !unique)
        return -1;
    rescue->socket_name = xformat("loaderlab-rescue-%s", unique);
    struct sockaddr_un address;
    socklen_t length = protocol_address(rescue->socket_name, &address);
    AUTO_CLOSE int listener = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    if (listener < 0 || bind(listener, (struct sockaddr *)&address, length) < 0 ||
        listen(listener, SOMAXCONN) < 0)
        return error_errno(err, ERROR_SYSTEM, "cannot make a local socket");
    AUTO_FREE char *user = xformat("%u", geteuid());
    setenv(RESCUE_SOCKET_VARIABLE, rescue->socket_name, true);
    setenv(RESCUE_KEY_VARIABLE, key, true);
    setenv(RESCUE_USER_VARIABLE, user, true);
    return keeper_start(listener, key, err);
}

int rescue_prepare(const struct rescue_options *options, struct rescue *rescue, struct error *err)
{
    rescue->descriptor_limit = (long)descriptors_raise_limit(COMMAND_DESCRIPTORS);
    if (choose_prefixes(options, &rescue->prefixes, err) < 0 || preload_library(err) < 0 ||
        choose_backing(options->directory, rescue, err) < 0)
        return -1;
    return start_keeper(rescue, err);
}

void rescue_free(struct rescue *rescue)
{
    free(rescue->socket_name);
    free(rescue->directory);
    strings_free(&rescue->prefixes);
}
