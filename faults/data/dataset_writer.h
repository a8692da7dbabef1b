/* Stores numbered, labelled JPEGs in each of the dataset formats. */
#pragma once

#include "base/text.h"
#include "faults/data/recipe.h"

#define DATASET_RECORD_FILE "data.rec"
#define DATASET_INDEX_FILE "data.idx"
#define DATASET_LIST_FILE "data.lst"

struct dataset_sample {
    int64_t index, label;
    const uint8_t *jpeg;
    size_t length;
};

struct dataset_writer;

/* Both arguments must outlive the writer. */
struct dataset_writer *dataset_writer_open(const char *directory,
                                           const struct dataset_recipe *recipe);
/* Samples come in order, from 0. */
int dataset_writer_add(struct dataset_writer *writer, const struct dataset_sample *sample,
                       struct error *err);
int dataset_writer_finish(struct dataset_writer *writer, struct error *err);
/* Removes what was written, unless it was finished. */
void dataset_writer_close(struct dataset_writer *writer);

/* Appends one RecordIO record, split into parts wherever the payload holds the format's magic. */
void recordio_frame(struct text *record, const char *payload, size_t length);
