/* Reproducers and their results, for a terminal. */
#pragma once

#include "lab/reproduce/reproduction.h"

void print_catalog(FILE *out, const struct catalog *catalog);
/* What was tested, the verdict and the findings, as a suite has them. */
void print_opening(FILE *out, const struct reproduction *reproductions, size_t count,
                   const char *totals);
void print_reproduction(FILE *out, const struct reproduction *reproduction);
