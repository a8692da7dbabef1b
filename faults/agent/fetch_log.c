#include "faults/agent/fetch_log.h"

#include "base/files.h"
#include "faults/agent/event_log.h"
#include "faults/plan.h"

#include <string.h>
#include <xxhash.h>

static FILE *file;

void fetch_log_open(const char *directory)
{
    AUTO_FREE char *path = path_below(directory, FETCH_FILE);
    file = fopen(path, "we");
}

void fetch_log_add(const char *path, struct fetch fetch)
{
    if (!file)
        return;
    const char *slash = strrchr(path, '/'), *name = slash ? slash + 1 : path;
    fetch.path = XXH3_64bits(path, strlen(path));
    fetch.name = XXH3_64bits(name, strlen(name));
    fetch.lines = trial_lines();
    fwrite(&fetch, sizeof fetch, 1, file);
}

void fetch_log_close(void)
{
    cleanup_fclose(&file);
    file = NULL; /* the subject may still be making calls */
}
