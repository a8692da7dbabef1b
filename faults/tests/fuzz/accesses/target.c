/* An access log, which the subject can write to. Each entry that is given out is whole, and reads
 * the same once it has been written again.
 * Parser: faults/accesses.c */
#include "base/tests/fuzz/fuzz.h"
#include "faults/accesses.h"
#include "faults/plan.h"

#include <string.h>

/* Returns how many entries it has. */
static size_t copy_log(const void *bytes, size_t length, char **copy, size_t *copy_length)
{
    free(fuzz_write(ACCESS_FILE, bytes, length));
    AUTO_ACCESS_READER struct access_reader reader = access_reader_open(fuzz_directory());
    FILE *file = open_memstream(copy, copy_length);
    size_t count = 0;
    for (struct access access; access_reader_next(&reader, &access); count++) {
        REQUIRE(access.kind && strchr("osmgl", (int)access.kind) && access.lines >= 0);
        REQUIRE(memmem(bytes, length, access.path, strlen(access.path) + 1));
        access_write(file, &access);
    }
    fclose(file);
    return count;
}

bool fuzz_one(const uint8_t *bytes, size_t length)
{
    AUTO_FREE char *first = NULL, *second = NULL;
    size_t first_length, second_length;
    size_t count = copy_log(bytes, length, &first, &first_length);
    REQUIRE(copy_log(first, first_length, &second, &second_length) == count);
    REQUIRE(first_length == second_length && memcmp(first, second, first_length) == 0);
    return count > 0;
}
