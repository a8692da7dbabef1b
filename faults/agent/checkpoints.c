#include "faults/agent/checkpoints.h"

#include "base/files.h"
#include "faults/agent/event_log.h"
#include "observe/roles.h"

#include <fcntl.h>
#include <libgen.h>
#include <sys/stat.h>

enum {
    SIDE_FILES_MAX = 4096, /* a loader's cache may have millions */
    NOTED_SAVES_MAX = 20000,
};

struct file {
    char *path; /* real; NULL once another file has taken it */
    struct ledger_mark begun;
    pid_t main;
    int64_t batches; /* of that process, by then */
    int run, read_in_run;
    bool is_by_job;     /* and not by its loader */
    bool in_background; /* so what it holds may be older than it is */
    bool is_moved; /* a copy that stands for a rename, which only our mounts may have refused */
    bool is_unfinished;
    size_t replaces; /* the number of the file that had its path, from 1; or 0 */
    /* At the next batch, or else at the run's end. One that changes later is a log, and has no
     * date. */
    struct stat status;
};

static const struct ledger_tail *ledger;
static const struct process_table *table;
static const char *own_directory;

static struct file *files;
static size_t file_count, side_count;
static size_t settled;  /* the files before this one have their status */
static json_t *by_name; /* each file's number by its path; for an earlier run, by its inode */
static int run;
static char *renamed_to;

void checkpoints_start(const struct ledger_tail *tail, const struct process_table *processes,
                       const char *own)
{
    ledger = tail;
    table = processes;
    own_directory = own;
    by_name = json_object();
}

static struct file *find(const char *name)
{
    const json_t *number = name ? json_object_get(by_name, name) : NULL;
    return number ? &files[json_integer_value(number)] : NULL;
}

static void enter(const char *name, const struct file *file)
{
    json_object_set_new_nocheck(by_name, name, json_integer(file - files));
}

static char *name_inode(const struct stat *status)
{
    return xformat("%jx %jx", (uintmax_t)status->st_dev, (uintmax_t)status->st_ino);
}

/* Returns the number of the file that had it, from 1; or 0. */
static size_t forget(const char *path)
{
    struct file *file = find(path);
    json_object_del(by_name, path);
    if (!file)
        return 0;
    free(take_pointer(&file->path));
    return (size_t)(file - files) + 1;
}

/* The last part need not exist yet. */
static char *resolve_folder(const char *path)
{
    AUTO_FREE char *copy = xstrdup(path), *folder = realpath(dirname(copy), NULL);
    return folder ? path_below(folder, strrchr(path, '/') + 1) : NULL;
}

static bool may_be_checkpoint(const char *path)
{
    return *path == '/' && !path_is_within(path, "/dev") && !path_is_within(path, "/proc") &&
           !path_is_within(path, own_directory) && !strstr(path, "/__pycache__/");
}

struct caller {
    pid_t main; /* 0 if no process above it has had a batch or waits for one */
    bool is_loop, is_loader;
};

/* A shell's commands are its loop. */
static struct caller caller_of(pid_t thread)
{
    pid_t pid = proc_thread_group(thread), main = process_table_main_of(table, pid);
    struct process process;
    if (!main || !ledger_tail_has_stream_of(ledger, main) || !process_read(main, &process))
        return (struct caller){0};
    bool is_shell = process_is_shell(&process), is_loop = thread == main || is_shell;
    return (struct caller){main, is_loop,
                           is_loop ? ledger_tail_has_asked(ledger, main) : pid != main};
}

static void log_save(const struct file *file)
{
    static int count;
    if (file->is_by_job && file->run == run && count++ < NOTED_SAVES_MAX)
        event_log_add("save", json_pack("{so si sI so}", "at", ledger_mark_json(file->begun), "pid",
                                        file->main, "batch", (json_int_t)ledger->batches, "path",
                                        json_text(call_without_mirror(file->path))));
}

static void note_save(const struct call *call, const char *path, size_t replaces)
{
    struct caller caller = caller_of(call->thread);
    bool is_by_job = caller.main && !caller.is_loader;
    int64_t batches = caller.main ? ledger_tail_batches_of(ledger, caller.main) : ledger->batches;
    if (!batches || (!is_by_job && side_count++ >= SIDE_FILES_MAX))
        return;
    files = xgrow(files, file_count, sizeof *files);
    struct file *file = &files[file_count++];
    *file = (struct file){.path = xstrdup(path),
                          .begun = ledger_tail_mark(ledger),
                          .main = caller.main,
                          .batches = batches,
                          .run = run,
                          .replaces = replaces,
                          .is_by_job = is_by_job,
                          .in_background = !caller.is_loop,
                          .is_moved = renamed_to && strcmp(renamed_to, path) == 0};
    enter(path, file);
    log_save(file);
}

static bool is_of_cut_save(const struct file *file)
{
    for (const struct file *other = files; other < files + file_count; other++) {
        if (other->is_unfinished && other->run == file->run && other->main == file->main &&
            other->batches == file->batches)
            return true;
    }
    return false;
}

