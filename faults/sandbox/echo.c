#include "faults/sandbox/echo.h"

#include "base/redact.h"

#include <fcntl.h>
#include <string.h>

/* A carriage return stays, for progress bars; all other control characters become text. */
static void show(struct echo *echo, const char *bytes, size_t length)
{
    AUTO_TEXT struct text shown = {0};
    AUTO_TEXT struct text redacted = {0};
    redact_text(&redacted, bytes, length);
    for (const char *piece = redacted.data, *end = piece + redacted.length; piece < end;) {
        const char *carriage = memchr(piece, '\r', (size_t)(end - piece));
        text_add_printable(&shown, piece, (size_t)((carriage ? carriage : end) - piece), true);
        text_add(&shown, carriage ? "\r" : "");
        piece = carriage ? carriage + 1 : end;
    }
    fputs(text_get(&shown), stderr);
    echo->mid_line = bytes[length - 1] != '\n';
    echo->offset += (int64_t)length;
}

/* The length up to and with the last of these `ends`; 0 if there is none. */
static size_t length_through(const char *bytes, size_t length, const char *ends)
{
    while (length > 0 && !(bytes[length - 1] && strchr(ends, bytes[length - 1])))
        length--;
    return length;
}

void echo_more(struct echo *echo, bool is_last)
{
    AUTO_CLOSE int fd = echo->path ? open(echo->path, O_RDONLY | O_CLOEXEC) : -1;
    char block[65536];
    for (ssize_t got; fd >= 0 && (got = pread(fd, block, sizeof block, echo->offset)) > 0;) {
        /* Half a line may hold half a secret, so it waits for its end. Only a line longer than the
         * block is cut, between words if it has any. */
        bool is_full = got == sizeof block;
        size_t length = is_last && !is_full ? (size_t)got : length_through(block, got, "\r\n");
        if (length == 0 && is_full)
            length = length_through(block, got, " ,") ?: sizeof block;
        if (length == 0)
            break;
        show(echo, block, length);
    }
    if (is_last && echo->mid_line)
        fputc('\n', stderr);
}
