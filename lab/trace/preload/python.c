/* The calling thread's Python frames, read without the GIL. They cannot change while the thread is
 * in here, and nothing here allocates or counts references. */
#include "base/cleanup.h"
#include "base/preload.h"
#include "lab/trace/preload/tracer.h"

#include <fcntl.h>
#include <limits.h>
#include <stdatomic.h>
#include <stdint.h>
#include <string.h>

/* CPython can dump a stack in that way, for faulthandler, but four releases hide the function.
 * These are the offsets in their structures, which are frozen within a release. */
static const struct layout {
    const char *release;
    const char *line_function;
    size_t thread_frame, frame_caller, frame_code;
    size_t code_file; /* the function's name follows it */
} layouts[] = {
    {"3.9.", "PyFrame_GetLineNumber", 24, 24, 32, 104},
    {"3.10.", "PyFrame_GetLineNumber", 24, 24, 32, 104},
    {"3.13.", "PyUnstable_InterpreterFrame_GetLine", 72, 8, 0, 112},
    {"3.14.", "PyUnstable_InterpreterFrame_GetLine", 72, 8, 0, 112},
};

enum {
    OBJECT_TYPE = 8,
    FREE_THREADING_HEADER = 16, /* such builds put this much more at the start of each object */
    POINTER_TAGS = 3,
};

static atomic_bool is_found;
static struct {
    int (*is_initialised)(void);
    void *(*this_thread)(void);
    void (*dump_stack)(int fd, void *thread);
    /* The rest is for the releases that lack dump_stack. */
    const struct layout *layout;
    size_t extra_header;
    void *code_type;
    int (*line_of)(void *frame);
    ssize_t (*length_of)(void *string);
    uint32_t (*character_of)(void *string, ssize_t index);
} python;

static void *find(const char *name)
{
    return real_dlsym()(RTLD_DEFAULT, name);
}

void python_look_up(void)
{
    const char *(*get_version)(void) = is_found ? NULL : find("Py_GetVersion");
    if (!get_version)
        return;
    const char *version = get_version();
    python.is_initialised = find("Py_IsInitialized");
    python.this_thread = find("PyGILState_GetThisThreadState");
    void *public_dump = find("PyUnstable_DumpTraceback");
    python.dump_stack = public_dump ? public_dump : find("_Py_DumpTraceback");
    for (size_t i = 0; i < ARRAY_LENGTH(layouts); i++) {
        if (strncmp(version, layouts[i].release, strlen(layouts[i].release)) == 0) {
            python.layout = &layouts[i];
            python.line_of = find(layouts[i].line_function);
        }
    }
    python.extra_header = strstr(version, "free-threading") ? FREE_THREADING_HEADER : 0;
    python.code_type = find("PyCode_Type");
    python.length_of = find("PyUnicode_GetLength");
    python.character_of = find("PyUnicode_ReadChar");
    is_found = python.is_initialised && python.this_thread;
}

/* As UTF-8. Python keeps a path's undecodable bytes as the surrogates from U+DC80. */
static char *put_character(char *out, uint32_t code)
{
    int following = (code >= 0x80) + (code >= 0x800) + (code >= 0x10000);
    if (following == 0 || (code >= 0xdc80 && code <= 0xdcff)) {
        *out++ = (char)code;
        return out;
    }
    *out++ = (char)(0xff80 >> following | code >> 6 * following);
    while (following-- > 0)
        *out++ = (char)(0x80 | (code >> 6 * following & 0x3f));
    return out;
}

static void *pointer_at(const void *structure, size_t offset)
{
    char *pointer = *(char *const *)((const char *)structure + offset);
    return pointer - ((uintptr_t)pointer & POINTER_TAGS);
}

static void copy_string(void *string, char *out, size_t size)
{
    const char *last = out + size - sizeof(uint32_t) - 1;
    for (ssize_t i = 0; i < python.length_of(string) && out <= last; i++)
        out = put_character(out, python.character_of(string, i));
    *out = '\0';
}

static void add_walked_frames(void *thread, struct stack *stack)
{
    const struct layout *layout = python.layout;
    void *frame = pointer_at(thread, layout->thread_frame);
    for (int i = 0; frame && i < FRAMES_MAX; i++, frame = pointer_at(frame, layout->frame_caller)) {
        /* The interpreter's own frames have no code, or no line. */
        const char *code = (char *)pointer_at(frame, layout->frame_code) + python.extra_header;
        if (pointer_at(code, OBJECT_TYPE) != python.code_type || python.line_of(frame) <= 0)
            continue;
        char file[PATH_MAX], function[NAME_MAX];
        copy_string(pointer_at(code, layout->code_file), file, sizeof file);
        copy_string(pointer_at(code, layout->code_file + sizeof code), function, sizeof function);
        stack_add_frame(stack, "p%d %s %s", python.line_of(frame), function, file);
    }
}

/* A dump writes all but printable ASCII as \xNN, \uNNNN or \UNNNNNNNN. */
static char *unescape(char *text)
{
    static const char hex[] = "0123456789abcdef";
    char *out = text;
    for (const char *in = text; *in;) {
        size_t digits = *in != '\\'    ? 0
                        : in[1] == 'x' ? 2
                        : in[1] == 'u' ? 4
                        : in[1] == 'U' ? 8
                                       : 0;
        if (!digits || strspn(in + 2, hex) < digits) {
            *out++ = *in++;
            continue;
        }
        uint32_t code = 0;
        for (in += 2; digits-- > 0; in++)
            code = code * 16 + (uint32_t)(strchr(hex, *in) - hex);
        out = put_character(out, code);
    }
    *out = '\0';
    return text;
}

/* Ends `text` at the separator, and returns what follows that. NULL if either is missing. */
static char *split(char *text, const char *separator)
{
    char *found = text ? strstr(text, separator) : NULL;
    if (!found)
        return NULL;
    *found = '\0';
    return found + strlen(separator);
}

/* Its lines are `  File "FILE", line LINE in FUNCTION`. What does not fit in the pipe is lost. */
static void add_dumped_frames(void *thread, struct stack *stack)
{
    int ends[2];
    if (pipe2(ends, O_CLOEXEC | O_NONBLOCK) < 0)
        return;
    AUTO_CLOSE int reader = ends[0], writer = ends[1];
    python.dump_stack(writer, thread);
    char dump[sizeof stack->text] = "";
    if (read(reader, dump, sizeof dump - 1) < 0)
        return;
    for (char *row = dump, *next; (next = split(row, "\n")); row = next) {
        char *file = split(row, "File \""), *line = split(file, "\", line ");
        char *function = split(line, " in ");
        if (function)
            stack_add_frame(stack, "p%s %s %s", line, unescape(function), unescape(file));
    }
}

void python_add_frames(struct stack *stack)
{
    void *thread = is_found && python.is_initialised() ? python.this_thread() : NULL;
    if (thread && python.line_of)
        add_walked_frames(thread, stack);
    else if (thread && python.dump_stack)
        add_dumped_frames(thread, stack);
}
