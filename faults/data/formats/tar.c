/* Tar, as WebDataset reads it: neighbouring members whose paths agree up to the first dot of the
 * base name are one sample. Blocks of zeros mark the end. */
#include "faults/data/formats/format.h"

#include "base/text.h"

#include <limits.h>
#include <string.h>
#include <sys/param.h>

enum {
    BLOCK = 512,
    LONGEST_EXTENSION = 2 * PATH_MAX,
};

struct header {
    char name[100], mode_and_owner[24], size[12], time[12], checksum[8], type, link[100];
    char magic[6], version_owner_and_device[82], prefix[155], padding[12];
};

struct member {
    char path[PATH_MAX]; /* "" until it is known */
    int64_t size;        /* -1 until then */
};

/* Octal, or big-endian after a byte with the top bit set. -1 if it is too large. */
static int64_t parse_number(const char *field, size_t length)
{
    bool is_binary = (uint8_t)field[0] == 0x80;
    int64_t number = 0;
    size_t i = is_binary;
    while (!is_binary && i < length && field[i] == ' ')
        i++;
    for (; i < length && (is_binary || (field[i] >= '0' && field[i] <= '7')); i++) {
        if (number >= WINDOW_LIMIT / 256)
            return -1;
        number = is_binary ? number * 256 + (uint8_t)field[i] : number * 8 + field[i] - '0';
    }
    return number;
}

static bool read_header(struct window *window, int64_t offset, struct header *header)
{
    if (!window_read(window, offset, header, BLOCK))
        return false;
    int64_t stored = parse_number(header->checksum, sizeof header->checksum), sum = 0;
    memset(header->checksum, ' ', sizeof header->checksum);
    for (size_t i = 0; i < BLOCK; i++)
        sum += ((const uint8_t *)header)[i];
    return sum == stored;
}

/* A GNU long name, or pax lines such as "18 path=a/001.jpg\n". */
static void read_extension(struct window *window, char type, struct span data,
                           struct member *member)
{
    char text[LONGEST_EXTENSION + 1] = "";
    if (!window_read(window, data.start, text,
                     (size_t)MIN(data.end - data.start, LONGEST_EXTENSION)))
        return;
    if (type == 'L')
        snprintf(member->path, sizeof member->path, "%.*s", PATH_MAX - 1, text);
    for (char *rest = text; type == 'x' && rest;) {
        const char *setting = strchrnul(strsep(&rest, "\n"), ' ');
        if (starts_with(setting, " path="))
            snprintf(member->path, sizeof member->path, "%s", strchr(setting, '=') + 1);
        if (starts_with(setting, " size="))
            member->size = strtoll(strchr(setting, '=') + 1, NULL, 10);
    }
}

static uint64_t sample_key(const struct header *header, struct member *member)
{
    int prefix = memcmp(header->magic, "ustar", sizeof header->magic) == 0 && *header->prefix
                     ? (int)sizeof header->prefix
                     : 0;
    if (!*member->path)
        snprintf(member->path, sizeof member->path, "%.*s%s%.*s", prefix, header->prefix,
                 prefix ? "/" : "", (int)sizeof header->name, header->name);
    const char *slash = strrchr(member->path, '/');
    const char *dot = strchrnul(slash ? slash : member->path, '.');
    uint64_t hash = UINT64_C(0xcbf29ce484222325); /* FNV-1a */
    for (const char *letter = member->path; letter < dot; letter++)
        hash = (hash ^ (uint8_t)*letter) * UINT64_C(0x100000001b3);
    return hash;
}

/* A piece is a regular file, with the extensions, directories and links that come before it. */
static bool next(struct walk *walk, struct piece *piece)
{
    struct member member;
    struct header header;
    *member.path = '\0';
    member.size = -1;
    for (int64_t first = walk->next; read_header(walk->window, walk->next, &header);) {
        bool is_file = header.type == '0' || header.type == '\0' || header.type == '7';
        int64_t size = is_file && member.size >= 0 ? member.size
                                                   : parse_number(header.size, sizeof header.size);
        if (size < 0 || size >= WINDOW_LIMIT)
            return false;
        struct span data = {walk->next + BLOCK, walk->next + BLOCK + size};
        walk->next = roundup(data.end, BLOCK);
        if (is_file) {
            uint64_t key = sample_key(&header, &member);
            *piece = (struct piece){{first, walk->next}, data, key == walk->tar.key, walk->next};
            walk->tar.key = key;
            return window_reaches(walk->window, walk->next);
        }
        if (header.type == 'x' || header.type == 'L') {
            read_extension(walk->window, header.type, data, &member);
        } else if (header.type != 'K') {
            *member.path = '\0';
            member.size = -1;
        }
    }
    return false;
}

static bool start(struct walk *walk)
{
    struct header header;
    return read_header(walk->window, 0, &header);
}

static bool resume(struct walk *walk, int64_t offset)
{
    return walk_resume_by_trying(walk, offset, BLOCK);
}

static int64_t footer(struct walk *walk)
{
    static const char zeros[BLOCK];
    struct piece piece;
    while (next(walk, &piece))
        continue;
    return window_holds(walk->window, walk->next, zeros, BLOCK) ? walk->next : -1;
}

/* Tar has no checksum of a member's data, so only the member's own format can refuse zeros. */
static bool page(struct walk *walk, const struct piece *piece, int64_t near, struct span *data,
                 bool *is_detectable)
{
    static const char *const signatures[] = {"\xff\xd8\xff", "\x89PNG",      "RIFF",
                                             "fLaC",         "OggS",         "\x93NUMPY",
                                             "PK\3\4",       "\x1f\x8b\x08", "{\""};
    (void)near;
    *data = piece->body;
    *is_detectable = false;
    for (size_t i = 0; i < ARRAY_LENGTH(signatures); i++)
        *is_detectable |=
            window_holds(walk->window, data->start, signatures[i], strlen(signatures[i]));
    return true;
}

const struct format format_tar = {start, next, resume, footer, page};
