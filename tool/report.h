/* Findings, printed as GCC would print them. */
#ifndef RACETYPE_REPORT_H
#define RACETYPE_REPORT_H

#include "messages.h"
#include "sites.h"

/* "racetype-order". */
const char *full_tag_name(enum tag tag);
void print_finding(const struct finding *finding, enum severity severity);
/* As errors, in the list's order. */
void print_findings(finding_list findings);
/* What is in a header is found once for each file that includes it, and a lock that is held against
   a contract by both the checker and the order pass. This keeps the first of each. */
finding_list distinct_findings(finding_list findings);
/* Those, in source order. */
finding_list sorted_findings(finding_list findings);

#endif
