#include "faults/agent/guard.h"

#include "faults/agent/access_log.h"
#include "faults/agent/checkpoints.h"
#include "faults/agent/kept.h"
#include "faults/agent/renames.h"
#include "faults/agent/sockets.h"
#include "faults/landlock.h"

#include <stdlib.h>

static unsigned guards;
static bool has_own_network, is_scout;

void guard_start(const struct plan *plan)
{
    has_own_network = plan->numbers.isolated;
    is_scout = plan->numbers.start == START_SCOUT;
    kept_start(plan);
    guards = (plan->kept.count ? GUARD_KEPT : 0) | (plan->numbers.notes_opens ? GUARD_OPENS : 0) |
             (plan->numbers.notes_looks ? GUARD_LOOKS : 0) |
             (plan->numbers.notes_saves ? GUARD_SAVES : 0) |
             (plan->numbers.mends_renames ? GUARD_RENAMES : 0) |
             (landlock_version() < LANDLOCK_WITH_SOCKET_FILES || is_scout ? GUARD_SOCKETS : 0);
    if (guards & GUARD_SOCKETS)
        setenv("LOADERLAB_TRAPS_SOCKETS", "1", true); /* for python/loaderlab/_sockets.py */
}

bool guard_is_needed(void)
{
    return guards;
}

bool guard_wants(const struct syscall_info *syscall)
{
    return syscall->guard & guards;
}

bool guard_allows(struct call *call)
{
    unsigned guard = call->syscall->guard & guards;
    if (guard & GUARD_KEPT && !kept_allows(call))
        return false;
    if (guard & (GUARD_OPENS | GUARD_LOOKS))
        access_log_note(call, guard & GUARD_OPENS);
    if (guard & GUARD_SAVES)
        checkpoints_note_call(call);
    if (guard & GUARD_RENAMES)
        renames_prepare(call_path(call));
    if (guard != GUARD_SOCKETS || sockets_allow(call, has_own_network))
        return true;
    if (is_scout)
        access_log_add(ACCESS_MISSING, WARM_SOCKET_MARK);
    return false;
}
