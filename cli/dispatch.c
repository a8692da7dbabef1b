#include "cli/dispatch.h"

#include "base/names.h"
#include "cli/complete.h"
#include "cli/help.h"

#include <string.h>

static const struct command *find(const struct command *self, const char *word)
{
    for (const struct command *const *command = self->subcommands; *command; command++) {
        if (strcmp(word, command_word(*command)) == 0)
            return *command;
    }
    return NULL;
}

static void add_names(const struct command *self, struct strings *names)
{
    for (const struct command *const *command = self->subcommands; *command; command++)
        strings_add(names, command_word(*command));
}

static _Noreturn void refuse(const struct command *self, const char *word)
{
    AUTO_STRINGS struct strings names = {0};
    add_names(self, &names);
    AUTO_FREE char *title = command_title(self, ' ');
    if (!word && !*self->name)
        command_usage_error("no command given; see 'loaderlab --help'");
    if (!word)
        command_usage_error("'%s' needs %s; see '%s --help'", title, names_join(&names), title);
    if (*word == '-')
        command_usage_error("%s is out of place: a command comes first; see '%s --help'", word,
                            title);
    struct error err;
    names_refuse(&names, word, "a command", &err);
    exit(command_fail(&err));
}

static int complete(const struct command *self, int argc, char **argv)
{
    if (argc > 3 && strcmp(argv[2], "help") == 0) {
        argv[2] = argv[1];
        argc--, argv++;
    }
    if (argc > 3) {
        const struct command *command = find(self, argv[2]);
        if (!command)
            return STATUS_AS_EXPECTED;
        /* "FLAG NAME WORD..." goes on as "NAME FLAG WORD...". */
        char *flag = argv[1];
        argv[1] = argv[2];
        argv[2] = flag;
        return command->run(command, argc - 1, argv + 1);
    }
    const char *word = argc > 2 ? argv[2] : "";
    AUTO_STRINGS struct strings names = {0};
    if (*word != '-')
        add_names(self, &names);
    else
        STRINGS_ADD(&names, "--help", *self->name ? NULL : "--version");
    complete_print_words(&names, word);
    return STATUS_AS_EXPECTED;
}

int dispatch(const struct command *self, int argc, char **argv)
{
    if (argc < 2)
        refuse(self, NULL);
    if (strcmp(argv[1], COMPLETE_FLAG) == 0)
        return complete(self, argc, argv);
    /* "help WORD..." is "WORD... --help". */
    if (strcmp(argv[1], "help") == 0) {
        static char help_flag[] = "--help";
        memmove(argv + 1, argv + 2, (size_t)(argc - 2) * sizeof *argv);
        argv[argc - 1] = help_flag;
    }
    const char *word = argv[1];
    if (help_serve(word, self, NULL))
        return STATUS_AS_EXPECTED;
    const struct command *command = find(self, word);
    if (!command)
        refuse(self, word);
    return command->run(command, argc - 1, argv + 1);
}
