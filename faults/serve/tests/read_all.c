/* Usage: read_all direct|served hash|discard CLIENTS DIRECTORY FILES
 *
 * So many threads read the files 0, 1... between them, and it prints their bytes a second. Both
 * ways use one buffer in the same way, so only the source differs. For bench/serve. */
#include "base/clock.h"
#include "base/text.h"
#include "base/units.h"

#include <err.h>
#include <fcntl.h>
#include <netinet/in.h>
#include <pthread.h>
#include <stdatomic.h>
#include <string.h>
#include <zlib.h>

#define BUFFER (256 * KIB)

static bool is_served, hashes;
static const char *directory;
static long files;
static atomic_long next_file, total;

static int connect_to_server(void)
{
    const char *url = getenv("LOADERLAB_URL");
    if (!url)
        errx(2, "run it with --serve");
    struct sockaddr_in address = {AF_INET,
                                  htons((uint16_t)strtol(strrchr(url, ':') + 1, NULL, 10)),
                                  {htonl(INADDR_LOOPBACK)},
                                  {0}};
    int fd = socket(AF_INET, SOCK_STREAM, 0);
    if (connect(fd, (struct sockaddr *)&address, sizeof address) < 0)
        err(1, "connect");
    return fd;
}

static int64_t use(const char *bytes, int64_t length)
{
    if (hashes)
        crc32(0, (const Bytef *)bytes, (uInt)length);
    total += length;
    return length;
}

/* Returns how much of the body is still to come. The head arrives in one piece. */
static int64_t request(int server, long file, char *buffer)
{
    dprintf(server, "GET /data/%ld HTTP/1.1\r\nHost: x\r\n\r\n", file);
    ssize_t got = read(server, buffer, BUFFER);
    const char *end = got > 0 ? memmem(buffer, (size_t)got, "\r\n\r\n", 4) : NULL;
    if (!end || !starts_with(buffer, "HTTP/1.1 200"))
        errx(1, "file %ld was not served", file);
    int64_t length =
        strtoll(strstr(buffer, "Content-Length:") + strlen("Content-Length:"), NULL, 10);
    return length - use(end + 4, buffer + got - end - 4);
}

static void *read_files(void *unused)
{
    AUTO_FREE char *buffer = xcalloc(BUFFER + 1, 1);
    AUTO_CLOSE int server = is_served ? connect_to_server() : -1;
    for (long file; (file = next_file++) < files;) {
        AUTO_FREE char *path = xformat("%s/%ld", directory, file);
        AUTO_CLOSE int direct = is_served ? -1 : open(path, O_RDONLY);
        for (int64_t left = is_served ? request(server, file, buffer) : lseek(direct, 0, SEEK_END),
                     at = 0;
             left > 0;) {
            ssize_t got =
                is_served ? read(server, buffer, BUFFER) : pread(direct, buffer, BUFFER, at);
            if (got <= 0)
                err(1, "%s", path);
            at += got;
            left -= use(buffer, got);
        }
    }
    return unused;
}

int main(int argc, char **argv)
{
    if (argc != 6)
        errx(2, "see the source for its usage");
    is_served = strcmp(argv[1], "served") == 0;
    hashes = strcmp(argv[2], "hash") == 0;
    size_t clients = strtoul(argv[3], NULL, 10);
    directory = argv[4];
    files = strtol(argv[5], NULL, 10);
    AUTO_FREE pthread_t *threads = xcalloc(clients, sizeof *threads);
    int64_t began = clock_now();
    for (size_t i = 0; i < clients; i++)
        pthread_create(&threads[i], NULL, read_files, NULL);
    for (size_t i = 0; i < clients; i++)
        pthread_join(threads[i], NULL);
    printf("%.0f\n", (double)total / to_seconds(clock_now() - began));
    return 0;
}
