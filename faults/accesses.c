#include "faults/accesses.h"

#include "base/files.h"
#include "faults/plan.h"

#include <ctype.h>
#include <inttypes.h>
#include <string.h>

void access_write(FILE *file, const struct access *access)
{
    fprintf(file, "%c%" PRId64 " %s%c", access->kind, access->lines, access->path, '\0');
}

struct access_reader access_reader_open(const char *files)
{
    AUTO_FREE char *path = path_below(files, ACCESS_FILE);
    return (struct access_reader){.file = fopen(path, "re")};
}

static bool parse(char *entry, struct access *access)
{
    static const char kinds[] = {ACCESS_OPENED, ACCESS_LOOKED, ACCESS_MISSING, ACCESS_SERVED,
                                 ACCESS_LINKED};
    if (!memchr(kinds, entry[0], sizeof kinds) || !isdigit((unsigned char)entry[1]))
        return false;
    char *rest;
    access->kind = (enum access_kind)entry[0];
    access->lines = strtoll(entry + 1, &rest, 10);
    access->path = rest + 1;
    return *rest == ' ';
}

/* An agent that was killed may have left half an entry, whose path would name another file. */
bool access_reader_next(struct access_reader *reader, struct access *access)
{
    while (reader->file && getdelim(&reader->entry, &reader->capacity, '\0', reader->file) > 0) {
        if (!feof(reader->file) && parse(reader->entry, access))
            return true;
    }
    return false;
}

void access_reader_close(struct access_reader *reader)
{
    cleanup_fclose(&reader->file);
    free(reader->entry);
}
