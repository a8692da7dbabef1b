/* Whether systemd will delete this user's shared memory at the last logout (logind.conf(5)). */
#include "aid/doctor/checkup.h"
#include "base/files.h"

enum {
    SYSTEM_USER_MAX = 999
};

/* In order of precedence. */
static const char *const directories[] = {"/etc/systemd", "/run/systemd", "/usr/local/lib/systemd",
                                          "/usr/lib/systemd"};

static void apply(const char *contents, const char *key, bool *setting)
{
    static const char *const true_words[] = {"1", "yes", "y", "true", "t", "on"};
    AUTO_STRINGS struct strings lines = {0};
    strings_split(&lines, contents, '\n');
    for (size_t i = 0; i < lines.count; i++) {
        char name[16], value[8];
        if (sscanf(lines.items[i], " %15[^= \t] = %7s", name, value) != 2 || strcmp(name, key) != 0)
            continue;
        *setting = false;
        for (size_t k = 0; k < ARRAY_LENGTH(true_words); k++)
            *setting |= strcasecmp(value, true_words[k]) == 0;
    }
}

/* Of files with one name, only the first counts. */
static char *read_first(const struct checkup *checkup, const char *name)
{
    for (size_t i = 0; i < ARRAY_LENGTH(directories); i++) {
        AUTO_FREE char *path = xformat("%s/%s", directories[i], name);
        if (checkup_exists(checkup, path))
            return checkup_read(checkup, path);
    }
    return xstrdup("");
}

static bool is_configured(const struct checkup *checkup)
{
    bool removes = true;
    AUTO_FREE char *main_file = read_first(checkup, "logind.conf");
    /* Distributions differ in the default, and show theirs as a comment. */
    apply(main_file, "#RemoveIPC", &removes);
    apply(main_file, "RemoveIPC", &removes);
    AUTO_STRINGS struct strings names = {0};
    for (size_t i = 0; i < ARRAY_LENGTH(directories); i++) {
        struct error absent;
        AUTO_FREE char *path = xformat("%s%s/logind.conf.d", checkup->root, directories[i]);
        directory_list(path, &names, &absent);
    }
    strings_sort(&names);
    for (size_t i = 0; i < names.count; i++) {
        AUTO_FREE char *name = xformat("logind.conf.d/%s", names.items[i]);
        AUTO_FREE char *contents = ends_with(name, ".conf") ? read_first(checkup, name) : NULL;
        if (contents)
            apply(contents, "RemoveIPC", &removes);
    }
    return removes;
}

void examine_logind(struct checkup *checkup, uid_t user, const char *user_name)
{
    AUTO_FREE char *linger = xformat("/var/lib/systemd/linger/%s", user_name ? user_name : "");
    const char *spared = !checkup_exists(checkup, "/run/systemd/seats") ? "logind is not seen here"
                         : !is_configured(checkup)                      ? "turned off"
                         : user <= SYSTEM_USER_MAX                      ? "a system user"
                         : user_name && checkup_exists(checkup, linger) ? "this user lingers"
                                                                        : NULL;
    report_word(checkup, "systemd.remove_ipc",
                spared      ? "no"
                : user_name ? "yes"
                            : "unknown",
                spared);
    if (!spared)
        report_note(checkup, "your last logout deletes your files in /dev/shm, even a running "
                             "job's: use loginctl enable-linger, or loaderlab rescue -- COMMAND");
}
