/* A baseline: the findings that a project accepts for now. docs/adopting.md gives the format. */
#ifndef RACETYPE_BASELINE_H
#define RACETYPE_BASELINE_H

#include "finding.h"

void write_baseline(const char *path, finding_list findings);
/* The FINDINGS that the baseline at PATH does not accept. Gives up if it cannot be read. Its races
   count as gone only if FINDINGS HAS_RACES, that is, if they were looked for. */
finding_list apply_baseline(const char *path, finding_list findings, bool has_races);

#endif
