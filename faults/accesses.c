#include "faults/accesses.h"

#include "base/files.h"
#include "faults/plan.h"

#include <inttypes.h>

void access_write(FILE *file, const struct access *access)
{
    fprintf(file, "%c%" PRId64 " %s%c", access->kind, access->lines, access->path, '\0');
}

struct access_reader access_reader_open(const char *files)
{
    AUTO_FREE char *path = path_below(files, ACCESS_FILE);
    return (struct access_reader){.file = fopen(path, "re")};
}

bool access_reader_next(struct access_reader *reader, struct access *access)
{
    if (!reader->file || getdelim(&reader->entry, &reader->capacity, '\0', reader->file) < 4)
        return false;
    char *rest;
    access->kind = (enum access_kind)reader->entry[0];
    access->lines = strtoll(reader->entry + 1, &rest, 10);
    access->path = rest + (*rest == ' ');
    return true;
}

void access_reader_close(struct access_reader *reader)
{
    cleanup_fclose(&reader->file);
    free(reader->entry);
}
