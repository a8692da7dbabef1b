#include "aid/rescue/preload/shortcut.h"

#include "aid/rescue/backing.h"
#include "aid/rescue/preload/settings.h"
#include "aid/rescue/preload/umask.h"
#include "aid/rescue/table.h"

#include <sys/stat.h>

enum {
    /* The stock takes kernel memory, which a program with few objects is spared. */
    CALLS_BEFORE_TABLE = 32,
    TICKETS_TRIED = 16,
};

/* Never unmapped, since another thread may be using it. */
static struct table *_Atomic attached;
static dev_t objects_device;
static atomic_uint calls;
static atomic_bool has_spent;

struct keeper_path {
    char text[64];
};

static struct keeper_path path_in_keeper(const struct table *table, int fd)
{
    struct keeper_path path;
    char *end = append_decimal(stpcpy(path.text, "/proc/"), (uint64_t)table->keeper);
    append_decimal(stpcpy(end, "/fd/"), (uint64_t)fd);
    return path;
}

/* As fstat or stat, for which glibc has had symbols only since 2.33. */
static bool describe(int fd, const char *path, struct stat *status)
{
    return syscall(SYS_newfstatat, fd, path, status, AT_EMPTY_PATH) == 0;
}

bool shortcut_is_due(void)
{
    return !*settings_get()->directory && calls < CALLS_BEFORE_TABLE &&
           ++calls == CALLS_BEFORE_TABLE;
}

void shortcut_attach(int table_fd)
{
    struct table *table =
        mmap(NULL, sizeof *table, PROT_READ | PROT_WRITE, MAP_SHARED, table_fd, 0);
    if (table == MAP_FAILED)
        return;
    /* In another PID namespace the keeper's number is some other process's. */
    struct stat ours, keepers;
    if (describe(table_fd, "", &ours) &&
        describe(AT_FDCWD, path_in_keeper(table, table->fd).text, &keepers) &&
        ours.st_dev == keepers.st_dev && ours.st_ino == keepers.st_ino) {
        objects_device = ours.st_dev;
        attached = table;
    } else {
        munmap(table, sizeof *table);
    }
}

/* The stock is the keeper's user's, so a process that has become another must leave it alone. */
static struct table *usable_table(void)
{
    struct table *table = attached;
    return table && geteuid() == settings_get()->keeper_user ? table : NULL;
}

/* -1 with ENOENT if the keeper no longer has that object under its number. */
static int open_entry(const struct table *table, const struct entry *entry, int flags)
{
    struct stat status;
    AUTO_CLOSE int fd =
        open(path_in_keeper(table, entry->fd).text, (flags & O_ACCMODE) | O_CLOEXEC | O_NOCTTY);
    if (fd < 0 || !describe(fd, "", &status))
        return -1;
    errno = ENOENT;
    return status.st_dev == objects_device && status.st_ino == entry->inode ? take_fd(&fd) : -1;
}

static uint32_t take_entry(struct table *table)
{
    for (int i = 0; i < TICKETS_TRIED; i++) {
        uint32_t ticket = ++table->last_ticket;
        if (ticket && atomic_compare_exchange_strong(&table->states[ticket % table->entry_count],
                                                     &(uint8_t){ENTRY_FRESH}, ENTRY_TAKEN))
            return ticket;
    }
    return 0;
}

static int create(struct table *table, _Atomic uint64_t *bucket, const char *name, int flags,
                  mode_t mode)
{
    uint32_t ticket = *bucket ? 0 : take_entry(table), index = ticket % table->entry_count;
    if (!ticket)
        return -1;
    stpcpy(table->entries[index].name, name);
    mode = umask_apply(mode);
    AUTO_CLOSE int fd = open_entry(table, &table->entries[index], flags);
    if (fd >= 0 && fchmod(fd, mode) == 0 &&
        atomic_compare_exchange_strong(bucket, &(uint64_t){0}, ticket))
        return take_fd(&fd);
    /* The keeper leaves a taken entry alone, so it must have gone, or be out of reach. */
    if (fd < 0 && (errno == ENOENT || errno == EACCES))
        attached = NULL;
    table->states[index] = ENTRY_SPENT;
    has_spent = true;
    return -1;
}

int shortcut_open(const char *name, int flags, mode_t mode)
{
    struct entry entry;
    struct table *table = usable_table();
    _Atomic uint64_t *bucket = table ? table_bucket(table, name) : NULL;
    if (!bucket)
        return -1;
    if (flags & O_CREAT)
        return create(table, bucket, name, flags, mode);
    return !(flags & O_TRUNC) && table_find(table, bucket, name, &entry)
               ? open_entry(table, &entry, flags)
               : -1;
}

bool shortcut_unlink(const char *name)
{
    struct entry entry;
    struct table *table = usable_table();
    _Atomic uint64_t *bucket = table ? table_bucket(table, name) : NULL;
    uint32_t ticket = bucket ? table_find(table, bucket, name, &entry) : 0;
    if (!ticket || !table_withdraw(table, bucket, ticket))
        return false;
    has_spent = true;
    return true;
}

bool shortcut_needs_sweep(void)
{
    const struct table *table = attached;
    return table && atomic_exchange(&has_spent, false) && !table->is_sweeping;
}
