/* Findings as SARIF 2.1.0. */
#ifndef RACETYPE_SARIF_H
#define RACETYPE_SARIF_H

#include "arguments.h"

#include <stdio.h>

/* SEVERITIES is by tag. */
void print_sarif(FILE *out, const finding_list *findings, const enum severity *severities);

#endif
