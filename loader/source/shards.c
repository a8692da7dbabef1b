#include "loader/source/shards.h"

#include "loader/common/fail.h"
#include "loader/source/paths.h"
#include "loader/source/recognise.h"
#include "loader/source/recordio.h"
#include "loader/source/webdataset.h"

/* Restart points take 32 KiB each, so a large dataset has them further apart. */
enum {
    MIN_RESTART_SPACING = 256 << 10,
    MAX_RESTARTS = 4096,
};

static uint64_t restart_count(const struct builder *builder)
{
    return BUFFER_COUNT(&builder->tables[TABLE_RESTARTS], struct gzip_restart);
}

static int index_tar(struct builder *builder, struct stored_file *file, bool packed,
                     size_t shard_count, ll_error *err)
{
    struct tar tar = {.cache.file = file};
    if (packed) {
        uint64_t spacing = file->size * shard_count / MAX_RESTARTS;
        tar.gzip = gzip_open(file, err);
        if (!tar.gzip)
            return -1;
        gzip_note_restarts(tar.gzip, builder,
                           spacing > MIN_RESTART_SPACING ? spacing : MIN_RESTART_SPACING);
    }
    int result = webdataset_index(builder, &tar, err);
    gzip_close(tar.gzip);
    return result;
}

static int index_shard_file(struct builder *builder, const char *path, size_t shard_count,
                            struct index_shard *shard, ll_error *err)
{
    AUTO_STORED_FILE struct stored_file file = STORED_FILE_CLOSED;
    enum file_type type;
    if (stored_file_open(&file, path, err) < 0 || file_recognise(&file, &type, err) < 0)
        return -1;
    if (type == FILE_OTHER || type == FILE_IMAGE)
        return loader_fail(err, LL_E_DATASET, path,
                           "%s is neither RecordIO nor tar, and a pattern must match only shards",
                           path);
    shard->format = type == FILE_RECORDIO ? SHARD_RECORDIO
                    : type == FILE_TAR    ? SHARD_TAR
                                          : SHARD_TAR_GZIP;
    if (type == FILE_RECORDIO)
        return recordio_index(builder, &file, err);
    return index_tar(builder, &file, type == FILE_GZIP, shard_count, err);
}

int shards_index(struct builder *builder, const char *root, const struct names *shards,
                 const struct source_options *options, ll_error *err)
{
    builder_free(builder);
    if (builder_set_root(builder, root, err) < 0)
        return -1;
    for (size_t i = 0; i < names_count(shards); i++) {
        char path[PATH_MAX];
        struct index_shard shard = {.first_restart = restart_count(builder)};
        if (path_join(path, root, names_at(shards, i), err) < 0)
            return -1;
        if (index_shard_file(builder, path, names_count(shards), &shard, err) < 0) {
            if (!options->on_damaged_shard || err->code == LL_E_RESOURCE)
                return -1;
            options->on_damaged_shard(options->context, err);
        }
        shard.restart_count = restart_count(builder) - shard.first_restart;
        if (builder_add_shard(builder, names_at(shards, i), shard, err) < 0)
            return -1;
    }
    return 0;
}
