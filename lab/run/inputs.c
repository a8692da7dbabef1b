#include "lab/run/inputs.h"

#include "base/clock.h"
#include "base/files.h"
#include "faults/accesses.h"

#include <fcntl.h>
#include <fnmatch.h>
#include <inttypes.h>
#include <sys/stat.h>
#include <xxhash.h>

enum kind {
    KIND_FILE = 'f',    /* a directory counts only by being there */
    KIND_LISTING = 'd', /* a directory that was opened */
    KIND_ENVIRONMENT = 'e',
    KIND_UNKNOWABLE = 'u', /* it always counts as changed */
};

enum {
    PATH_COLUMN = 19
};

static uint64_t hash_strings(const struct strings *list)
{
    uint64_t hash = 1;
    for (size_t i = 0; i < list->count; i++)
        hash = XXH3_64bits_withSeed(list->items[i], strlen(list->items[i]), hash);
    return hash;
}

static uint64_t stamp_environment(void)
{
    AUTO_STRINGS struct strings settings = {0};
    for (char **setting = environ; *setting; setting++) {
        if (fnmatch("@(_|OLDPWD|SHLVL)=*", *setting, FNM_EXTMATCH) != 0)
            strings_add(&settings, *setting);
    }
    strings_sort(&settings);
    return hash_strings(&settings);
}

static uint64_t stamp_of(enum kind kind, const char *path)
{
    struct stat status;
    if (kind == KIND_ENVIRONMENT)
        return stamp_environment();
    if (stat(path, &status) < 0)
        return 0;
    if (kind == KIND_LISTING) {
        struct error unreadable;
        AUTO_STRINGS struct strings names = {0};
        directory_list(path, &names, &unreadable);
        return hash_strings(&names);
    }
    const int64_t facts[] = {(int64_t)status.st_ino, status.st_size,        status.st_ctim.tv_sec,
                             status.st_ctim.tv_nsec, status.st_mtim.tv_sec, status.st_mtim.tv_nsec};
    return S_ISREG(status.st_mode) ? XXH3_64bits(facts, sizeof facts) : 1;
}

static void add(struct strings *inputs, enum kind kind, const char *path)
{
    strings_adopt(inputs, xformat("%016" PRIx64 " %c %s", stamp_of(kind, path), kind, path));
}

void inputs_add_file(struct strings *inputs, const char *path)
{
    AUTO_FREE char *here = getcwd(NULL, 0);
    AUTO_FREE char *whole = *path == '/' || !here ? xstrdup(path) : path_below(here, path);
    add(inputs, KIND_FILE, whole);
}

struct gathering {
    struct strings inputs;
    json_t *seen;
    struct timespec began;
    enum input_scope scope;
    char *here;
};

static bool is_busy_directory(const struct gathering *gathering, const char *path)
{
    return (gathering->here && path_is_within(gathering->here, path)) ||
           path_is_within(directory_of_temporaries(), path) || path_is_within(path, "/dev");
}

static void gather(struct gathering *gathering, const char *path, bool was_opened)
{
    struct stat status;
    bool exists = stat(path, &status) == 0,
         is_listed = exists && S_ISDIR(status.st_mode) && was_opened;
    if (gathering->scope == INPUTS_MAIN &&
        (is_listed ? is_busy_directory(gathering, path) : !exists || !S_ISREG(status.st_mode)))
        return;
    AUTO_FREE char *key = xformat("%d%s", is_listed, path);
    if (json_object_get(gathering->seen, key))
        return;
    json_object_set_new_nocheck(gathering->seen, key, json_true());
    /* Then nobody knows which contents the run saw. */
    bool changed_meanwhile = exists && S_ISREG(status.st_mode) &&
                             (status.st_ctim.tv_sec - gathering->began.tv_sec) * SECOND >
                                 gathering->began.tv_nsec - status.st_ctim.tv_nsec;
    enum kind kind = changed_meanwhile ? KIND_UNKNOWABLE : is_listed ? KIND_LISTING : KIND_FILE;
    if (kind == KIND_FILE)
        inputs_add_file(&gathering->inputs, path);
    else
        add(&gathering->inputs, kind, path);
}

struct strings inputs_of_run(const struct spec *spec, const struct execution *run,
                             struct timespec began, enum input_scope scope)
{
    struct gathering gathering = {
        .seen = json_object(), .began = began, .scope = scope, .here = getcwd(NULL, 0)};
    const struct strings *command =
        spec->control_command.count ? &spec->control_command : &spec->command;
    AUTO_FREE char *program = program_find(command->items[0]);
    if (program)
        gather(&gathering, program, false);
    AUTO_ACCESS_READER struct access_reader reader = access_reader_open(run->launch.files);
    for (struct access access; access_reader_next(&reader, &access);) {
        AUTO_FREE char *path = sandbox_host_path(&spec->sandbox, access.path);
        gather(&gathering, path, access.kind == ACCESS_OPENED);
    }
    for (size_t i = 1; !reader.file && i < command->count; i++)
        gather(&gathering, command->items[i], false);
    if (scope == INPUTS_ALL) {
        add(&gathering.inputs, KIND_ENVIRONMENT, "the environment");
        const struct requests *requests = &run->launch.history.requests;
        bool is_remote = spec->sandbox.serve && !sandbox_served_directory(&spec->sandbox);
        if (spec->sandbox.image || !reader.file || is_remote || requests->lists)
            add(&gathering.inputs, KIND_UNKNOWABLE, "files that cannot be seen from here");
    }
    json_decref(gathering.seen);
    free(gathering.here);
    strings_sort(&gathering.inputs);
    return gathering.inputs;
}

int inputs_append(const char *file, const struct strings *inputs, struct error *err)
{
    AUTO_TEXT struct text all = {0};
    for (size_t i = 0; i < inputs->count; i++)
        text_add_bytes(&all, inputs->items[i], strlen(inputs->items[i]) + 1);
    AUTO_CLOSE int fd = open(file, O_WRONLY | O_APPEND | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0666);
    if (fd < 0 || write_all(fd, all.data, all.length) < 0)
        return error_errno(err, ERROR_SYSTEM, "cannot write %s", file);
    return 0;
}

char *inputs_find_change(const char *file)
{
    struct error absent;
    AUTO_TEXT struct text all = {0};
    if (file_read(file, &all, &absent) < 0)
        return xstrdup("the list of its files");
    for (size_t at = 0; at < all.length; at += strlen(all.data + at) + 1) {
        const char *input = all.data + at;
        if (strlen(input) < PATH_COLUMN)
            return xstrdup("the list of its files");
        enum kind kind = (enum kind)input[PATH_COLUMN - 2];
        if (kind == KIND_UNKNOWABLE ||
            strtoull(input, NULL, 16) != stamp_of(kind, input + PATH_COLUMN))
            return xstrdup(input + PATH_COLUMN);
    }
    return NULL;
}
