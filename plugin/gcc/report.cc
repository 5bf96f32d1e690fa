/* Findings as GCC's own diagnostics. */
#include "adapter.h"

/* Null if LOCATION is in a file. */
location_t outermost_use(location_t location)
{
    while (const line_map_macro *map = macro_map_of(location))
        location = expansion_point_of(map);
    return location;
}

/* Where the user wrote it: in the macro's argument if it was there, else at the macro's use. The
   inside of `lock (m)` or `FOR_EACH` is seldom what is wrong. */
static location_t as_written(location_t location)
{
    location_t use = outermost_use(location), spelling = location;
    while (const line_map_macro *map = macro_map_of(spelling))
        spelling = linemap_macro_map_loc_unwind_toward_spelling(line_table, map, spelling);

    return LOCATION_LOCUS(spelling) >= LOCATION_LOCUS(use) ? spelling : use;
}

/* Each call in a summary comes this way, so it does no more than is needed. */
place locate(site_id site)
{
    location_t location = LOCATION_LOCUS((location_t)site);
    if (location >= LINEMAPS_MACRO_LOWEST_LOCATION(line_table)) {
        location = as_written(location);
        location = LOCATION_LOCUS(location);
    }
    if (location < RESERVED_LOCATION_COUNT) {
        expanded_location expanded = expand_location(location);
        return {expanded.file, (uint32_t)expanded.line, (uint32_t)expanded.column};
    }
    const line_map_ordinary *map = linemap_check_ordinary(linemap_lookup(line_table, location));
    return {LINEMAP_FILE(map), (uint32_t)SOURCE_LINE(map, location),
            (uint32_t)SOURCE_COLUMN(map, location)};
}

static void report_note(const finding_note &note)
{
    location_t location = as_written((location_t)note.site);
    rich_location rich(line_table, location);
    if (note.insertion && !from_macro_expansion_at((location_t)note.site))
        rich.add_fixit_insert_before(note.insertion);
    inform(&rich, "%s", note.text);
}

static bool report_headline(const finding &found, severity level)
{
    rich_location rich(line_table, as_written((location_t)found.site));
    diagnostics::metadata metadata;
    metadata.add_cwe(tag_cwe(found.tag));
    if (level == SEVERITY_WARNING)
        return warning_meta(&rich, metadata, 0, "%s [racetype-%s]", found.text,
                            tag_name(found.tag));
    error_meta(&rich, metadata, "%s [racetype-%s]", found.text, tag_name(found.tag));
    return true;
}

void report_findings(finding_list findings)
{
    findings_sort(&findings, locate);
    /* The CWE is for JSON and SARIF. As text, a headline ends in its tag. */
    set_show_cwe(false);
    list_each (each, findings) {
        severity level = options.severities[(*each)->tag];
        auto_diagnostic_group group;
        if (level == SEVERITY_OFF || !report_headline(**each, level))
            continue;
        list_each (note, (*each)->notes)
            if (note->site)
                report_note(*note);
    }
    set_show_cwe(flag_diagnostics_show_cwe);
}

void refuse_annotation(location_t location, const char *text)
{
    finding_list findings = {};
    finding_add(&findings, TAG_ANNOTATION, location, "%s", text);
    report_findings(findings);
}
