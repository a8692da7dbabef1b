#include "lab/evidence/evidence.h"

#include "base/files.h"

void execution_free(struct execution *execution)
{
    cleanup_temporary_directory(&execution->directory);
    launch_result_free(&execution->launch);
    free(execution->ledger_path);
    account_free(&execution->account);
    text_free(&execution->output);
    strings_free(&execution->aims);
    *execution = (struct execution){0};
}

void evidence_free(struct evidence *evidence)
{
    execution_free(&evidence->trial);
    for (int kind = 0; kind < CONTROL_KINDS; kind++)
        execution_free(&evidence->controls[kind]);
    execution_free(&evidence->twin);
    execution_free(&evidence->unvaried);
    execution_free(&evidence->reduced);
    execution_free(&evidence->fresh_workers);
    cuda_trace_free(&evidence->trace);
}
