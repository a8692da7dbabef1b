/* Help in the macros of man(7), which the build keeps as the man pages. */
#include "cli/help_style.h"

#include <ctype.h>
#include <string.h>

/* One line that roff shows as it is, so that a command can be pasted. */
static void print_text(const char *text)
{
    static const char special[] = "-\\'\"`~^";
    static const char *const escapes[] = {"\\-",   "\\e",   "\\(aq", "\\(dq",
                                          "\\(ga", "\\(ti", "\\(ha"};
    if (*text == '.')
        fputs("\\&", stdout);
    for (; *text; text++) {
        const char *found = strchr(special, *text);
        if (found)
            fputs(escapes[found - special], stdout);
        else
            putchar(*text);
    }
    putchar('\n');
}

static void print_capitals(const char *text)
{
    for (; *text; text++)
        putchar(toupper((unsigned char)*text));
}

static void heading(const char *title)
{
    fputs(".SH ", stdout);
    print_capitals(title);
    putchar('\n');
}

static void paragraph(const char *text)
{
    puts(".PP");
    print_text(text);
}

static void entry(const char *term, const char *meaning)
{
    fputs(".TP\n.B ", stdout);
    print_text(term);
    print_text(meaning);
}

static void verbatim(const struct strings *lines)
{
    puts(".nf");
    for (size_t i = 0; i < lines->count; i++)
        print_text(lines->items[i]);
    puts(".fi");
}

static void open_page(const struct command *command, const struct strings *usages)
{
    AUTO_FREE char *name = command_title(command, '-');
    fputs(".TH ", stdout);
    print_capitals(name);
    /* With no date, so that builds are repeatable; and with no hyphens added to options. */
    puts(" 1 \"\" \"loaderlab " LOADERLAB_VERSION "\"\n.nh\n.ad l");
    heading("Name");
    AUTO_FREE char *summary = xformat("%s - %s", name, command->summary);
    print_text(summary);
    heading("Synopsis");
    verbatim(usages);
    heading("Description");
    AUTO_FREE char *sentence = xformat("%s.", command->summary);
    print_text(sentence);
}

static void close_page(const struct command *command)
{
    heading("See also");
    if (!command->subcommands)
        puts(".BR loaderlab (1)");
    for (const struct command *const *each = command->subcommands; each && *each; each++) {
        AUTO_FREE char *name = command_title(*each, '-');
        printf(".BR %s (1)%s\n", name, each[1] ? "," : "");
    }
    if (command->page) {
        AUTO_FREE char *pointer = xformat("The manual has more, in docs/%s.", command->page);
        paragraph(pointer);
    }
}

const struct help_style help_man = {open_page, heading, paragraph, entry, verbatim, close_page};
