/* A plan file is a header, the numbers as they lie in memory, and then each string with the
 * number of its list before it and a NUL after it: arguments need not be UTF-8, as JSON must. */
#include "faults/plan.h"

#include "base/files.h"

#include <stddef.h>
#include <string.h>

static const char header[] = "loaderlab plan " LOADERLAB_VERSION;
static const size_t lists[] = {
    offsetof(struct plan, command),    offsetof(struct plan, env),
    offsetof(struct plan, env_prefix), offsetof(struct plan, faults),
    offsetof(struct plan, own_data),   offsetof(struct plan, mounts),
    offsetof(struct plan, writable),   offsetof(struct plan, directory),
    offsetof(struct plan, mirror),     offsetof(struct plan, kept),
    offsetof(struct plan, late),       offsetof(struct plan, thumbnails),
    offsetof(struct plan, roots),
};

static struct strings *list_of(const struct plan *plan, size_t number)
{
    return (struct strings *)((char *)plan + lists[number]);
}

void plan_free(struct plan *plan)
{
    for (size_t i = 0; i < ARRAY_LENGTH(lists); i++)
        strings_free(list_of(plan, i));
}

int plan_write(const struct plan *plan, const char *path, struct error *err)
{
    AUTO_TEXT struct text file = {0};
    text_add_bytes(&file, header, sizeof header);
    text_add_bytes(&file, &plan->numbers, sizeof plan->numbers);
    for (size_t i = 0; i < ARRAY_LENGTH(lists); i++) {
        const struct strings *list = list_of(plan, i);
        for (size_t k = 0; k < list->count; k++) {
            text_addf(&file, "%c", (char)('0' + i));
            text_add_bytes(&file, list->items[k], strlen(list->items[k]) + 1);
        }
    }
    return file_write_atomic(path, file.data, file.length, err);
}

int plan_read(const char *path, struct plan *plan, struct error *err)
{
    AUTO_TEXT struct text file = {0};
    if (file_read(path, &file, err) < 0)
        return -1;
    size_t at = sizeof header + sizeof plan->numbers;
    if (file.length < at || memcmp(file.data, header, sizeof header) != 0)
        return error_set(err, ERROR_SYSTEM, "the agent and the command are of different releases");
    memcpy(&plan->numbers, file.data + sizeof header, sizeof plan->numbers);
    for (; at < file.length; at += strlen(file.data + at) + 1) {
        size_t number = (size_t)(file.data[at] - '0');
        if (number >= ARRAY_LENGTH(lists))
            return error_set(err, ERROR_SYSTEM, "the plan %s is damaged", path);
        strings_add(list_of(plan, number), file.data + at + 1);
    }
    return plan->command.count ? 0 : error_set(err, ERROR_SYSTEM, "the plan has no command");
}
