/* Gives a target each file of a directory, with no fuzzer. Those named bad-* must be refused, and
 * the others accepted, which shows that the target still reaches its parser. */
#include "base/files.h"
#include "base/tests/fuzz/fuzz.h"

#include <string.h>

static bool replay(const char *directory, const char *name)
{
    AUTO_FREE char *path = xformat("%s/%s", directory, name);
    AUTO_TEXT struct text contents = {0};
    struct error err;
    REQUIRE(file_read(path, &contents, &err) == 0);
    /* With no byte to spare, so that a sanitizer sees a read beyond the end. */
    AUTO_FREE uint8_t *exact = xcalloc(contents.length, 1);
    memcpy(exact, text_get(&contents), contents.length);
    fprintf(stderr, "%s: ", name);
    bool accepted = fuzz_one(exact, contents.length);
    bool right = accepted != starts_with(name, "bad-");
    fprintf(stderr, "%s%s\n", accepted ? "accepted" : "refused", right ? "" : ", WRONGLY");
    return right;
}

int main(int argc, char **argv)
{
    AUTO_STRINGS struct strings names = {0};
    struct error err;
    REQUIRE(argc == 2 && directory_list(argv[1], &names, &err) == 0 && names.count > 0);
    bool right = true;
    for (size_t i = 0; i < names.count; i++)
        right &= replay(argv[1], names.items[i]);
    return !right;
}
