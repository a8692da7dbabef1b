/* records_find_cut, on files whose boundaries the test knows. test_formats.py has real writers. */
#include "base/files.h"
#include "base/tests/unit.h"
#include "faults/data/formats/tfrecord.h"
#include "faults/data/records.h"

#include <sys/mman.h>

enum {
    BEYOND_THE_SURE_WALK = 24 << 20
};

static int file_of(const char *bytes, size_t length)
{
    int fd = memfd_create("records", MFD_CLOEXEC);
    assert_int_equal(write_all(fd, bytes, length), 0);
    return fd;
}

static int64_t cut_text(const char *text, int64_t from, int64_t to, int64_t near, bool between)
{
    AUTO_CLOSE int fd = file_of(text, strlen(text));
    return records_find_cut(fd, from, to, near, between);
}

static void test_the_nearest_cut_within_the_range_is_found(void **state)
{
    (void)state;
    const char *lines = "{\"a\":1}\n{\"a\":2}\r\n{\"a\":3}\n\n";
    assert_int_equal(cut_text(lines, 0, 99, 0, true), 8);
    assert_int_equal(cut_text(lines, 0, 99, 12, true), 8);
    assert_int_equal(cut_text(lines, 0, 99, 13, true), 17);
    assert_int_equal(cut_text(lines, 0, 99, 99, true), 17);
    assert_int_equal(cut_text(lines, 8, 99, 0, true), 17);
    assert_int_equal(cut_text(lines, 8, 17, 12, true), -1);
    assert_int_equal(cut_text(lines, 0, 99, 11, false), 11);
    assert_int_equal(cut_text(lines, 0, 99, 15, false), 14);
    assert_int_equal(cut_text(lines, 0, 99, 17, false), 18);
    assert_int_equal(cut_text(lines, 14, 18, 16, false), -1);
    assert_int_equal(cut_text(lines, INT64_MIN, INT64_MAX, INT64_MAX, false), 23);
    assert_int_equal(cut_text(lines, INT64_MAX, INT64_MIN, 0, false), -1);
}

static void test_a_quoted_newline_is_inside_a_row(void **state)
{
    (void)state;
    assert_int_equal(cut_text("a,b\n1,\"x\"\"\ny,z\"\n2,5\" disk\n3,4\n", 4, 99, 11, true), 16);
    assert_int_equal(cut_text("a,b\n1,\"x\"\"\ny,z\"\n2,5\" disk\n3,4\n", 16, 99, 11, true), 26);
}

static void test_other_files_have_no_cut(void **state)
{
    (void)state;
    const char *const others[] = {"", "one line\n", "{\n \"a\": 1\n}\n", "\1\2\n\3\4\n",
                                  "PAR1PAR1"};
    for (size_t i = 0; i < ARRAY_LENGTH(others); i++) {
        assert_int_equal(cut_text(others[i], 0, 99, 4, true), -1);
        assert_int_equal(cut_text(others[i], 0, 99, 4, false), -1);
    }
    assert_int_equal(records_find_cut(-1, 0, 99, 4, false), -1);
}

/* The file repeats the record, and is so long that the search jumps. */
static void check_long_file(const char *record, size_t length)
{
    AUTO_TEXT struct text file = {0};
    while (file.length < BEYOND_THE_SURE_WALK)
        text_add_bytes(&file, record, length);
    AUTO_CLOSE int fd = file_of(file.data, file.length);
    int64_t end = (int64_t)file.length, step = (int64_t)length, boundary = end - 3 * step;
    for (int64_t off = -step / 2 + 1; off < step / 2; off += step / 5)
        assert_int_equal(records_find_cut(fd, 0, end, boundary + off, true), boundary);
    assert_int_equal(records_find_cut(fd, 0, end, end, true), end - step);
}

static void test_long_text_is_cut_exactly(void **state)
{
    (void)state;
    const char *line = "{\"text\": \"a line of some length, as they come\"}\n";
    const char *row = "7,\"a field\nthat has, as you see,\nthree \"\"lines\"\"\",last\n";
    check_long_file(line, strlen(line));
    check_long_file(row, strlen(row));
}

static void test_a_long_tfrecord_is_cut_exactly(void **state)
{
    (void)state;
    assert_int_equal(tfrecord_checksum("123456789", 9), 0xc78ab0e5); /* 0xe3069283, masked */
    char record[1000] = "";
    uint64_t length = sizeof record - 16;
    uint32_t checksum = tfrecord_checksum(&length, sizeof length);
    memcpy(record, &length, sizeof length);
    memcpy(record + sizeof length, &checksum, sizeof checksum);
    check_long_file(record, sizeof record);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_the_nearest_cut_within_the_range_is_found),
        cmocka_unit_test(test_a_quoted_newline_is_inside_a_row),
        cmocka_unit_test(test_other_files_have_no_cut),
        cmocka_unit_test(test_long_text_is_cut_exactly),
        cmocka_unit_test(test_a_long_tfrecord_is_cut_exactly),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
