/* PNG by libpng. As in Pillow's conversion to RGB, alpha and gamma are ignored. */
#include "loader/image/job.h"

#include <png.h>
#include <string.h>

struct png_input {
    struct job *job;
    size_t position;
    bool out_of_memory;
};

static void on_error(png_structp png, const char *text)
{
    const struct png_input *input = png_get_error_ptr(png);
    if (input->out_of_memory)
        job_out_of_memory(input->job);
    else
        job_fail(input->job, LL_E_CORRUPT, "%s, before byte %zu", text, input->position);
    png_longjmp(png, 1);
}

/* libpng only warns of a wrong checksum of the pixels, if that comes after the last row. */
static void on_warning(png_structp png, const char *text)
{
    if (strcmp(text, "IDAT: incorrect data check") == 0)
        on_error(png, text);
}

static void *take_memory(png_structp png, png_alloc_size_t bytes)
{
    struct png_input *input = png_get_mem_ptr(png);
    void *memory = arena_take(input->job->arena, bytes);
    input->out_of_memory |= !memory;
    return memory;
}

static void keep_memory(png_structp png, void *memory)
{
    (void)png, (void)memory;
}

static void read_bytes(png_structp png, png_bytep bytes, size_t length)
{
    struct png_input *input = png_get_io_ptr(png);
    const struct job *job = input->job;
    if (length > job->length - input->position) {
        job_fail(job, LL_E_TRUNCATED, "its PNG data ends early, at byte %zu", job->length);
        png_longjmp(png, 1);
    }
    memcpy(bytes, job->bytes + input->position, length);
    input->position += length;
}

static int read_header(struct job *job, png_structp png, png_infop info)
{
    png_set_user_limits(png, PNG_UINT_31_MAX, PNG_UINT_31_MAX);
    /* Text and colour profiles are not needed, and can inflate without bound. */
    png_set_keep_unknown_chunks(png, PNG_HANDLE_CHUNK_NEVER, NULL, -1);
    if (job->options->exif_orientation)
        png_set_keep_unknown_chunks(png, PNG_HANDLE_CHUNK_AS_DEFAULT, (png_const_bytep) "eXIf", 1);
    png_read_info(png, info);

    png_bytep exif = NULL;
    png_uint_32 exif_length = 0;
    png_get_eXIf_1(png, info, &exif_length, &exif);
    uint32_t width = png_get_image_width(png, info), height = png_get_image_height(png, info);
    bool interlaced = png_get_interlace_type(png, info) != PNG_INTERLACE_NONE;
    return job_plan(job, &(struct picture){
                             .width = width,
                             .height = height,
                             .held_bytes = interlaced ? (uint64_t)width * height * PIXEL_BYTES : 0,
                             .max_shrink = 1,
                             .exif = exif,
                             .exif_length = exif_length});
}

/* Every pass of an interlaced image adds to all rows, so the needed ones are held to the end. */
static int read_rows(struct job *job, png_structp png, int passes, int width, int height)
{
    struct resizer *resizer = &job->resizer;
    size_t stride = (size_t)width * PIXEL_BYTES;
    size_t held_rows = passes > 1 ? (size_t)(resizer->bottom - resizer->top) : 0;
    uint8_t *held = arena_take(job->arena, held_rows * stride);
    if (!held || resizer_begin(resizer, 0, width, job->arena) < 0)
        return job_out_of_memory(job);
    for (int pass = 1; pass <= passes; pass++) {
        for (int y = 0; y < height; y++) {
            if (y < resizer->top || y >= resizer->bottom) {
                png_read_row(png, NULL, NULL);
                continue;
            }
            uint8_t *next = resizer_next_row(resizer);
            uint8_t *row = passes > 1 ? held + (size_t)(y - resizer->top) * stride : next;
            png_read_row(png, row, NULL);
            if (pass < passes)
                continue;
            if (row != next)
                memcpy(next, row, stride);
            resizer_push(resizer);
        }
    }
    return 0;
}

static int decode(struct png_input *input, png_structp png, png_infop info)
{
    if (setjmp(png_jmpbuf(png)))
        return -1;
    png_set_read_fn(png, input, read_bytes);
    if (read_header(input->job, png, info) < 0)
        return -1;
    /* libpng passes over a failed allocation for metadata, which may have held the orientation. */
    if (input->out_of_memory)
        return job_out_of_memory(input->job);
    png_set_expand(png);
    png_set_strip_16(png);
    png_set_gray_to_rgb(png);
    png_set_filler(png, 0xff, PNG_FILLER_AFTER);
    int passes = png_set_interlace_handling(png);
    png_read_update_info(png, info);
    return read_rows(input->job, png, passes, (int)png_get_image_width(png, info),
                     (int)png_get_image_height(png, info));
}

int job_decode_png(struct job *job)
{
    struct png_input input = {.job = job};
    png_structp png = png_create_read_struct_2(PNG_LIBPNG_VER_STRING, &input, on_error, on_warning,
                                               &input, take_memory, keep_memory);
    png_infop info = png ? png_create_info_struct(png) : NULL;
    int result = info ? decode(&input, png, info) : job_out_of_memory(job);
    png_destroy_read_struct(&png, &info, NULL);
    return result;
}
