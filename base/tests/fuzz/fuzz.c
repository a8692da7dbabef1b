#include "base/tests/fuzz/fuzz.h"

#include "base/files.h"

#include <fcntl.h>
#include <string.h>

#define FILL "{{fill}}"

enum {
    MOST_FILLS = 4,
    FILL_UNIT = 32 << 10,
    FILL_SHORTFALL = 8,
};

static char *directory;

void fuzz_fail(const char *file, int line, const char *condition)
{
    fprintf(stderr, "%s:%d: this does not hold: %s\n", file, line, condition);
    abort();
}

static void remove_directory(void)
{
    cleanup_temporary_directory(&directory);
}

const char *fuzz_directory(void)
{
    struct error err;
    if (!directory) {
        directory = directory_make_temporary(&err);
        REQUIRE(directory && atexit(remove_directory) == 0);
    }
    return directory;
}

char *fuzz_write(const char *name, const void *bytes, size_t length)
{
    char *path = xformat("%s/%s", fuzz_directory(), name);
    /* Not O_TRUNC, after which ext4 sends the file to the disk. */
    AUTO_CLOSE int fd = open(path, O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
    REQUIRE(fd >= 0 && write_all(fd, bytes, length) == 0 && ftruncate(fd, (off_t)length) == 0);
    return path;
}

struct text fuzz_stretch(const uint8_t *bytes, size_t length)
{
    static char filler[FILL_UNIT];
    if (!filler[0])
        memset(filler, 'x', sizeof filler);
    struct text text = {0};
    const uint8_t *end = bytes + length, *fill;
    for (int i = 0; i < MOST_FILLS && (fill = memmem(bytes, end - bytes, FILL, strlen(FILL)));
         i++) {
        text_add_bytes(&text, bytes, fill - bytes);
        text_add_bytes(&text, filler, FILL_UNIT - (text.length + FILL_SHORTFALL) % FILL_UNIT);
        bytes = fill + strlen(FILL);
    }
    text_add_bytes(&text, bytes, end - bytes);
    return text;
}

bool fuzz_is_printable(const struct text *text)
{
    AUTO_TEXT struct text printable = {0};
    text_add_printable(&printable, text_get(text), text->length, true);
    return printable.length == text->length;
}