static bool is_unchanged(const struct stat *before, const struct stat *now)
{
    return before->st_size == now->st_size && before->st_mtim.tv_sec == now->st_mtim.tv_sec &&
           before->st_mtim.tv_nsec == now->st_mtim.tv_nsec;
}

static void note_load(struct call *call)
{
    struct stat status;
    if (run == 0 || stat(call->path, &status) < 0 || !S_ISREG(status.st_mode))
        return;
    AUTO_FREE char *inode = name_inode(&status);
    struct file *file = find(inode);
    if (!file || !file->path || file->read_in_run == run || !is_unchanged(&file->status, &status) ||
        caller_of(call->thread).is_loader)
        return;
    file->read_in_run = run;
    event_log_add("load",
                  json_pack("{so so si si sb sb sb so}", "at",
                            ledger_mark_json(ledger_tail_mark(ledger)), "saved",
                            ledger_mark_json(file->begun), "run", file->run, "pid", file->main,
                            "background", file->in_background, "unfinished", file->is_unfinished,
                            "torn", is_of_cut_save(file), "path", json_text(call_path(call))));
}

static void note_open(struct call *call)
{
    uint64_t flags = call_open_flags(call);
    if ((flags & O_ACCMODE) == O_RDONLY) {
        note_load(call);
        return;
    }
    char *real = realpath(call->path, NULL);
    bool is_anew = flags & O_TRUNC || (flags & O_CREAT && !real);
    AUTO_FREE char *path = real ? real : resolve_folder(call->path);
    if (!path)
        return;
    size_t replaces = forget(path);
    if (is_anew)
        note_save(call, path, replaces);
}

static void move(struct file *file, char *path)
{
    json_object_del(by_name, file->path);
    free(file->path);
    file->replaces = forget(path);
    file->path = path;
    enter(path, file);
    log_save(file);
}

static void note_rename(struct call *call)
{
    struct call target = call_of_target(call);
    AUTO_FREE char *from = resolve_folder(call->path);
    free(renamed_to);
    renamed_to = *target.path == '/' ? resolve_folder(target.path) : NULL;
    if (!from || !renamed_to || strcmp(from, renamed_to) == 0)
        return;
    if (find(from))
        move(find(from), xstrdup(renamed_to));
    else if (!is_directory(from))
        forget(renamed_to);
    else
        for (struct file *file = files; file < files + file_count; file++) {
            if (file->path && path_is_within(file->path, from))
                move(file, xformat("%s%s", renamed_to, file->path + strlen(from)));
        }
}

void checkpoints_note_call(struct call *call)
{
    if (!may_be_checkpoint(call_path(call)))
        return;
    if (call->point == POINT_OPEN)
        note_open(call);
    else
        note_rename(call);
}

bool checkpoints_is_saving(struct call *write)
{
    call_path(write);
    const struct file *file = find(write->path);
    return file && file->is_by_job && !file->is_moved && file->run == run &&
           (file->in_background || file->batches == ledger_tail_batches_of(ledger, file->main));
}

static bool is_settled(const struct file *file)
{
    return !file->path || file->in_background || file->status.st_nlink;
}

void checkpoints_note_batch(pid_t main)
{
    free(take_pointer(&renamed_to));
    for (size_t i = settled; i < file_count; i++) {
        struct file *file = &files[i];
        if (!is_settled(file) && file->main == main && stat(file->path, &file->status) < 0)
            forget(file->path);
    }
    while (settled < file_count && is_settled(&files[settled]))
        settled++;
}

void checkpoints_note_victim(pid_t pid)
{
    AUTO_STRINGS struct strings open = {0};
    if (file_count)
        process_list_files(pid, &open);
    for (size_t i = 0; i < open.count; i++) {
        struct file *file = find(open.items[i]);
        if (file && file->run == run && !file->status.st_nlink)
            file->is_unfinished = true;
    }
}

/* An open or a rename is noted before it runs, and it may fail, or a kill may overtake it. Returns
 * the file that has that status. */
static struct file *undo_if_not_replaced(struct file *file, const struct stat *status)
{
    struct file *old = file->replaces && !file->status.st_nlink ? &files[file->replaces - 1] : NULL;
    if (!old || old->status.st_ino != status->st_ino || !is_unchanged(&old->status, status))
        return file;
    old->path = take_pointer(&file->path);
    enter(old->path, old);
    return old;
}

/* By their inodes they are found under any name, as by a link that is called "latest". */
const char *checkpoints_end_run(void)
{
    const char *cut = NULL;
    for (size_t i = 0; i < file_count; i++) {
        struct file *file = &files[i];
        struct stat status;
        if (!file->path || file->run != run || stat(file->path, &status) < 0 ||
            (file->status.st_nlink && !is_unchanged(&file->status, &status)))
            continue;
        file = undo_if_not_replaced(file, &status);
        file->status = status;
        AUTO_FREE char *inode = name_inode(&status);
        enter(inode, file);
        cut = file->is_unfinished && file->is_by_job ? call_without_mirror(file->path) : cut;
    }
    settled = file_count;
    run++;
    return cut;
}
