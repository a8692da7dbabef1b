#include "faults/agent/waits.h"

#include "faults/agent/event_log.h"
#include "observe/waits.h"

enum {
    REPORTED_THREADS_MAX = 256
};

static void report_ranks(const struct process_table *table, const struct ledger_tail *ledger)
{
    for (const struct process_entry *entry = table->entries; entry < table->entries + table->count;
         entry++) {
        if (entry->began_stream)
            event_log_add("rank",
                          json_pack("{sI sI sb}", "rank", (json_int_t)entry->rank, "batches",
                                    (json_int_t)ledger_tail_batches_of(ledger, entry->pid), "ended",
                                    entry->ended));
    }
}

void waits_report(const struct process_table *table, const struct ledger_tail *ledger)
{
    report_ranks(table, ledger);
    AUTO_WAITS struct waits waits = waits_of_tree(getpid(), REPORTED_THREADS_MAX);
    for (const struct wait *wait = waits.items; wait < waits.items + waits.count; wait++) {
        AUTO_FREE char *place = wait_describe(wait);
        event_log_add("thread", json_pack("{si si so ss ss so}", "pid", wait->pid, "tid",
                                          wait->thread.pid, "name", json_text(wait->thread.name),
                                          "role", role_names[process_table_role(table, wait->pid)],
                                          "state", process_state_name(wait->thread.state),
                                          "waits_in", json_text(place)));
    }
}
