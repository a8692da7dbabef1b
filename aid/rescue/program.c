#include "aid/rescue/program.h"

#include "base/files.h"

#include <elf.h>
#include <fcntl.h>
#include <limits.h>
#include <string.h>
#include <sys/stat.h>

enum {
    /* The kernel's limits for #! lines. */
    SCRIPT_LINE_MAX = 256,
    SCRIPT_DEPTH_MAX = 5,
};

/* Follows #! lines to the file that the kernel would load, whose name replaces `*path`. */
static int open_binary(char **path)
{
    for (int depth = 0; depth <= SCRIPT_DEPTH_MAX; depth++) {
        char line[SCRIPT_LINE_MAX + 1] = "";
        AUTO_CLOSE int fd = open(*path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
        if (fd < 0 || pread(fd, line, SCRIPT_LINE_MAX, 0) < 0 || !starts_with(line, "#!"))
            return take_fd(&fd);
        char *interpreter = line + 2 + strspn(line + 2, " \t");
        free(*path);
        *path = xstrdup(strsep(&interpreter, " \t\n"));
    }
    return -1;
}

/* The dynamic loader that it names, which is "" if it is static. False unless it is 64-bit ELF. */
static bool read_loader(int fd, char loader[PATH_MAX])
{
    Elf64_Ehdr header;
    Elf64_Phdr segment;
    if (pread(fd, &header, sizeof header, 0) != sizeof header ||
        memcmp(header.e_ident, ELFMAG, SELFMAG) != 0 || header.e_ident[EI_CLASS] != ELFCLASS64)
        return false;
    memset(loader, 0, PATH_MAX);
    for (size_t i = 0; i < header.e_phnum; i++) {
        off_t offset = (off_t)(header.e_phoff + i * sizeof segment);
        if (pread(fd, &segment, sizeof segment, offset) != sizeof segment)
            return false;
        if (segment.p_type == PT_INTERP)
            return pread(fd, loader, PATH_MAX - 1, (off_t)segment.p_offset) > 0;
    }
    return true;
}

static bool changes_identity(int fd)
{
    struct stat file;
    return fstat(fd, &file) == 0 && ((file.st_mode & S_ISUID && file.st_uid != getuid()) ||
                                     (file.st_mode & S_ISGID && file.st_gid != getgid()));
}

int program_check(const char *command, char **warning, struct error *err)
{
    char loader[PATH_MAX];
    AUTO_FREE char *path = program_find(command);
    AUTO_CLOSE int fd = path ? open_binary(&path) : -1;
    if (fd < 0 || !read_loader(fd, loader))
        return 0;
    if (strstr(loader, "ld-musl"))
        return error_set(err, ERROR_UNSUPPORTED,
                         "%s is built for musl, as on Alpine, and rescue works only with glibc. "
                         "Use an image that has glibc, such as Debian's, or enlarge /dev/shm "
                         "(docker run --shm-size)",
                         path);
    if (changes_identity(fd))
        *warning = xformat("%s is setuid or setgid, so neither it nor what it starts is rescued. "
                           "Put rescue after it in the command",
                           path);
    else if (!*loader)
        *warning = xformat("%s is statically linked, so its own shared memory stays in /dev/shm. "
                           "Only the dynamically linked glibc programs that it starts are rescued",
                           path);
    return 0;
}
