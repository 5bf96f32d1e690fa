/* Findings as a SARIF 2.1.0 log. The story of each thread is a thread flow of one code flow, and
   the other notes are related locations. */
#include "sarif.h"
#include "report.h"
#include "sources.h"

#include <ctype.h>
#include <jansson.h>
#include <string.h>

#define SCHEMA "https://docs.oasis-open.org/sarif/sarif/v2.1.0/os/schemas/sarif-schema-2.1.0.json"

/* Percent-encodes every byte that is not alphanumeric or in KEPT. */
static const char *percent_encode(const char *text, const char *kept)
{
    char *encoded = arena_alloc(lasting(), 3 * strlen(text) + 1), *end = encoded;
    for (const unsigned char *at = (const unsigned char *)text; *at; at++)
        end += sprintf(end, isalnum(*at) || strchr(kept, *at) ? "%c" : "%%%02X", *at);
    return encoded;
}

/* JSON has no way to hold a name that is not UTF-8. */
static json_t *string(const char *text)
{
    json_t *valid = json_string(text);
    return valid ? valid : json_string(percent_encode(text, " '-_.,:>()[]{}*&"));
}

/* A single brace would be read as a placeholder. */
static json_t *message(const char *text)
{
    char *doubled = arena_alloc(lasting(), 2 * strlen(text) + 1), *end = doubled;
    for (; *text; text++) {
        *end++ = *text;
        if (*text == '{' || *text == '}')
            *end++ = *text;
    }
    return json_pack("{s:o}", "text", string(doubled));
}

/* Ours count bytes, which SARIF has no way to say. They must do if the file is gone. */
static uint32_t column_of(struct place place)
{
    const struct source *source = read_source(place.file);
    return source ? character_column(source, place.line, place.column) : place.column;
}

static json_t *location(site_id site, const char *text)
{
    struct place place = locate(site);
    json_t *result = json_object();
    if (text)
        json_object_set_new(result, "message", message(text));
    if (!place.file)
        return result;
    const char *uri = text_format("%s%s", *place.file == '/' ? "file://" : "",
                                  percent_encode(place.file, "/-._~"));
    json_t *region = place.line ? json_pack("{s:I}", "startLine", (json_int_t)place.line) : NULL;
    if (region && place.column)
        json_object_set_new(region, "startColumn", json_integer(column_of(place)));
    json_object_set_new(
        result, "physicalLocation",
        json_pack("{s:{s:s}, s:o*}", "artifactLocation", "uri", uri, "region", region));
    return result;
}

static void add_notes(json_t *result, const struct finding *finding)
{
    json_t *flows = json_array(), *related = json_array(), *steps = NULL;
    uint32_t story = 0;
    list_each (note, finding->notes) {
        json_t *where = location(note->site, note->text);
        if (!note->story) {
            json_object_set_new(where, "id", json_integer((json_int_t)json_array_size(related)));
            json_array_append_new(related, where);
            continue;
        }
        if (note->story != story) {
            story = note->story;
            steps = json_array();
            json_array_append_new(
                flows,
                json_pack("{s:s, s:o}", "id", text_format("thread %u", story), "locations", steps));
        }
        json_array_append_new(steps, json_pack("{s:o}", "location", where));
    }
    if (json_array_size(flows))
        json_object_set_new(result, "codeFlows", json_pack("[{s:O}]", "threadFlows", flows));
    if (json_array_size(related))
        json_object_set(result, "relatedLocations", related);
    json_decref(flows);
    json_decref(related);
}

static json_t *result_of(const struct finding *finding, enum severity severity)
{
    json_t *where = location(finding->site, NULL);
    if (finding->function)
        json_object_set_new(
            where, "logicalLocations",
            json_pack("[{s:o, s:s}]", "name", string(finding->function), "kind", "function"));
    json_t *result =
        json_pack("{s:s, s:i, s:s, s:o, s:[o]}", "ruleId", full_tag_name(finding->tag), "ruleIndex",
                  finding->tag, "level", severity == SEVERITY_WARNING ? "warning" : "error",
                  "message", message(finding->text), "locations", where);
    add_notes(result, finding);
    return result;
}

static json_t *rules(void)
{
    json_t *all = json_array();
    for (enum tag tag = 0; tag < TAG_COUNT; tag++) {
        json_t *properties =
            tag_cwe(tag)
                ? json_pack("{s:[s]}", "tags", text_format("external/cwe/cwe-%d", tag_cwe(tag)))
                : NULL;
        json_array_append_new(
            all, json_pack("{s:s, s:o*}", "id", full_tag_name(tag), "properties", properties));
    }
    return all;
}

void print_sarif(FILE *out, const finding_list *findings, const enum severity *severities)
{
    json_t *results = json_array();
    list_each (finding, *findings)
        json_array_append_new(results, result_of(*finding, severities[(*finding)->tag]));
    json_t *log = json_pack("{s:s, s:s, s:[{s:{s:{s:s, s:s, s:o}}, s:s, s:o}]}", "$schema", SCHEMA,
                            "version", "2.1.0", "runs", "tool", "driver", "name", "racetype",
                            "version", RACETYPE_VERSION, "rules", rules(), "columnKind",
                            "unicodeCodePoints", "results", results);
    json_dumpf(log, out, JSON_INDENT(2));
    putc('\n', out);
    json_decref(log);
}
