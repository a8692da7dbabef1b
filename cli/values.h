/* The values that completion offers for options and operands, from the tables that define them. */
#pragma once

#include "cli/command.h"

completer complete_points;
completer complete_fault;
completer complete_damage;
completer complete_reproducers;
completer complete_frameworks; /* those that have reproducers */
completer complete_causes;     /* those that triage knows */
completer complete_subjects;
completer complete_bench_subjects;
