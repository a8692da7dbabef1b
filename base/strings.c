#include "base/strings.h"

#include <string.h>

void strings_free(struct strings *list)
{
    for (size_t i = 0; i < list->count; i++)
        free(list->items[i]);
    free(list->items);
    *list = (struct strings){0};
}

void strings_adopt(struct strings *list, char *string)
{
    /* The capacity is implied: it doubles whenever the count reaches a power of two. */
    if ((list->count & (list->count - 1)) == 0)
        list->items = xrealloc(list->items, 2 * list->count + 2, sizeof(char *));
    list->items[list->count++] = string;
    list->items[list->count] = NULL;
}

void strings_add(struct strings *list, const char *string)
{
    strings_adopt(list, xstrdup(string));
}

void strings_add_all(struct strings *list, const char *const *strings)
{
    for (; *strings; strings++)
        strings_add(list, *strings);
}

void strings_extend(struct strings *list, const struct strings *more)
{
    for (size_t i = 0; i < more->count; i++)
        strings_add(list, more->items[i]);
}

void strings_split(struct strings *list, const char *string, char separator)
{
    for (;;) {
        const char *end = strchrnul(string, separator);
        strings_adopt(list, xstrndup(string, (size_t)(end - string)));
        if (!*end)
            return;
        string = end + 1;
    }
}

static int compare_strings(const void *a, const void *b)
{
    return strcmp(*(char *const *)a, *(char *const *)b);
}

void strings_sort(struct strings *list)
{
    if (list->count > 0)
        qsort(list->items, list->count, sizeof(char *), compare_strings);
}

bool strings_contain(const struct strings *list, const char *string)
{
    return list->count > 0 && index_of((const char *const *)list->items, string) >= 0;
}

bool strings_contain_sorted(const struct strings *list, const char *string)
{
    return list->count > 0 &&
           bsearch(&string, list->items, list->count, sizeof string, compare_strings);
}
