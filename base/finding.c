/* Making and ordering findings. */
#include "finding.h"

#include <stdlib.h>
#include <string.h>

static const struct {
    const char *name;
    int cwe;
} tags[TAG_COUNT] = {
    [TAG_UNGUARDED] = {"unguarded", 414}, [TAG_REQUIRES] = {"requires", 414},
    [TAG_EXCLUDES] = {"excludes", 667},   [TAG_DOUBLE_LOCK] = {"double-lock", 764},
    [TAG_NOT_HELD] = {"not-held", 832},   [TAG_LEAK] = {"leak", 667},
    [TAG_ORDER] = {"order", 833},         [TAG_BINDING] = {"binding", 413},
    [TAG_CONTRACT] = {"contract", 667},   [TAG_SHARING] = {"sharing", 820},
    [TAG_ANNOTATION] = {"annotation", 0}, [TAG_LIMIT] = {"limit", 0},
    [TAG_RACE] = {"race", 362},           [TAG_DEADLOCK] = {"deadlock", 833},
};

const char *tag_name(enum tag tag)
{
    return tags[tag].name;
}

int tag_cwe(enum tag tag)
{
    return tags[tag].cwe;
}

struct finding *finding_add(finding_list *findings, enum tag tag, site_id site, const char *format,
                            ...)
{
    struct finding *finding = NEW(lasting(), struct finding);
    va_list arguments;
    va_start(arguments, format);
    *finding = (struct finding){.tag = tag, .site = site, .text = text_vformat(format, arguments)};
    va_end(arguments);
    list_push(lasting(), findings, finding);
    return finding;
}

struct finding_note *finding_add_note(struct finding *finding, site_id site, const char *format,
                                      ...)
{
    struct finding_note *note = list_append(lasting(), &finding->notes);
    va_list arguments;
    va_start(arguments, format);
    *note = (struct finding_note){.site = site, .text = text_vformat(format, arguments)};
    va_end(arguments);
    return note;
}

struct placed {
    struct place place;
    uint32_t arrival;
    struct finding *finding;
};

static int compare_numbers(uint32_t a, uint32_t b)
{
    return (a > b) - (a < b);
}

static int compare_placed(const void *left, const void *right)
{
    const struct placed *a = left, *b = right;
    int order = strcmp(a->place.file ? a->place.file : "", b->place.file ? b->place.file : "");
    if (!order)
        order = compare_numbers(a->place.line, b->place.line);
    if (!order)
        order = compare_numbers(a->place.column, b->place.column);
    return order ? order : compare_numbers(a->arrival, b->arrival);
}

void findings_sort(finding_list *findings, struct place (*locate)(site_id))
{
    struct placed *placed = NEW_ARRAY(lasting(), struct placed, findings->count);
    for (uint32_t i = 0; i < findings->count; i++)
        placed[i] = (struct placed){locate(findings->at[i]->site), i, findings->at[i]};
    qsort(placed, findings->count, sizeof *placed, compare_placed);
    for (uint32_t i = 0; i < findings->count; i++)
        findings->at[i] = placed[i].finding;
}
