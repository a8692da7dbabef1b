#include "reports/subjects.h"

static struct subject_notes *notes_for(struct subjects *subjects, const struct record *record)
{
    const char *name = board_column_of(record).subject;
    name = *name ? name : "the subject";
    for (size_t i = 0; i < subjects->count; i++) {
        if (strcmp(subjects->items[i].name, name) == 0)
            return &subjects->items[i];
    }
    subjects->items = xrealloc(subjects->items, subjects->count + 1, sizeof *subjects->items);
    subjects->items[subjects->count] = (struct subject_notes){.name = name};
    return &subjects->items[subjects->count++];
}

static void add_found(struct subject_notes *subject, const struct strings *found)
{
    for (size_t i = 0; i < found->count; i++) {
        if (!strings_contain(&subject->found, found->items[i]))
            strings_add(&subject->found, found->items[i]);
    }
}

struct subjects subjects_find(const struct board *board)
{
    struct subjects subjects = {0};
    struct record *const *records = board->records.items;
    for (size_t i = 0; i < board->records.count;) {
        const struct record *first = records[i];
        struct subject_notes *subject = notes_for(&subjects, first);
        bool applies = false;
        for (; i < board->records.count && board_same_scenario(first, records[i]); i++) {
            applies |= !board_is_inapplicable(records[i]);
            add_found(subject, &records[i]->suite.found);
        }
        if (!applies)
            strings_add(&subject->inapplicable, first->summary);
    }
    for (size_t i = 0; i < subjects.count; i++)
        strings_sort(&subjects.items[i].inapplicable);
    return subjects;
}

void subjects_free(struct subjects *subjects)
{
    for (size_t i = 0; i < subjects->count; i++) {
        strings_free(&subjects->items[i].found);
        strings_free(&subjects->items[i].inapplicable);
    }
    free(subjects->items);
}

char *subject_found_heading(const struct subject_notes *subject)
{
    return xformat("What the suite found out about %s", subject->name);
}

char *subject_inapplicable_line(const struct subject_notes *subject)
{
    size_t count = subject->inapplicable.count;
    return xformat("%zu %s not apply to %s", count, count == 1 ? "scenario does" : "scenarios do",
                   subject->name);
}
