/* How the parts of a help page are written. help.c decides what they are, and their order. */
#pragma once

#include "cli/command.h"

struct help_style {
    void (*open)(const struct command *command, const struct strings *usages);
    void (*heading)(const char *title);
    void (*paragraph)(const char *text);
    void (*entry)(const char *term, const char *meaning);
    void (*verbatim)(const struct strings *lines);
    void (*close)(const struct command *command);
};

extern const struct help_style help_terminal, help_man;
