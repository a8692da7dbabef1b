#include "base/files.h"
#include "base/tests/unit.h"

#include <fcntl.h>
#include <sys/stat.h>

static int sync_error;

/* Takes the place of the C library's. */
int fsync(int fd)
{
    (void)fd;
    errno = sync_error;
    return sync_error ? -1 : 0;
}

static int enter_new_directory(void **state)
{
    struct error err;
    *state = directory_make_temporary(&err);
    sync_error = 0;
    return *state && chdir(*state) == 0 ? file_write_atomic("kept", "old", 3, &err) : -1;
}

static int remove_directory(void **state)
{
    cleanup_temporary_directory((char **)state);
    return 0;
}

static void assert_kept(const char *expected, size_t files)
{
    struct error err;
    AUTO_TEXT struct text contents = {0};
    AUTO_STRINGS struct strings names = {0};
    assert_int_equal(file_read("kept", &contents, &err), 0);
    assert_string_equal(text_get(&contents), expected);
    assert_int_equal(directory_list(".", &names, &err), 0);
    assert_int_equal(names.count, files);
}

static void what_does_not_reach_the_disk_replaces_nothing(void **state)
{
    (void)state;
    struct error err;
    sync_error = EIO;
    assert_int_equal(file_write_durable("kept", "new", 3, &err), -1);
    assert_string_equal(err.message, "cannot write kept: Input/output error");
    assert_kept("old", 1);
    sync_error = EINVAL;
    assert_int_equal(file_write_durable("kept", "new", 3, &err), 0);
    assert_kept("new", 1);
}

static void a_link_stays_and_its_file_is_as_safe_and_as_private(void **state)
{
    (void)state;
    struct error err;
    struct stat status;
    assert_int_equal(symlink("kept", "link") | chmod("kept", 0600), 0);
    sync_error = EIO;
    assert_int_equal(file_write_durable("link", "new", 3, &err), -1);
    assert_kept("old", 2);
    sync_error = 0;
    assert_int_equal(file_write_durable("link", "new", 3, &err), 0);
    assert_kept("new", 2);
    assert_int_equal(stat("link", &status), 0);
    assert_int_equal(status.st_mode & 0777, 0600);
}

static void a_descriptor_is_written_through(void **state)
{
    (void)state;
    struct error err;
    AUTO_CLOSE int fd = open("kept", O_RDONLY);
    AUTO_FREE char *path = xformat("/proc/self/fd/%d", fd);
    char seen[7] = "";
    assert_int_equal(file_write_durable(path, "new", 3, &err), 0);
    assert_int_equal(read(fd, seen, 6), 6);
    assert_string_equal(seen, "oldnew");
}

#define FILE_TEST(test) cmocka_unit_test_setup_teardown(test, enter_new_directory, remove_directory)

int main(void)
{
    const struct CMUnitTest tests[] = {
        FILE_TEST(what_does_not_reach_the_disk_replaces_nothing),
        FILE_TEST(a_link_stays_and_its_file_is_as_safe_and_as_private),
        FILE_TEST(a_descriptor_is_written_through),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
