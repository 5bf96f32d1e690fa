/* The command's places in the source. */
#ifndef RACETYPE_SITES_H
#define RACETYPE_SITES_H

#include "finding.h"

/* Equal places get equal ids. FILE is copied; a null one is nowhere. Zero is an unknown line or
   column. */
site_id site_at(const char *file, uint32_t line, uint32_t column);
struct place locate(site_id site);

#endif
