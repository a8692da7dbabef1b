#include "loader/source/recognise.h"

#include "base/cleanup.h"
#include "base/signature.h"
#include "loader/common/fail.h"
#include "loader/source/paths.h"

#include <string.h>

#define SUFFIXES(...) ((const char *const[]){__VA_ARGS__, NULL})

bool is_image_name(const char *name)
{
    return path_has_suffix(name, SUFFIXES(".jpg", ".jpeg", ".png", ".jpe", ".jfif", ".mpo", ".ppm",
                                          ".bmp", ".pgm", ".tif", ".tiff", ".webp"));
}

bool is_shard_name(const char *name)
{
    return path_has_suffix(name, SUFFIXES(".rec", ".tar", ".tar.gz", ".tgz"));
}

bool is_image_start(const uint8_t *bytes, size_t length)
{
    return has_signature(bytes, length, 0, "\xff\xd8\xff") ||
           has_signature(bytes, length, 0, "\x89PNG");
}

int is_image_file(const char *root, const char *relative, bool *result, ll_error *err)
{
    const char *slash = strrchr(relative, '/');
    *result = is_image_name(relative);
    if (strchr(slash ? slash : relative, '.'))
        return 0;
    char path[PATH_MAX];
    uint8_t start[4] = {0};
    enum path_kind kind;
    AUTO_STORED_FILE struct stored_file file = STORED_FILE_CLOSED;
    if (path_join(path, root, relative, err) < 0 || path_classify(path, &kind, err) < 0)
        return -1;
    if (kind == PATH_FILE && (stored_file_open(&file, path, err) < 0 ||
                              stored_file_read_some(&file, start, sizeof start, 0, err) < 0))
        return -1;
    *result = is_image_start(start, sizeof start);
    return 0;
}

static int refuse_foreign(const char *path, const uint8_t *start, size_t length, ll_error *err)
{
    static const struct {
        const char *signature, *what, *remedy;
    } foreign[] = {
        {"PK\3\4", "a ZIP archive or a spreadsheet", "Unpack it, or save it as CSV"},
        {"\xd0\xcf\x11\xe0", "a spreadsheet", "Save it as CSV"},
        {"PAR1", "a Parquet file", "Write its images to a folder or to tar shards"},
        {"BZh9", "compressed by bzip2", "Unpack it"},
        {"\xfd\x37zXZ", "compressed by xz", "Unpack it"},
        {"\x28\xb5\x2f\xfd", "compressed by zstd", "Unpack it"},
        {"version https://git-lfs", "a Git LFS pointer", "Run `git lfs pull`"},
    };
    for (size_t i = 0; i < ARRAY_LENGTH(foreign); i++)
        if (has_signature(start, length, 0, foreign[i].signature))
            return loader_fail(err, LL_E_DATASET, path, "%s is %s, which cannot be loaded. %s",
                               path, foreign[i].what, foreign[i].remedy);
    return 0;
}

int file_recognise(struct stored_file *file, enum file_type *type, ll_error *err)
{
    uint8_t start[512];
    ssize_t got = stored_file_read_some(file, start, sizeof start, 0, err);
    if (got < 0)
        return -1;
    size_t length = (size_t)got;
    *type = has_signature(start, length, 0, "\x0a\x23\xd7\xce") ? FILE_RECORDIO
            : has_signature(start, length, 0, "\x1f\x8b")       ? FILE_GZIP
            : is_image_start(start, length)                     ? FILE_IMAGE
                                                                : FILE_OTHER;
    /* A list may say "mustard" there, but has no NUL. */
    if (*type == FILE_OTHER && has_signature(start, length, 257, "ustar") && memchr(start, 0, 257))
        *type = FILE_TAR;
    if (*type != FILE_OTHER)
        return 0;
    /* A shard whose first bytes are damaged is still one. */
    if (is_shard_name(file->path))
        *type = path_has_suffix(file->path, SUFFIXES(".rec"))   ? FILE_RECORDIO
                : path_has_suffix(file->path, SUFFIXES(".tar")) ? FILE_TAR
                                                                : FILE_GZIP;
    return refuse_foreign(file->path, start, length, err);
}
