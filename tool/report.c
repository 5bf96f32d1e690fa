/* Which findings are shown, in what order, and as what text. */
#include "report.h"

const char *full_tag_name(enum tag tag)
{
    return text_format("racetype-%s", tag_name(tag));
}

void print_finding(const struct finding *finding, enum severity severity)
{
    print_headline(locate(finding->site), severity, finding->text, full_tag_name(finding->tag));
    list_each (note, finding->notes)
        print_note(locate(note->site), note->text);
}

void print_findings(finding_list findings)
{
    list_each (finding, findings)
        print_finding(*finding, SEVERITY_ERROR);
}

finding_list distinct_findings(finding_list findings)
{
    finding_list distinct = {0};
    struct map *seen = map_new_by_text(lasting());
    list_each (each, findings) {
        enum tag tag = (*each)->tag;
        const char *what = tag == TAG_DOUBLE_LOCK || tag == TAG_EXCLUDES ? "" : (*each)->text;
        void **slot = map_slot(seen, text_format("%jx %s", (uintmax_t)(*each)->site, what));
        if (!*slot)
            list_push(lasting(), &distinct, *each);
        *slot = *each;
    }
    return distinct;
}

finding_list sorted_findings(finding_list findings)
{
    findings = distinct_findings(findings);
    findings_sort(&findings, locate);
    return findings;
}
