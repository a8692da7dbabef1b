/* The table's races, each in its worst order. This one process is both the keeper and its caller,
 * and a rival's step runs inside a call that either makes between two steps of its own. */
#include "base/tests/unit.h"
#include "aid/rescue/backing.h"
#include "aid/rescue/preload/settings.h"
#include "aid/rescue/preload/shortcut.h"
#include "aid/rescue/stock.h"
#include "aid/rescue/store.h"
#include "aid/rescue/table.h"

#include <sys/stat.h>

#define NAME "torch_1"

static struct table *table;

const struct settings *settings_get(void)
{
    static struct settings settings;
    settings.keeper_user = geteuid();
    return &settings;
}

static void (*before_naming)(void), (*before_storing)(void);

static void run_once(void (**hook)(void))
{
    void (*rival)(void) = *hook;
    *hook = NULL;
    if (rival)
        rival();
}

__typeof__(fchmod) __real_fchmod, __wrap_fchmod;
__typeof__(store_put) __real_store_put, __wrap_store_put;

int __wrap_fchmod(int fd, mode_t mode)
{
    run_once(&before_naming);
    return __real_fchmod(fd, mode);
}

bool __wrap_store_put(int *fd, struct stored *stored)
{
    run_once(&before_storing);
    return __real_store_put(fd, stored);
}

/* Closes it. 0 for no descriptor. */
static ino_t inode_of(int fd)
{
    struct stat status = {0};
    if (fd >= 0)
        assert_int_equal(fstat(fd, &status), 0);
    cleanup_close(&fd);
    return status.st_ino;
}

static ino_t table_create(const char *name)
{
    return inode_of(shortcut_open(name, O_RDWR | O_CREAT | O_EXCL, 0600));
}

static ino_t table_open(const char *name)
{
    return inode_of(shortcut_open(name, O_RDWR, 0));
}

static int ask(enum operation operation, const char *name, int *found)
{
    struct request request = {.operation = operation};
    stpcpy(request.name, name);
    AUTO_CLOSE int offered = backing_in_memory("offered");
    return names_serve(&request, &(struct ucred){.uid = geteuid()}, &offered, found);
}

static ino_t keeper_open(const char *name)
{
    int found = -1;
    ask(OPERATION_OPEN, name, &found);
    return inode_of(found);
}

static void keeper_creates(void)
{
    assert_int_equal(ask(OPERATION_CREATE, NAME, NULL), 0);
}

static void process_creates(void)
{
    assert_true(table_create(NAME));
}

static void process_cannot_create(void)
{
    assert_false(table_create(NAME));
}

static void process_unlinks(void)
{
    assert_true(shortcut_unlink(NAME));
}

static void a_name_that_the_keeper_holds_is_not_made_again(void **state)
{
    (void)state;
    keeper_creates();
    process_cannot_create();
}

static void a_name_that_the_keeper_is_making_is_not_made_again(void **state)
{
    (void)state;
    before_storing = process_cannot_create;
    keeper_creates();
}

static void a_creator_that_is_overtaken_loses(void **state)
{
    (void)state;
    before_naming = keeper_creates;
    process_cannot_create();
    assert_int_equal(ask(OPERATION_UNLINK, NAME, NULL), 0);
    before_naming = process_creates;
    process_cannot_create();
}

static void a_name_moves_to_the_keeper_with_its_object(void **state)
{
    (void)state;
    ino_t made = table_create(NAME);
    assert_int_equal(ask(OPERATION_CREATE, NAME, NULL), EEXIST);
    assert_int_equal(keeper_open(NAME), made);
    assert_false(shortcut_unlink(NAME));
    process_cannot_create();
}

static void a_name_that_is_unlinked_as_it_moves_stays_unlinked(void **state)
{
    (void)state;
    process_creates();
    before_storing = process_unlinks;
    assert_int_equal(ask(OPERATION_UNLINK, NAME, NULL), ENOENT);
}

