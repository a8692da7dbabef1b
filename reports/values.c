#include "reports/values.h"

#include <math.h>

void values_add(struct values *series, double value)
{
    series->items = xrealloc(series->items, series->count + 1, sizeof *series->items);
    series->items[series->count++] = value;
}

static int compare_values(const void *left, const void *right)
{
    double a = *(const double *)left, b = *(const double *)right;
    return (a > b) - (a < b);
}

double *values_sorted(const struct values *series)
{
    double *copy = xcalloc(series->count, sizeof *copy);
    for (size_t i = 0; i < series->count; i++)
        copy[i] = series->items[i];
    qsort(copy, series->count, sizeof *copy, compare_values);
    return copy;
}

double values_median(const struct values *series)
{
    size_t count = series->count;
    AUTO_FREE double *sorted = values_sorted(series);
    return count > 0 ? (sorted[(count - 1) / 2] + sorted[count / 2]) / 2 : NAN;
}

json_t *values_json(const struct values *series)
{
    json_t *array = json_array();
    for (size_t i = 0; i < series->count; i++)
        json_array_append_new(array, json_real(series->items[i]));
    return array;
}
