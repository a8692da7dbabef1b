/* Which bytes a subject asked for, and when: each GET of the data server's, and under `notes_reads`
 * each read of a file. FETCH_FILE is an array of these, as the agent saw them. */
#pragma once

#include <stdint.h>

struct byte_span {
    int64_t from, to; /* the latter is the first byte after it */
};

struct fetch {
    uint64_t path, name; /* hashes; the latter of the path's last part */
    int64_t lines;       /* how many the ledger had by then */
    struct byte_span asked, spoiled;
    int32_t fault; /* the index of the one that spoiled it, or -1 */
    int32_t is_request;
};
