#include "aid/monitor/series.h"

#include <math.h>
#include <stdlib.h>

enum {
    PARTS = 4,
    LEAST_POINTS = 10
};

static struct point merge(struct point earlier, struct point later)
{
    return (struct point){later.seconds, fmaxf(earlier.value, later.value)};
}

void series_add(struct series *series, double seconds, double value)
{
    struct point point = {(float)seconds, (float)value}, *points = series->points;
    if (series->count && point.seconds - series->last_began < series->width) {
        points[series->count - 1] = merge(points[series->count - 1], point);
        return;
    }
    if (series->count == SERIES_POINTS) {
        series->count /= 2;
        for (size_t i = 0; i < series->count; i++)
            points[i] = merge(points[2 * i], points[2 * i + 1]);
        series->width = (point.seconds - points[0].seconds) / (float)series->count;
    }
    series->last_began = point.seconds;
    points[series->count++] = point;
}

struct series series_between(const struct series *series, double from, double until)
{
    struct series part = {0};
    for (size_t i = 0; i < series->count; i++) {
        if (series->points[i].seconds >= from && series->points[i].seconds <= until)
            part.points[part.count++] = series->points[i];
    }
    return part;
}

static int compare_values(const void *left, const void *right)
{
    float first = *(const float *)left, second = *(const float *)right;
    return (first > second) - (first < second);
}

static double median(const struct point *points, size_t count)
{
    float values[SERIES_POINTS];
    for (size_t i = 0; i < count; i++)
        values[i] = points[i].value;
    qsort(values, count, sizeof *values, compare_values);
    return (values[(count - 1) / 2] + values[count / 2]) / 2;
}

/* Of the points from `first` on. Medians of equal parts pass over a batch that comes and goes. */
static struct trend trend_from(const struct series *series, size_t first, double least)
{
    size_t size = (series->count - first) / PARTS;
    const struct point *end = series->points + series->count, *start = end - PARTS * size;
    double levels[PARTS], before = 0;
    for (size_t i = 0; i < PARTS; i++)
        levels[i] = median(start + i * size, size);
    for (const struct point *point = series->points; point < start; point++)
        before = fmax(before, point->value);
    double step = (levels[PARTS - 1] - levels[0]) / (PARTS - 1);
    double last = fmaxf(end[-1].value, end[-2].value);
    bool grows =
        step * PARTS >= least && last - before >= least / 2 && last - levels[PARTS - 1] >= step / 8;
    for (size_t i = 1; i < PARTS; i++)
        grows &= levels[i] - levels[i - 1] >= step * 0.4;
    return (struct trend){grows, start->value, last, end[-1].seconds - start->seconds,
                          end[-1].seconds};
}

/* Growth that began late shows only in the last half or quarter. */
struct trend series_trend(const struct series *series, double least)
{
    for (size_t count = series->count; count >= LEAST_POINTS; count /= 2) {
        struct trend trend = trend_from(series, series->count - count * 4 / 5, least);
        if (trend.grows && trend.to > trend.from && trend.seconds > 0)
            return trend;
        if (count < 3 * LEAST_POINTS)
            break;
    }
    return (struct trend){0};
}
