#include "cli/command.h"

#include "base/files.h"
#include "base/redact.h"

#include <stdarg.h>
#include <string.h>

const char *command_word(const struct command *command)
{
    const char *blank = strrchr(command->name, ' ');
    return blank ? blank + 1 : command->name;
}

char *command_title(const struct command *command, char separator)
{
    char *title = xformat("loaderlab%s%s", *command->name ? " " : "", command->name);
    for (char *blank = title; (blank = strchr(blank, ' ')); blank++)
        *blank = separator;
    return title;
}

int command_fail(const struct error *err)
{
    AUTO_TEXT struct text line = {0};
    AUTO_FREE char *message = redact_string(err->message);
    text_add_printable(&line, message, strlen(message), false);
    fprintf(stderr, "loaderlab: %s\n", text_get(&line));
    return (int)err->kind;
}

void (*command_on_usage_error)(void);

void command_usage_error(const char *format, ...)
{
    struct error err = {.kind = ERROR_INPUT};
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(err.message, sizeof err.message, format, arguments);
    va_end(arguments);
    if (command_on_usage_error)
        command_on_usage_error();
    exit(command_fail(&err));
}

FILE *command_text_stream(const char *json_path)
{
    return json_path && strcmp(json_path, "-") == 0 ? stderr : stdout;
}

int command_write_json(const char *json_path, const json_t *value, struct error *err)
{
    if (!json_path)
        return 0;
    AUTO_FREE char *json = json_dumps(value, JSON_INDENT(2) | JSON_REAL_PRECISION(9));
    if (!json)
        return error_set(err, ERROR_SYSTEM, "cannot encode the result as JSON");
    AUTO_FREE char *document = xformat("%s\n", json);
    if (strcmp(json_path, "-") != 0)
        return file_write_atomic(json_path, document, strlen(document), err);
    if (fputs(document, stdout) < 0 || fflush(stdout) != 0)
        return error_errno(err, ERROR_SYSTEM, "cannot write to standard output");
    return 0;
}
