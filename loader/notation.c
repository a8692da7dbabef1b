#include "loader/notation.h"

#include <ctype.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>

/* `c_before` and `c_after` go around a value. An option that has neither is only ever named. */
static const struct option {
    const char *flag, *python_name, *c_name;
    const char *c_before, *c_after;
    bool is_enum;
} options[] = {
    {"--on-bad", "on_bad", "on_bad", "LL_ON_BAD_", "", true},
    {"--mode", "mode", "mode", "LL_MODE_", "", true},
    {"--transport", "transport", "transport", "LL_TRANSPORT_", "", true},
    {"--label", "label", "label", "\"", "\"", false},
    {"--encoding", "encoding", "encoding", "\"", "\"", false},
    {"--where", "where", "where", "{\"", "\", NULL}", false},
    {"--classes", "classes", "classes", NULL, NULL, false},
    {"--root", "root", "root", NULL, NULL, false},
    {"--max-skips", "max_skips", "max_skips", NULL, NULL, false},
    {"--worker-timeout", "worker_timeout", "worker_timeout_ms", NULL, NULL, false},
};

static bool begins(const char *text, const char *start)
{
    return strncmp(text, start, strlen(start)) == 0;
}

static const struct option *option_at(const char *text)
{
    for (size_t i = 0; i < sizeof options / sizeof *options; i++) {
        if (begins(text, options[i].flag) && strchr(" ,.;", text[strlen(options[i].flag)]))
            return &options[i];
    }
    return NULL;
}

/* A name of the user's may hold spaces, so a value lasts until the sentence goes on. */
static bool ends_value(const char *at)
{
    static const char *const sequels[] = {" if ",  " or ",    " to ", " for ", " and ",
                                          " can ", " names ", ", ",   ";",     ". "};
    for (size_t i = 0; i < sizeof sequels / sizeof *sequels; i++) {
        /* The filter "folder=." ends in its own full stop. */
        if (begins(at, sequels[i]) && !(*at == '.' && at[-1] == '='))
            return true;
    }
    return !*at;
}

struct value {
    const char *start, *end;
    const char *rest; /* of the message */
};

/* `after` follows the flag. The value is empty if the option is only named. */
static struct value value_of(const struct option *option, const char *after)
{
    const struct value none = {after, after, after};
    if (!option->c_before || *after != ' ' || ends_value(after))
        return none;
    bool is_quoted = after[1] == '\'';
    const char *start = after + 1 + is_quoted, *end = start;
    while (!ends_value(end) || (is_quoted && *end && end[-1] != '\''))
        end++;
    if (strcmp(option->flag, "--where") == 0 && !memchr(start, '=', (size_t)(end - start)))
        return none;
    return (struct value){start, end - (is_quoted && end > start && end[-1] == '\''), end};
}

static void write_option(ll_notation notation, const struct option *option, struct value value,
                         char *out, size_t size)
{
    int length = (int)(value.end - value.start);
    bool is_python = notation == LL_NOTATION_PYTHON;
    if (length == 0) {
        snprintf(out, size, "`%s`", is_python ? option->python_name : option->c_name);
    } else if (is_python) {
        snprintf(out, size, "%s=\"%.*s\"", option->python_name, length, value.start);
    } else {
        snprintf(out, size, "%s = %s%.*s%s", option->c_name, option->c_before, length, value.start,
                 option->c_after);
        for (char *at = strchrnul(out, '='); option->is_enum && *at; at++)
            *at = (char)toupper((unsigned char)*at);
    }
}

void notation_apply(ll_notation notation, char *message, size_t size)
{
    if (notation == LL_NOTATION_COMMAND)
        return;
    char original[sizeof(ll_error){0}.message];
    snprintf(original, sizeof original, "%s", message);
    size_t used = 0;
    for (const char *at = original; *at && used + 1 < size;) {
        const struct option *option = at > original && at[-1] == ' ' ? option_at(at) : NULL;
        if (!option) {
            message[used++] = *at++;
            continue;
        }
        struct value value = value_of(option, at + strlen(option->flag));
        write_option(notation, option, value, message + used, size - used);
        used += strlen(message + used);
        at = value.rest;
    }
    message[used] = '\0';
}
