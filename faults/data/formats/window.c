#include "faults/data/formats/window.h"

#include "faults/data/formats/inflater.h"

#include <string.h>
#include <sys/param.h>
#include <sys/stat.h>

enum {
    BUFFER_BYTES = 64 << 10,
    /* After a jump, only a header may be wanted. */
    BYTES_AFTER_JUMP = 4 << 10,
};

struct window {
    int fd;
    const uint8_t *memory;
    struct inflater *inflater;
    int64_t size, fetched;
    int64_t start, length; /* of what the buffer holds */
    uint8_t buffer[BUFFER_BYTES];
};

struct window *window_on_file(int fd)
{
    struct stat status;
    struct window *window = xcalloc(1, sizeof *window);
    window->fd = fd;
    window->size = fstat(fd, &status) == 0 ? MIN(status.st_size, WINDOW_LIMIT) : 0;
    return window;
}

struct window *window_on_memory(const uint8_t *data, size_t length)
{
    struct window *window = xcalloc(1, sizeof *window);
    window->memory = data;
    window->size = (int64_t)length;
    return window;
}

struct window *window_on_compressed(const uint8_t *data, size_t length)
{
    struct window *window = xcalloc(1, sizeof *window);
    window->inflater = inflater_open(data, length);
    window->size = WINDOW_LIMIT;
    return window;
}

void window_free(struct window **window)
{
    if (*window)
        inflater_free(&(*window)->inflater);
    free(take_pointer(window));
}

int64_t window_size(const struct window *window)
{
    return window->size;
}

int64_t window_fetched(const struct window *window)
{
    return window->fetched;
}

/* Half of the buffer is kept at each step, since parsers look back a little. */
static void inflate_to(struct window *window, int64_t offset)
{
    if (offset < window->start) {
        inflater_rewind(window->inflater);
        window->start = window->length = 0;
    }
    while (offset >= window->start + window->length) {
        int64_t kept = MIN(window->length, BUFFER_BYTES / 2);
        memmove(window->buffer, window->buffer + window->length - kept, (size_t)kept);
        window->start += window->length - kept;
        size_t got = inflater_read(window->inflater, window->buffer + kept, BUFFER_BYTES / 2);
        window->length = kept + (int64_t)got;
        if (got == 0)
            return;
    }
}

static void fetch(struct window *window, int64_t offset)
{
    bool follows = offset >= window->start && offset < window->start + 2 * window->length;
    size_t wanted = (size_t)MIN(follows ? BUFFER_BYTES : BYTES_AFTER_JUMP, window->size - offset);
    ssize_t got = (ssize_t)wanted;
    if (window->memory)
        memcpy(window->buffer, window->memory + offset, wanted);
    else
        got = TEMP_FAILURE_RETRY(pread(window->fd, window->buffer, wanted, offset));
    window->start = offset;
    window->length = MAX(got, 0);
    window->fetched += window->length;
}

static bool is_buffered(const struct window *window, int64_t offset)
{
    return offset >= window->start && offset < window->start + window->length;
}

size_t window_view(struct window *window, int64_t offset, const uint8_t **bytes)
{
    *bytes = window->buffer;
    if (offset < 0 || offset >= window->size)
        return 0;
    if (window->inflater)
        inflate_to(window, offset);
    else if (!is_buffered(window, offset))
        fetch(window, offset);
    if (!is_buffered(window, offset))
        return 0;
    *bytes += offset - window->start;
    return (size_t)(window->start + window->length - offset);
}

bool window_read(struct window *window, int64_t offset, void *bytes, size_t length)
{
    for (size_t done = 0, step; done < length; done += step) {
        const uint8_t *view;
        step = window_view(window, offset + (int64_t)done, &view);
        if (step == 0)
            return false;
        step = MIN(step, length - done);
        memcpy((uint8_t *)bytes + done, view, step);
    }
    return true;
}

int64_t window_number(struct window *window, int64_t offset, size_t width)
{
    uint64_t number = 0;
    if (!window_read(window, offset, &number, width))
        return -1;
    number = le64toh(number);
    return number < (uint64_t)WINDOW_LIMIT ? (int64_t)number : -1;
}

bool window_holds(struct window *window, int64_t offset, const char *bytes, size_t length)
{
    for (size_t i = 0; i < length; i++) {
        if (window_number(window, offset + (int64_t)i, 1) != (uint8_t)bytes[i])
            return false;
    }
    return true;
}

bool window_reaches(struct window *window, int64_t end)
{
    return window->inflater ? window_number(window, end - 1, 1) >= 0 : end <= window->size;
}
