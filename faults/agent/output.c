#include "faults/agent/output.h"

#include "base/files.h"

#include <fcntl.h>
#include <inttypes.h>
#include <sys/stat.h>

int output_open(struct output *output, const char *path, struct error *err)
{
    int ends[2];
    output->file = open(path, O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC, 0666);
    if (output->file < 0 || pipe2(ends, O_CLOEXEC) < 0)
        return error_errno(err, ERROR_SYSTEM, "cannot keep the output in %s", path);
    fcntl(ends[0], F_SETFL, O_NONBLOCK);
    output->pipe = ends[0];
    return ends[1];
}

bool output_pump(struct output *output)
{
    char block[65536], *place = block;
    int64_t room = OUTPUT_HEAD_BYTES - output->total;
    if (room <= 0) {
        place = output->tail + -room % OUTPUT_TAIL_BYTES;
        room = output->tail + OUTPUT_TAIL_BYTES - place;
    }
    ssize_t got =
        read(output->pipe, place, room < (int64_t)sizeof block ? room : (int64_t)sizeof block);
    if (got == 0)
        cleanup_close(&output->pipe);
    if (got <= 0)
        return false;
    if (place == block)
        write_all(output->file, block, (size_t)got);
    output->total += got;
    return true;
}

void output_finish(struct output *output)
{
    /* Bounded, in case a process that could not be killed still writes. */
    for (int blocks = 0; blocks < 64 && output_pump(output); blocks++)
        continue;
    int64_t beyond = output->total - OUTPUT_HEAD_BYTES;
    if (beyond <= 0)
        return;
    size_t newest = (size_t)(beyond % OUTPUT_TAIL_BYTES);
    if (beyond >= OUTPUT_TAIL_BYTES) {
        dprintf(output->file, "\n[loaderlab left out %" PRId64 " bytes of output]\n",
                beyond - OUTPUT_TAIL_BYTES);
        write_all(output->file, output->tail + newest, OUTPUT_TAIL_BYTES - newest);
    }
    write_all(output->file, output->tail, newest);
}

void output_drop(struct output *output)
{
    char block[65536];
    if (read(output->pipe, block, sizeof block) == 0)
        cleanup_close(&output->pipe);
}
