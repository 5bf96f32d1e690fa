/* The command's source places, and findings printed as GCC would print them. */
#ifndef RACETYPE_REPORT_H
#define RACETYPE_REPORT_H

#include "arguments.h"

#include <stdio.h>

/* Equal places get equal ids. FILE is copied; a null one is nowhere. Zero is an unknown line or
   column. */
site_id site_at(const char *file, uint32_t line, uint32_t column);
struct place locate(site_id site);

/* In colour if OUT is a terminal, unless NO_COLOR is set or GCC_COLORS is empty. */
void print_finding(FILE *out, const struct finding *finding, enum severity severity);
/* In the list's order. */
void print_findings(FILE *out, const finding_list *findings, enum severity severity);
/* A note that belongs to no finding. */
void inform(site_id site, const char *format, ...) PRINTF_LIKE(2, 3);

#endif
