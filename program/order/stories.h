/* The notes of a finding, which tell what each thread does. */
#ifndef RACETYPE_STORIES_H
#define RACETYPE_STORIES_H

#include "order.h"

struct teller {
    struct finding *finding;
    uint32_t story;
    const char *who;
};

const char *name_of_routine(const struct routine *routine);
const char *held_name(const struct nesting *nesting);
const char *wanted_name(const struct wait *wait);

void tell_note(struct teller *teller, site_id site, const char *format, ...) PRINTF_LIKE(3, 4);
/* Tells CALL, which follows TOLD others in a chain of COUNT, unless it is in the middle of many. */
void tell_link(struct teller *teller, const struct call *call, uint32_t told, uint32_t count);
void tell_nesting(struct teller *teller, const struct nesting *nesting);
/* From the start of its thread. PREVIOUS is the edge of the story before, or null. */
void tell_edge(struct finding *finding, const struct order_edge *edge, uint32_t story,
               const struct order_edge *previous);

#endif
