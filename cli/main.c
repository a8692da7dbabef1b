/* The loaderlab command: finds the subcommand and runs it. */
#include "base/interrupt.h"
#include "base/names.h"
#include "base/redact.h"
#include "cli/dispatch.h"
#include "faults/sandbox/store.h"
#include "lab/subjects/python.h"

#include <string.h>

#define COMMAND(name) extern const struct command command_##name;
#include "command_list.inc"
#undef COMMAND

static const struct command *const commands[] = {
#define COMMAND(name) &command_##name,
#include "command_list.inc"
#undef COMMAND
    NULL,
};

static const struct command loaderlab = {
    .name = "",
    .summary = "Break a data loader on purpose, and check every sample that it delivers",
    .usage = "COMMAND [OPTIONS]\n"
             "COMMAND --help\n"
             "--version",
    .details = "The exit status is 0 if all was as expected, 1 if not, 2 for wrong usage or input, "
               "3 if the result is inconclusive, and 77 if it cannot run here.\n"
               "The sandbox of a trial sets limits. It is no defence against hostile code.",
#ifndef FIRST_AID
    .examples = "# Every scenario, on the reference loader or on your own script\n"
                "loaderlab suite\n"
                "loaderlab suite -- python train.py\n"
                "# From a bug report to its cause, and to that failure on demand\n"
                "loaderlab triage report.txt\n"
                "loaderlab reproduce shm-exhausted",
#endif
    .subcommands = commands,
};

static bool asks_for_version(const char *word)
{
    return strcmp(word, "--version") == 0 || strcmp(word, "-V") == 0 ||
           strcmp(word, "version") == 0;
}

#ifndef FIRST_AID
static int print_python(const char *environment, const char *given)
{
    struct error err;
    AUTO_FREE char *python = python_find(environment, given, &err);
    if (!python)
        return command_fail(&err);
    puts(python);
    return STATUS_AS_EXPECTED;
}

/* For the scenarios' library: `--refuse-name WORD WHAT NAME...` says that WORD is none of them. */
static int print_refusal(char **words)
{
    struct error err;
    if (names_find((const char *const *)words + 2, words[0], words[1], &err) < 0)
        puts(err.message);
    return STATUS_AS_EXPECTED;
}
#endif

int main(int argc, char **argv)
{
    if (argc > 1 && asks_for_version(argv[1])) {
        puts("loaderlab " LOADERLAB_VERSION);
        return STATUS_AS_EXPECTED;
    }
    redact_learn(environ);
    redact_learn(argv);
#ifndef FIRST_AID
    if (argc > 2 && strcmp(argv[1], FIND_PYTHON_FLAG) == 0)
        return print_python(argv[2], argv[3]);
    if (argc > 3 && strcmp(argv[1], "--refuse-name") == 0)
        return print_refusal(argv + 2);
    /* For the same library: `--is-slip WORD NAME...` answers by its status, as `test` does. */
    if (argc > 3 && strcmp(argv[1], "--is-slip") == 0)
        return !names_have_slip((const char *const *)argv + 3, argv[2]);
#endif
    int status = dispatch(&loaderlab, argc, argv);
    fflush(stdout);
#ifndef FIRST_AID
    store_of_process_remove();
#endif
    interrupt_finish();
    return status;
}