static void a_late_unlink_spares_the_next_object_of_that_name(void **state)
{
    (void)state;
    struct entry entry;
    _Atomic uint64_t *bucket = table_bucket(table, NAME);
    process_creates();
    uint32_t ticket = table_find(table, bucket, NAME, &entry);
    process_unlinks();
    stock_sweep();
    table->last_ticket += table->entry_count - 1; /* so that the same entry is taken */
    process_creates();
    assert_false(table_withdraw(table, bucket, ticket));
    assert_true(table_open(NAME));
}

static void a_late_open_does_not_get_what_has_the_number_now(void **state)
{
    (void)state;
    struct entry entry = {0};
    process_creates();
    assert_true(table_find(table, table_bucket(table, NAME), NAME, &entry));
    AUTO_CLOSE int other = backing_in_memory("other");
    assert_int_equal(dup2(other, entry.fd), entry.fd);
    assert_false(table_open(NAME));
}

static void names_that_share_a_bucket_stay_apart(void **state)
{
    (void)state;
    char twin[TABLE_NAME_SIZE];
    int number = 0;
    do
        snprintf(twin, sizeof twin, NAME "%d", number++);
    while (table_bucket(table, twin) != table_bucket(table, NAME));
    ino_t made = table_create(NAME);
    assert_false(table_open(twin) || keeper_open(twin) || shortcut_unlink(twin));
    assert_int_equal(ask(OPERATION_CREATE, twin, NULL), 0);
    assert_int_equal(table_open(NAME), made);
    process_unlinks();
    assert_false(table_create(twin));
    assert_int_equal(ask(OPERATION_UNLINK, twin, NULL), 0);
}

static void an_entry_in_use_is_passed_over(void **state)
{
    (void)state;
    ino_t made = table_create(NAME);
    for (uint32_t i = 0; i < 2 * table->entry_count; i++) {
        assert_true(table_create("torch_2") && shortcut_unlink("torch_2"));
        stock_sweep();
    }
    assert_int_equal(table_open(NAME), made);
}

static void tickets_wrap_around(void **state)
{
    (void)state;
    table->last_ticket = UINT32_MAX;
    ino_t made = table_create(NAME);
    assert_true(made && table_open(NAME) == made);
}

static void the_keeper_is_called_only_while_it_rests(void **state)
{
    (void)state;
    assert_int_equal(stock_tend(), -1);
    process_creates(), process_unlinks();
    assert_true(shortcut_needs_sweep());
    stock_sweep();
    process_creates(), process_unlinks();
    assert_false(shortcut_needs_sweep());
    assert_true(stock_tend() > 0);
}

static int start(void **state)
{
    (void)state;
    assert_true(stock_start(1024) > 0);
    store_start(16);
    AUTO_CLOSE int fd = stock_share();
    shortcut_attach(fd);
    table = mmap(NULL, sizeof *table, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    return table == MAP_FAILED;
}

/* Whoever won, no pin and no entry may be lost. */
static int check_all_is_given_back(void **state)
{
    (void)state;
    assert_true(!before_naming && !before_storing);
    ask(OPERATION_UNLINK, NAME, NULL);
    stock_sweep(), stock_sweep();
    for (size_t i = 0; i < TABLE_BUCKETS; i++)
        assert_true(table->buckets[i] == 0);
    for (size_t i = 0; i < table->entry_count; i++)
        assert_true(table->states[i] == ENTRY_FRESH);
    return 0;
}

#define TEST(function) cmocka_unit_test_teardown(function, check_all_is_given_back)

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(a_name_that_the_keeper_holds_is_not_made_again),
        TEST(a_name_that_the_keeper_is_making_is_not_made_again),
        TEST(a_creator_that_is_overtaken_loses),
        TEST(a_name_moves_to_the_keeper_with_its_object),
        TEST(a_name_that_is_unlinked_as_it_moves_stays_unlinked),
        TEST(a_late_unlink_spares_the_next_object_of_that_name),
        TEST(a_late_open_does_not_get_what_has_the_number_now),
        TEST(names_that_share_a_bucket_stay_apart),
        TEST(an_entry_in_use_is_passed_over),
        TEST(tickets_wrap_around),
        TEST(the_keeper_is_called_only_while_it_rests),
    };
    return cmocka_run_group_tests(tests, start, NULL);
}
