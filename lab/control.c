#include "lab/control.h"

#include "base/files.h"
#include "lab/judge/judge.h"
#include "lab/replay.h"

#include <inttypes.h>
#include <xxhash.h>

/* All that the control depends on, but for the files and the environment around it. */
static char *place_of(const struct trial *trial, const struct faults *faults, int number)
{
    AUTO_STRINGS struct strings words = {0};
    replay_add_subject_options(trial, &words);
    strings_extend(&words, &trial->command);
    AUTO_FREE char *directory = get_current_dir_name();
    AUTO_FREE char *line = strings_to_shell(&words);
    AUTO_FREE char *key =
        xformat("%s %s %" PRIx64 " %s", LOADERLAB_VERSION, directory ? directory : "",
                faults_points(faults) & ~POINT_BIT(POINT_BATCH), line);
    return xformat("%s/%016" PRIx64 "-%d", trial->controls, XXH3_64bits(key, strlen(key)), number);
}

/* By a rename, so that trials which run side by side never find half of one. */
static int keep(const struct execution *control, const char *place, struct error *err)
{
    static const char *const names[] = {HISTORY_FILE, LEDGER_FILE};
    AUTO_REMOVE char *draft = path_of_draft(place);
    if (directory_make(draft, err) < 0)
        return -1;
    for (size_t i = 0; i < ARRAY_LENGTH(names); i++) {
        AUTO_FREE char *from = xformat("%s/%s", control->launch.files, names[i]);
        AUTO_FREE char *to = xformat("%s/%s", draft, names[i]);
        if (file_copy(from, to, err) < 0)
            return -1;
    }
    if (rename(draft, place) < 0 && !is_directory(place))
        return error_errno(err, ERROR_SYSTEM, "cannot keep the control as %s", place);
    return 0;
}

int control_get(const struct trial *trial, const struct faults *faults, int number,
                struct execution *control, bool *failed, struct error *err)
{
    struct trial sound = *trial;
    if (trial->control_command.count)
        sound.command = trial->control_command;
    AUTO_FREE char *place = trial->controls ? place_of(&sound, faults, number) : NULL;
    if (place && is_directory(place))
        execution_load(place, control);
    else if (execution_run(&sound, faults, EXECUTION_CONTROL, control, err) < 0)
        return -1;
    AUTO_FREE char *failure = judge_control(control->launch.history);
    if (failure) {
        *failed = true;
        return error_set(err, ERROR_SYSTEM,
                         "the control, which has no fault and no limit, failed: %s", failure);
    }
    return place && control->directory ? keep(control, place, err) : 0;
}
