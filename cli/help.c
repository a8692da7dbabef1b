#include "cli/help.h"

#include "base/names.h"
#include "cli/help_style.h"

#include <string.h>

static struct strings lines_of(const char *text)
{
    struct strings lines = {0};
    if (text)
        strings_split(&lines, text, '\n');
    return lines;
}

static void print_opening(const struct help_style *style, const struct command *command)
{
    AUTO_FREE char *title = command_title(command, ' ');
    AUTO_STRINGS struct strings forms = lines_of(command->usage);
    AUTO_STRINGS struct strings usages = {0};
    for (size_t i = 0; i < forms.count; i++)
        strings_adopt(&usages, xformat("%s %s", title, forms.items[i]));
    style->open(command, &usages);
    AUTO_STRINGS struct strings paragraphs = lines_of(command->details);
    for (size_t i = 0; i < paragraphs.count; i++)
        style->paragraph(paragraphs.items[i]);
}

static void print_option(const struct help_style *style, const struct option_spec *spec)
{
    AUTO_FREE char *term = spec->implied      ? xformat("--%s[=%s]", spec->name, spec->value_name)
                           : spec->value_name ? xformat("--%s %s", spec->name, spec->value_name)
                                              : xformat("--%s", spec->name);
    if (!spec->choices) {
        style->entry(term, spec->help);
        return;
    }
    AUTO_STRINGS struct strings choices = {0};
    strings_add_all(&choices, spec->choices);
    AUTO_FREE char *joined = names_join(&choices);
    const char *bracket = strstr(spec->help, " (");
    int before = bracket ? (int)(bracket - spec->help) : (int)strlen(spec->help);
    AUTO_FREE char *meaning =
        xformat("%.*s: %s%s", before, spec->help, joined, spec->help + before);
    style->entry(term, meaning);
}

static void print_options(const struct help_style *style, const struct option_spec *const *tables)
{
    const char *group = NULL;
    for (; *tables; tables++) {
        for (const struct option_spec *spec = *tables; spec->name; spec++) {
            const char *heading = spec->heading ? spec->heading : group ? group : "Options";
            if (!group || strcmp(heading, group) != 0)
                style->heading(heading);
            group = heading;
            print_option(style, spec);
        }
    }
}

static void print_page(const struct help_style *style, const struct command *command,
                       const struct option_spec *const *tables)
{
    print_opening(style, command);
    if (command->subcommands) {
        style->heading("Commands");
        for (const struct command *const *each = command->subcommands; *each; each++)
            style->entry(command_word(*each), (*each)->summary);
    }
    if (tables)
        print_options(style, tables);
    AUTO_STRINGS struct strings examples = lines_of(command->examples);
    if (examples.count > 0) {
        style->heading("Examples");
        style->verbatim(&examples);
    }
    style->close(command);
}

bool help_serve(const char *word, const struct command *command,
                const struct option_spec *const *tables)
{
    bool as_man = strcmp(word, "--help=man") == 0;
    if (!as_man && strcmp(word, "--help") != 0 && strcmp(word, "-h") != 0)
        return false;
    print_page(as_man ? &help_man : &help_terminal, command, tables);
    return true;
}
