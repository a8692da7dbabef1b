#include "lab/run/thumbnail_note.h"

#include "faults/thumbnails.h"
#include "lab/evidence/account.h"

#include <png.h>
#include <resolv.h>

enum {
    VALUES_MAX = THUMBNAIL_SIDE_MAX * THUMBNAIL_SIDE_MAX * 3
};

/* The subject writes the ledger, so a note may hold anything. */
bool thumbnail_note_is_of(const json_t *note, const char *digest)
{
    int64_t width = json_get_integer(note, "width"), height = json_get_integer(note, "height");
    int64_t channels = json_get_integer(note, "channels");
    const char *pixels = json_get_string(note, "pixels");
    return note_is(note, "thumbnail") && strcmp(json_get_string(note, "digest"), digest) == 0 &&
           width > 0 && width <= THUMBNAIL_SIDE_MAX && height > 0 && height <= THUMBNAIL_SIDE_MAX &&
           (channels == 1 || channels == 3) &&
           (int64_t)strlen(pixels) == 2 * width * height * channels &&
           !pixels[strspn(pixels, "0123456789abcdef")];
}

/* Its pixels go from `low` to `high`. Black and white stand for those of `scale`, or for 0 and 1 if
 * they lie between them. NULL if libpng fails. */
static char *encode(const json_t *note, const json_t *scale)
{
    double low = json_get_number(note, "low"), step = (json_get_number(note, "high") - low) / 255;
    double black = json_get_number(scale, "low"), white = json_get_number(scale, "high");
    if (black >= 0 && white <= 1) {
        black = 0;
        white = 1;
    }
    uint8_t pixels[VALUES_MAX], file[2 * VALUES_MAX];
    const char *hex = json_get_string(note, "pixels");
    for (size_t i = 0; hex[2 * i]; i++) {
        double value =
            low + step * (double)strtol((char[]){hex[2 * i], hex[2 * i + 1], 0}, NULL, 16);
        pixels[i] = (uint8_t)fmin(fmax(round(255 * (value - black) / (white - black)), 0), 255);
    }
    png_image image = {.version = PNG_IMAGE_VERSION,
                       .width = (png_uint_32)json_get_integer(note, "width"),
                       .height = (png_uint_32)json_get_integer(note, "height"),
                       .format = json_get_integer(note, "channels") == 3 ? PNG_FORMAT_RGB
                                                                         : PNG_FORMAT_GRAY};
    png_alloc_size_t size = sizeof file;
    char text[2 * sizeof file];
    return png_image_write_to_memory(&image, file, &size, 0, pixels, 0, NULL) &&
                   b64_ntop(file, size, text, sizeof text) > 0
               ? xstrdup(text)
               : NULL;
}

void thumbnail_note_draw(struct record_thumbnail *thumbnail, const json_t *note,
                         const json_t *scale)
{
    AUTO_FREE char *png = encode(note, scale);
    thumbnail->present = png;
    record_set_text(&thumbnail->png, "%s", png ? png : "");
    double low = json_get_number(note, "low"), high = json_get_number(note, "high");
    /* That of bytes is only their type's. */
    AUTO_FREE char *range =
        low == 0 && high == 255 ? NULL : xformat(", about %.3g to %.3g", low, high);
    record_set_text(&thumbnail->array, "%.80s%s%s", json_get_string(note, "array"),
                    range ? range : "",
                    json_get_bool(note, "finite") ? "" : ", with NaN or infinity");
    record_set_text(&thumbnail->values, "%.300s", json_get_string(note, "values"));
}
