/* What dataset to make: photos or rows of text, how many, and in which format. */
#pragma once

#include "base/error.h"

#include <stdbool.h>
#include <stdint.h>

enum dataset_format {
    DATASET_FOLDER,     /* DIR/class_000/000000.jpg */
    DATASET_RECORDIO,   /* DIR/data.rec and DIR/data.idx */
    DATASET_WEBDATASET, /* DIR/shard-000000.tar */
    DATASET_LIST,       /* the folder's files, and DIR/data.lst */
    /* The rest hold rows, in DIR/shard-000000.SUFFIX. */
    DATASET_JSONL,
    DATASET_JSONL_GZ,
    DATASET_PARQUET,
    DATASET_ARROW, /* the stream format, as Hugging Face keeps it */
    DATASET_ARROW_FILE,
    DATASET_TFRECORD,
};

/* Indexed by the enum, NULL-terminated. */
extern const char *const dataset_format_names[];

/* Sample N has the label N % classes, and the same bytes in every format and at any count. */
struct dataset_recipe {
    int64_t count, classes; /* there are never more classes than samples */
    int64_t width, height;  /* typical: sides vary by a quarter, and some photos are upright */
    bool exact_size;        /* no such variation */
    int64_t seed;
    enum dataset_format format;
    int64_t shards;     /* 0: four of rows, or one for each 1,000 photos */
    const char *python; /* the path of one with pyarrow, for the formats that need it */
};

bool dataset_has_rows(enum dataset_format format);
bool dataset_needs_pyarrow(enum dataset_format format);
/* There are never more shards than samples. */
int64_t dataset_count_shards(const struct dataset_recipe *recipe);
/* The number of a shard's first sample. */
int64_t dataset_shard_start(const struct dataset_recipe *recipe, int64_t shard);
