#include "faults/sandbox/echo.h"

#include "base/text.h"
#include "base/utf8.h"

#include <fcntl.h>
#include <string.h>

enum {
    UTF8_LONGEST = 4
};

/* A carriage return stays, for progress bars; all other control characters become text. */
static void show(struct echo *echo, const char *bytes, size_t length)
{
    AUTO_TEXT struct text shown = {0};
    for (const char *end = bytes + length, *piece = bytes; piece < end;) {
        const char *carriage = memchr(piece, '\r', (size_t)(end - piece));
        text_add_printable(&shown, piece, (size_t)((carriage ? carriage : end) - piece), true);
        text_add(&shown, carriage ? "\r" : "");
        piece = carriage ? carriage + 1 : end;
    }
    fputs(text_get(&shown), stderr);
    echo->mid_line = bytes[length - 1] != '\n';
    echo->offset += (int64_t)length;
}

void echo_more(struct echo *echo, bool is_last)
{
    AUTO_CLOSE int fd = echo->path ? open(echo->path, O_RDONLY | O_CLOEXEC) : -1;
    char block[65536];
    for (ssize_t got; fd >= 0 && (got = pread(fd, block, sizeof block, echo->offset)) > 0;) {
        /* The rest of its last character may be still to come. */
        size_t length = (size_t)got;
        for (size_t back = 1; back < UTF8_LONGEST && back <= (size_t)got; back++) {
            if ((block[got - back] & 0xc0) == 0xc0 && (!is_last || got == sizeof block) &&
                !utf8_character_length(block + got - back, back))
                length = (size_t)got - back;
        }
        if (length == 0)
            break;
        show(echo, block, length);
    }
    if (is_last && echo->mid_line)
        fputc('\n', stderr);
}
