#include "lab/judge/inspect/inspector.h"

static void say(struct inspector *inspector, enum finding_kind kind, const char *remedy, char *text)
{
    if (inspector->text && kind <= inspector->kind) {
        free(text);
        return;
    }
    free(inspector->text);
    inspector->kind = kind;
    inspector->text = text;
    inspector->remedy = remedy;
}

void inspector_say(struct inspector *inspector, enum finding_kind kind, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    say(inspector, kind, NULL, xvformat(format, arguments));
    va_end(arguments);
}

void inspector_blame(struct inspector *inspector, const char *remedy, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    say(inspector, FOUND_MISTAKE, remedy, xvformat(format, arguments));
    va_end(arguments);
}

bool is_persistent_stream(const struct pass *pass)
{
    return json_get_bool(pass->facts, "persistent") && pass->sample_count &&
           pass->samples[0].id == NO_ID;
}
