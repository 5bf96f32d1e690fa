/* A finding is a value: the checks make them, and GCC or the racetype command prints them. */
#ifndef RACETYPE_FINDING_H
#define RACETYPE_FINDING_H

#include "base.h"

/* A place in the source, as a handle that only the host understands: a location_t in the plugin,
   a table index in the command. Zero is nowhere. */
typedef uint64_t site_id;

struct place {
    const char *file; /* Null for nowhere. */
    uint32_t line, column;
};

enum tag {
    TAG_UNGUARDED,
    TAG_REQUIRES,
    TAG_EXCLUDES,
    TAG_DOUBLE_LOCK,
    TAG_NOT_HELD,
    TAG_LEAK,
    TAG_ORDER,
    TAG_BINDING,
    TAG_CONTRACT,
    TAG_SHARING,
    TAG_ANNOTATION,
    TAG_LIMIT,
    TAG_RACE,
    TAG_DEADLOCK,
    TAG_COUNT
};
const char *tag_name(enum tag tag);
/* The weakness in MITRE's list, or zero. */
int tag_cwe(enum tag tag);

struct finding_note {
    site_id site;
    const char *text;
    /* Text to insert before the declaration whose name is at SITE, or null. */
    const char *insertion;
    /* Notes that tell one thread's story share a number, from 1; others have 0. */
    uint32_t story;
};

struct finding {
    enum tag tag;
    site_id site;
    const char *text;     /* The headline, without its tag. */
    const char *function; /* Where it is, or null. */
    LIST(struct finding_note) notes;
};

typedef LIST(struct finding *) finding_list;

struct finding *finding_add(finding_list *findings, enum tag tag, site_id site, const char *format,
                            ...) PRINTF_LIKE(4, 5);
/* The result is valid until the next note is added. */
struct finding_note *finding_add_note(struct finding *finding, site_id site, const char *format,
                                      ...) PRINTF_LIKE(3, 4);
/* Into source order; findings at one place keep theirs. */
void findings_sort(finding_list *findings, struct place (*locate)(site_id));

#endif
