/* Preloaded by a test, it makes libjpeg's entropy decoder look different from outside.
 *
 * Callers see a structure of this file's in info->entropy. For the length of each call that
 * decodes, the real one is put back, and goes through the visible one in the way that $ODDITY
 * names.
 */
#include <dlfcn.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <jpeglib.h>

#define NEXT(name) ((__typeof__(name) *)dlsym(RTLD_NEXT, #name))

typedef boolean decode_function(j_decompress_ptr, JBLOCKROW *);

struct methods {
    void *start_pass, *decode_mcu;
};

static struct methods *real, *visible;
static decode_function *real_decode;
static const int constant = 42;

static bool is(const char *oddity)
{
    return strcmp(getenv("ODDITY"), oddity) == 0;
}

static void swap_two_coefficients(j_decompress_ptr info, JBLOCKROW *blocks)
{
    for (int i = 0; blocks && i < info->blocks_in_MCU; i++) {
        JCOEF *block = *blocks[i], last = block[DCTSIZE2 - 1];
        block[DCTSIZE2 - 1] = block[DCTSIZE2 - 2];
        block[DCTSIZE2 - 2] = last;
    }
}

static boolean decode_in_other_order(j_decompress_ptr info, JBLOCKROW *blocks)
{
    boolean result = real_decode(info, blocks);
    swap_two_coefficients(info, blocks);
    return result;
}

static boolean decode_with_count(j_decompress_ptr info, long count, JBLOCKROW *blocks)
{
    return count == info->blocks_in_MCU && real_decode(info, blocks);
}

static boolean decode_in_one_piece(j_decompress_ptr info, JBLOCKROW first)
{
    JBLOCKROW blocks[D_MAX_BLOCKS_IN_MCU];
    for (int i = 0; first && i < info->blocks_in_MCU; i++)
        blocks[i] = first + i;
    return real_decode(info, first ? blocks : NULL);
}

static boolean decode_through_visible(j_decompress_ptr info, JBLOCKROW *blocks)
{
    if (is("data") && *(const int *)visible->decode_mcu != constant)
        abort();
    if (is("data") || is("unused") || is("absent"))
        return real_decode(info, blocks);
    if (is("count"))
        return ((__typeof__(decode_with_count) *)visible->decode_mcu)(info, info->blocks_in_MCU,
                                                                      blocks);
    if (is("one-piece"))
        return ((__typeof__(decode_in_one_piece) *)visible->decode_mcu)(info,
                                                                        blocks ? blocks[0] : NULL);
    boolean result = ((decode_function *)visible->decode_mcu)(info, blocks);
    if (is("order"))
        swap_two_coefficients(info, blocks);
    return result;
}

static void hide(j_decompress_ptr info)
{
    info->entropy = is("absent") ? NULL : (void *)visible;
}

boolean jpeg_start_decompress(j_decompress_ptr cinfo)
{
    boolean result = NEXT(jpeg_start_decompress)(cinfo);
    real = (struct methods *)cinfo->entropy;
    real_decode = real->decode_mcu;
    real->decode_mcu = decode_through_visible;
    visible = cinfo->mem->alloc_small((j_common_ptr)cinfo, JPOOL_IMAGE, sizeof *visible);
    visible->decode_mcu = is("data")        ? (void *)&constant
                          : is("order")     ? (void *)decode_in_other_order
                          : is("count")     ? (void *)decode_with_count
                          : is("one-piece") ? (void *)decode_in_one_piece
                                            : (void *)real_decode;
    hide(cinfo);
    return result;
}

JDIMENSION jpeg_read_scanlines(j_decompress_ptr cinfo, JSAMPARRAY scanlines, JDIMENSION max_lines)
{
    void *before = cinfo->entropy; /* jpeg_skip_scanlines calls this too */
    cinfo->entropy = (void *)real;
    JDIMENSION result = NEXT(jpeg_read_scanlines)(cinfo, scanlines, max_lines);
    cinfo->entropy = before;
    return result;
}

JDIMENSION jpeg_skip_scanlines(j_decompress_ptr cinfo, JDIMENSION num_lines)
{
    cinfo->entropy = (void *)real;
    JDIMENSION result = NEXT(jpeg_skip_scanlines)(cinfo, num_lines);
    hide(cinfo);
    return result;
}
