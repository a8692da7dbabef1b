#include "aid/rescue/stock.h"

#include "base/clock.h"
#include "aid/rescue/backing.h"
#include "aid/rescue/table.h"

#include <sys/stat.h>

enum {
    DESCRIPTORS_NEEDED = 1024,
    SWEEP_INTERVAL_MS = 10,
};

static struct table *table;
/* Copies of what the table says, since a program's stray write can reach that. */
static int table_fd = -1, objects[TABLE_ENTRIES_MAX];
static uint32_t entry_count;
static bool is_filled;
static int64_t next_sweep;

size_t stock_start(size_t limit)
{
    AUTO_CLOSE int fd = limit < DESCRIPTORS_NEEDED ? -1 : backing_in_memory("loaderlab-names");
    if (fd < 0 || ftruncate(fd, sizeof *table) < 0)
        return 0;
    void *memory = mmap(NULL, sizeof *table, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    if (memory == MAP_FAILED)
        return 0;
    table = memory;
    table->keeper = getpid();
    table->fd = table_fd = take_fd(&fd);
    table->entry_count = entry_count =
        (uint32_t)(limit / 4 < TABLE_ENTRIES_MAX ? limit / 4 : TABLE_ENTRIES_MAX);
    memset(objects, -1, sizeof objects);
    return entry_count + 1;
}

static void replace(uint32_t index)
{
    struct stat status;
    cleanup_close(&objects[index]);
    objects[index] = backing_in_memory("loaderlab-rescued");
    bool made = objects[index] >= 0 && fstat(objects[index], &status) == 0;
    if (made)
        table->entries[index] = (struct entry){.fd = objects[index], .inode = status.st_ino};
    table->states[index] = made ? ENTRY_FRESH : ENTRY_EMPTY;
}

static bool replace_all(enum entry_state state)
{
    bool found = false;
    for (uint32_t index = 0; index < entry_count; index++) {
        if (table->states[index] == state) {
            replace(index);
            found = true;
        }
    }
    return found;
}

int stock_share(void)
{
    if (!table)
        return -1;
    replace_all(ENTRY_EMPTY);
    is_filled = true;
    return fcntl(table_fd, F_DUPFD_CLOEXEC, 0);
}

static _Atomic uint64_t *bucket_of(const char *name)
{
    return table ? table_bucket(table, name) : NULL;
}

void stock_pin(const char *name)
{
    _Atomic uint64_t *bucket = bucket_of(name);
    if (bucket)
        *bucket += BUCKET_PIN;
}

void stock_unpin(const char *name)
{
    _Atomic uint64_t *bucket = bucket_of(name);
    if (bucket)
        *bucket -= BUCKET_PIN;
}

uint32_t stock_find(const char *name, int *fd)
{
    struct entry entry;
    _Atomic uint64_t *bucket = is_filled ? bucket_of(name) : NULL;
    uint32_t ticket = bucket ? table_find(table, bucket, name, &entry) : 0;
    *fd = ticket ? objects[ticket % entry_count] : -1;
    return ticket;
}

bool stock_withdraw(const char *name, uint32_t ticket)
{
    if (!table_withdraw(table, bucket_of(name), ticket))
        return false;
    replace(ticket % entry_count);
    return true;
}

/* A process marks an entry and then reads the flag; this clears the flag and then reads the marks.
 * So either the process calls, or its entry is found here. */
void stock_sweep(void)
{
    if (!is_filled)
        return;
    if (!replace_all(ENTRY_SPENT)) {
        table->is_sweeping = false;
        if (!replace_all(ENTRY_SPENT))
            return;
    }
    table->is_sweeping = true;
    next_sweep = clock_now() + SWEEP_INTERVAL_MS * MILLISECOND;
}

int stock_tend(void)
{
    if (is_filled && table->is_sweeping && clock_now() >= next_sweep)
        stock_sweep();
    return is_filled && table->is_sweeping ? SWEEP_INTERVAL_MS : -1;
}
