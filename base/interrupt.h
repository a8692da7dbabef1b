/* Ctrl-C as an ordinary error, so that cleanup runs before the program dies of the signal. */
#pragma once

#include "base/error.h"

/* From now on SIGINT, SIGTERM, SIGHUP and SIGPIPE are noted, and break blocking calls. Children can
 * be waited for too, even if whoever started this program ignores SIGCHLD. */
void interrupt_catch(void);
/* -1 and ERROR_INTERRUPTED once a signal has come, else 0. */
int interrupt_check(struct error *err);
/* Readable once a signal has come, for poll. -1 before interrupt_catch. */
int interrupt_fd(void);
/* Dies of the noted signal, if there is one, so that the calling shell stops too. */
void interrupt_finish(void);
