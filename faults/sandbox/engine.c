#include "faults/sandbox/engine.h"

#include "base/files.h"
#include "base/json.h"
#include "faults/sandbox/spawn.h"

#include <pthread.h>
#include <sys/mman.h>

static const char *const commands[] = {"docker", "podman"};

static struct engine found;
static struct error why_none = {ERROR_UNSUPPORTED, "neither docker nor podman is installed"};

/* The engine's description of itself. If there is none, `said` has the reason. */
static json_t *read_info(const char *program, struct text *said)
{
    const char *const command[] = {program, "info", "--format", "{{json .}}", NULL};
    AUTO_CLOSE int log = memfd_create("info", MFD_CLOEXEC);
    bool answered = spawn_succeeds(command, log, SPAWN_PATIENCE);
    AUTO_FREE char *path = xformat("/proc/self/fd/%d", log);
    AUTO_TEXT struct text printed = {0};
    file_read(path, &printed, &(struct error){0});
    /* Warnings stand before and after it. */
    const char *start = strstr(text_get(&printed), "{\"");
    AUTO_JSON json_t *info = start ? json_loads(start, JSON_DISABLE_EOF_CHECK, NULL) : NULL;
    /* Docker's command describes itself, and may succeed, though no engine answers. */
    const char *complaint =
        json_string_value(json_array_get(json_object_get(info, "ServerErrors"), 0));
    if (complaint)
        text_add(said, complaint);
    else
        spawn_read_log(log, said);
    return answered && !complaint ? json_incref(info) : NULL;
}

static bool is_rootless(const json_t *info)
{
    size_t i;
    const json_t *option;
    json_array_foreach (json_object_get(info, "SecurityOptions"), i, option) {
        if (json_is_string(option) && strcmp(json_string_value(option), "name=rootless") == 0)
            return true;
    }
    return json_get_bool(json_object_get(json_object_get(info, "host"), "security"), "rootless");
}

/* Docker's command learnt the new word in 25, and forgot the old one in 29. It parses its options
 * before it helps. */
static const char *word_for_not_recursive(const struct engine *engine)
{
    AUTO_TEXT struct text said = {0};
    bool knows_new_word =
        !engine->podman &&
        SPAWN_AND_WAIT(&said, engine->program, "run", "--mount",
                       "type=bind,source=/,target=/host,bind-recursive=disabled", "--help");
    return knows_new_word ? "bind-recursive=disabled" : "bind-nonrecursive";
}

static void ask_engines(void)
{
    AUTO_TEXT struct text reasons = {0};
    for (size_t i = 0; i < ARRAY_LENGTH(commands); i++) {
        AUTO_FREE char *program = program_find(commands[i]);
        AUTO_TEXT struct text said = {0};
        AUTO_JSON json_t *info = program ? read_info(program, &said) : NULL;
        if (info) {
            found = (struct engine){.program = take_pointer(&program),
                                    .podman = json_object_get(info, "host") != NULL,
                                    .rootless = is_rootless(info)};
            found.not_recursive = found.rootless ? NULL : word_for_not_recursive(&found);
            return;
        }
        if (program)
            text_addf(&reasons, "%s%s info: %s", reasons.length ? "; " : "", commands[i],
                      text_get(&said));
    }
    if (reasons.length)
        error_set(&why_none, ERROR_UNSUPPORTED, "%s", text_get(&reasons));
}

bool engine_is_installed(void)
{
    for (size_t i = 0; i < ARRAY_LENGTH(commands); i++) {
        AUTO_FREE char *program = program_find(commands[i]);
        if (program)
            return true;
    }
    return false;
}

const struct engine *engine_find(struct error *err)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, ask_engines);
    if (found.program)
        return &found;
    *err = why_none;
    return NULL;
}
