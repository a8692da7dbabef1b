/* Help as --help prints it. */
#include "cli/help_style.h"

#include <string.h>

enum {
    WIDTH = 100,
    MEANING_COLUMN = 26,
};

/* Goes on from column `indent`, and comes back to it on each further line. */
static void print_wrapped(const char *text, int indent)
{
    size_t room = (size_t)(WIDTH - indent);
    for (const char *blank; strlen(text) > room && (blank = memrchr(text, ' ', room + 1));) {
        printf("%.*s\n%*s", (int)(blank - text), text, indent, "");
        text = blank + 1;
    }
    puts(text);
}

static void open_page(const struct command *command, const struct strings *usages)
{
    for (size_t i = 0; i < usages->count; i++)
        printf("%-7s%s\n", i == 0 ? "Usage:" : "", usages->items[i]);
    printf("\n%s.\n", command->summary);
}

static void heading(const char *title)
{
    printf("\n%s:\n", title);
}

static void paragraph(const char *text)
{
    putchar('\n');
    print_wrapped(text, 0);
}

static void entry(const char *term, const char *meaning)
{
    int column = printf("  %s", term);
    if (column + 2 > MEANING_COLUMN) {
        putchar('\n');
        column = 0;
    }
    printf("%*s", MEANING_COLUMN - column, "");
    print_wrapped(meaning, MEANING_COLUMN);
}

static void verbatim(const struct strings *lines)
{
    for (size_t i = 0; i < lines->count; i++)
        printf("  %s\n", lines->items[i]);
}

static void close_page(const struct command *command)
{
    if (command->page)
        printf("\nThe manual has more, in docs/%s.\n", command->page);
}

const struct help_style help_terminal = {open_page, heading,  paragraph,
                                         entry,     verbatim, close_page};
