#include "base/progress.h"

#include "base/clock.h"
#include "base/text.h"

#include <inttypes.h>
#include <string.h>

enum {
    BAR_WIDTH = 24
};
#define REDRAW_INTERVAL (100 * MILLISECOND)
#define LOG_INTERVAL (10 * SECOND)

struct progress progress_start(const char *label, int64_t total)
{
    bool terminal = isatty(STDERR_FILENO);
    return (struct progress){.label = label,
                             .total = total,
                             .terminal = terminal,
                             .next_draw = terminal ? 0 : clock_now() + LOG_INTERVAL};
}

void progress_update(struct progress *progress, int64_t done, const char *detail)
{
    int64_t now = clock_now();
    if (now < progress->next_draw)
        return;
    progress->next_draw = now + (progress->terminal ? REDRAW_INTERVAL : LOG_INTERVAL);

    AUTO_TEXT struct text line = {0};
    text_addf(&line, "%s [", progress->label);
    for (int64_t i = 0; i < BAR_WIDTH; i++)
        text_add(&line, i * progress->total < done * BAR_WIDTH ? "#" : "-");
    text_addf(&line, "] %" PRId64 "/%" PRId64 " ", done, progress->total);
    if (detail)
        text_add_printable(&line, detail, strlen(detail), false);
    /* Wrapping is off while the bar is drawn, or a long one could not be erased. */
    if (progress->terminal)
        fprintf(stderr, "\r\033[K\033[?7l%s\033[?7h", text_get(&line));
    else
        fprintf(stderr, "%s\n", text_get(&line));
    progress->drawn = progress->terminal;
}

void progress_clear(struct progress *progress)
{
    if (!progress->drawn)
        return;
    fputs("\r\033[K", stderr);
    progress->drawn = false;
    progress->next_draw = 0;
}

struct short_text progress_time_left(int64_t duration)
{
    static const struct {
        const char *name;
        int64_t length;
    } units[] = {
        {"s", SECOND}, {"min", 60 * SECOND}, {"h", 3600 * SECOND}, {"days", 86400 * SECOND}};
    size_t unit = 0;
    while (unit + 1 < ARRAY_LENGTH(units) && duration >= 2 * units[unit + 1].length)
        unit++;
    int64_t count = duration > 0 ? (duration - 1) / units[unit].length + 1 : 1;
    struct short_text left;
    snprintf(left.text, sizeof left.text, "about %d %s left", (int)count, units[unit].name);
    return left;
}
