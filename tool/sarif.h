/* Findings as SARIF 2.1.0. */
#ifndef RACETYPE_SARIF_H
#define RACETYPE_SARIF_H

#include "finding.h"

#include <stdio.h>

/* IS_WARNING is by tag. */
void print_sarif(FILE *out, const finding_list *findings, const bool *is_warning);

#endif
