#include "lab/trace/frames.h"

#include "base/files.h"
#include "faults/sandbox/spawn.h"

#include <fnmatch.h>
#include <string.h>

enum relevance {
    IN_LIBRARY,
    IN_PROGRAM, /* native, with no line: perhaps a statically linked runtime */
    IN_USERS_SOURCE,
};

static const char *const libraries[] = {"*/site-packages/*",
                                        "*/dist-packages/*",
                                        "*/lib*/python3*/*",
                                        "<frozen *",
                                        "*/loaderlab/_*.py",
                                        "*/loaderlab/watching.py",
                                        "*/inject/sitecustomize.py",
                                        "*/libcuda.so*",
                                        "*/libcudart.so*",
                                        "*/libc.so*",
                                        "*/ld-linux*"};

static bool is_library(const char *file)
{
    for (size_t i = 0; i < ARRAY_LENGTH(libraries); i++) {
        if (fnmatch(libraries[i], file, 0) == 0)
            return true;
    }
    return false;
}

/* "FILE:LINE in FUNCTION", or NULL. */
static char *find_source(const char *object, const char *address)
{
    AUTO_FREE char *addr2line = program_find("addr2line");
    AUTO_TEXT struct text said = {0};
    AUTO_FREE char *number = xformat("0x%s", address);
    if (!addr2line || !SPAWN_AND_WAIT(&said, addr2line, "-Cfp", "-e", object, number))
        return NULL;
    char *at = said.data ? strstr(said.data, " at ") : NULL;
    char *remark = at ? strstr(at, " (discriminator") : NULL;
    if (remark)
        *remark = '\0';
    if (!at || ends_with(at, ":?") || ends_with(at, ":0"))
        return NULL;
    return xformat("%s in %.*s", at + strlen(" at "), (int)(at - said.data), said.data);
}

static char *describe_frame(const char *frame, bool files_are_ours, enum relevance *relevance)
{
    AUTO_FREE char *copy = xstrdup(frame);
    char *file = copy;
    const char *number = strsep(&file, " ") + (*frame != '\0'), *function = strsep(&file, " ");
    *relevance = IN_LIBRARY;
    if (!file)
        return xstrdup(frame);
    bool is_python = *frame == 'p';
    char *source = is_python ? xformat("%s:%s in %s", file, number, function)
                   : files_are_ours && !is_library(file) ? find_source(file, number)
                                                         : NULL;
    if (!is_library(file))
        *relevance = source ? IN_USERS_SOURCE : IN_PROGRAM;
    if (source)
        return source;
    return strcmp(function, "?") == 0 ? xformat("%s+0x%s", file, number)
                                      : xformat("%s+0x%s in %s", file, number, function);
}

char *frames_describe(const struct strings *frames, bool files_are_ours, struct strings *stack)
{
    size_t chosen = 0;
    enum relevance best = IN_LIBRARY, relevance;
    for (size_t i = 0; i < frames->count; i++) {
        strings_adopt(stack, describe_frame(frames->items[i], files_are_ours, &relevance));
        if (relevance > best) {
            best = relevance;
            chosen = i;
        }
    }
    return xstrdup(stack->count ? stack->items[chosen] : "an unknown place");
}
