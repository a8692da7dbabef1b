/* STORE/KEY/ holds the samples of one folder of results, and a link to that folder. */
#include "lab/suite/samples.h"

#include "base/files.h"

#include <fcntl.h>
#include <inttypes.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <xxhash.h>

#define LOCK "lock"
#define LINK "results"
#define SAMPLE_PREFIX "sample-" /* as scenarios/lib/prepare-data names them */

char *samples_find_store(void)
{
    const char *cache = getenv("XDG_CACHE_HOME"), *home = getenv("HOME");
    if (cache && *cache == '/')
        return xformat("%s/loaderlab/samples", cache);
    if (home && *home == '/' && access(home, W_OK) == 0)
        return xformat("%s/.cache/loaderlab/samples", home);
    return xformat("%s/loaderlab_samples_of_%u", directory_of_temporaries(), geteuid());
}

static int open_lock(const char *store)
{
    struct stat status;
    /* In /tmp, somebody else could have made it. */
    if (lstat(store, &status) < 0)
        return -1;
    if (!S_ISDIR(status.st_mode) || status.st_uid != geteuid()) {
        errno = EPERM;
        return -1;
    }
    AUTO_FREE char *path = path_below(store, LOCK);
    return chmod(store, 0700) < 0 ? -1 : open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0600);
}

static int enter(struct samples *samples, const char *store, const char *results, struct error *err)
{
    if (directory_make(store, err) < 0)
        return -1;
    AUTO_CLOSE int lock = open_lock(store);
    if (lock < 0 || !(samples->store = realpath(store, NULL)))
        return error_errno(err, ERROR_INPUT, "%s", store);
    samples->lock = take_fd(&lock);
    /* Some network file systems have no locks. There nothing is ever removed. */
    TEMP_FAILURE_RETRY(flock(samples->lock, LOCK_SH));
    samples->directory =
        xformat("%s/%016" PRIx64, samples->store, XXH3_64bits(results, strlen(results)));
    AUTO_FREE char *link = path_below(samples->directory, LINK);
    if (directory_make(samples->directory, err) < 0)
        return -1;
    if (symlink(results, link) < 0 && errno != EEXIST)
        return error_errno(err, ERROR_INPUT, "%s", link);
    return 0;
}

int samples_open(struct samples *samples, const char *results, struct error *err)
{
    AUTO_FREE char *store = samples_find_store();
    if (enter(samples, store, results, err) == 0)
        return 0;
    err->kind = ERROR_INPUT;
    return error_prefix(err, "no place for a sample of --data (XDG_CACHE_HOME chooses it)");
}

static bool has_record_with(const char *directory, const char *records, const char *words)
{
    struct error unreadable;
    AUTO_FREE char *folder = xformat("%s/" LINK "/%s", directory, records);
    AUTO_STRINGS struct strings names = {0};
    directory_list(folder, &names, &unreadable);
    for (size_t i = 0; i < names.count; i++) {
        AUTO_FREE char *path = path_below(folder, names.items[i]);
        AUTO_TEXT struct text record = {0};
        if (ends_with(path, ".json") && file_read(path, &record, &unreadable) == 0 &&
            strstr(text_get(&record), words))
            return true;
    }
    return false;
}

static void remove_unneeded(const char *directory)
{
    struct error unreadable;
    AUTO_STRINGS struct strings names = {0};
    directory_list(directory, &names, &unreadable);
    bool is_needed = false;
    for (size_t i = 0; i < names.count; i++) {
        const char *name = names.items[i];
        if (!starts_with(name, SAMPLE_PREFIX))
            continue;
        AUTO_FREE char *sample = path_below(directory, name);
        if (has_record_with(directory, "records", name) ||
            has_record_with(directory, "previous/records", name))
            is_needed = true;
        else
            directory_remove(sample);
    }
    if (!is_needed)
        directory_remove(directory);
}

void samples_close(struct samples *samples)
{
    AUTO_FREE char *usual = samples_find_store();
    const char *store = samples->store ? samples->store : usual;
    AUTO_CLOSE int lock = samples->store ? samples->lock : open_lock(store);
    struct error unreadable;
    AUTO_STRINGS struct strings names = {0};
    if (lock >= 0 && flock(lock, LOCK_EX | LOCK_NB) == 0)
        directory_list(store, &names, &unreadable);
    for (size_t i = 0; i < names.count; i++) {
        AUTO_FREE char *directory = path_below(store, names.items[i]);
        AUTO_FREE char *link = path_below(directory, LINK);
        if (path_exists(link))
            remove_unneeded(directory);
    }
    free(samples->store);
    free(samples->directory);
    *samples = (struct samples){0};
}
