#include "faults/data/make.h"

#include "base/files.h"
#include "base/interrupt.h"
#include "base/progress.h"
#include "base/random.h"
#include "base/units.h"
#include "faults/data/dataset_writer.h"
#include "faults/data/photo.h"
#include "faults/data/rows.h"

#include <string.h>

enum {
    LONGEST_SIDE = 16384
};

struct dataset_recipe dataset_recipe_defaults(void)
{
    return (struct dataset_recipe){.count = 256, .classes = 8, .width = 500, .height = 375};
}

int dataset_parse_size(const char *text, struct dataset_recipe *recipe, struct error *err)
{
    const char *cross = strchrnul(text, 'x');
    AUTO_FREE char *width = xstrndup(text, (size_t)(cross - text));
    if (parse_integer(width, 1, LONGEST_SIDE, &recipe->width, err) < 0 ||
        parse_integer(*cross ? cross + 1 : width, 1, LONGEST_SIDE, &recipe->height, err) < 0)
        return error_set(err, ERROR_INPUT,
                         "'%s' is not a size such as 500x375, with sides up to %d", text,
                         LONGEST_SIDE);
    return 0;
}

char *dataset_entry_path(const char *directory, enum dataset_format format)
{
    if (format == DATASET_RECORDIO)
        return xformat("%s/" DATASET_RECORD_FILE, directory);
    if (format == DATASET_LIST)
        return xformat("%s/" DATASET_LIST_FILE, directory);
    return xstrdup(directory);
}

static int vary_side(int64_t side, uint64_t *random)
{
    return (int)(side - side / 4 + (int64_t)random_below(random, (uint64_t)(side / 4) * 2 + 1));
}

static struct photo describe_photo(const struct dataset_recipe *recipe, int64_t index)
{
    uint64_t random = random_derive((uint64_t)recipe->seed, (uint64_t)index);
    struct photo photo = {.width = (int)recipe->width,
                          .height = (int)recipe->height,
                          .seed = random_next(&random),
                          .theme = (uint64_t)(index % recipe->classes)};
    if (!recipe->exact_size) {
        bool upright = random_below(&random, 4) == 0;
        photo.width = vary_side(upright ? recipe->height : recipe->width, &random);
        photo.height = vary_side(upright ? recipe->width : recipe->height, &random);
    }
    return photo;
}

static int64_t write_samples(struct dataset_writer *writer, const struct dataset_recipe *recipe,
                             struct error *err)
{
    CLEANUP(progress_clear) struct progress progress = progress_start("making", recipe->count);
    int64_t bytes = 0;
    for (int64_t index = 0; index < recipe->count; index++) {
        struct photo photo = describe_photo(recipe, index);
        struct dataset_sample sample = {.index = index, .label = (int64_t)photo.theme};
        AUTO_FREE uint8_t *jpeg = photo_encode(&photo, &sample.length);
        sample.jpeg = jpeg;
        if (interrupt_check(err) < 0 || dataset_writer_add(writer, &sample, err) < 0)
            return -1;
        bytes += (int64_t)sample.length;
        progress_update(&progress, index + 1, NULL);
    }
    return dataset_writer_finish(writer, err) < 0 ? -1 : bytes;
}

static int64_t write_photos(const char *directory, const struct dataset_recipe *recipe,
                            struct error *err)
{
    struct dataset_writer *writer = dataset_writer_open(directory, recipe);
    int64_t bytes = write_samples(writer, recipe, err);
    dataset_writer_close(writer);
    return bytes;
}

static int claim_directory(const char *directory, struct error *err)
{
    AUTO_STRINGS struct strings names = {0};
    if (directory_make(directory, err) < 0 || directory_list(directory, &names, err) < 0) {
        err->kind = ERROR_INPUT;
        return -1;
    }
    if (names.count > 0)
        return error_set(err, ERROR_INPUT, "%s is not empty, and nothing is overwritten",
                         directory);
    if (access(directory, W_OK) < 0)
        return error_errno(err, ERROR_INPUT, "cannot write in %s", directory);
    return 0;
}

int64_t dataset_make(const char *directory, const struct dataset_recipe *recipe, struct error *err)
{
    if (recipe->count < 1 || recipe->classes < 1 || recipe->width < 1 || recipe->height < 1)
        return error_set(err, ERROR_INPUT, "a dataset's count, classes and size must be positive");
    bool existed = is_directory(directory);
    if (claim_directory(directory, err) < 0)
        return -1;
    int64_t bytes = dataset_has_rows(recipe->format) ? rows_write(directory, recipe, err)
                                                     : write_photos(directory, recipe, err);
    if (bytes < 0 && !existed)
        rmdir(directory);
    return bytes;
}
