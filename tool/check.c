/* `racetype check`: links the summaries of a program's files, and runs the whole-program passes. */
#include "baseline.h"
#include "commands.h"
#include "escapes.h"
#include "program.h"
#include "progress.h"
#include "report.h"
#include "sarif.h"
#include "whole.h"

#include <argp.h>
#include <string.h>

enum {
    KEY_FORMAT = 256,
    KEY_WARN,
    KEY_OFF,
    KEY_BASELINE,
    KEY_WRITE_BASELINE,
    KEY_RACES,
    KEY_ALL,
    KEY_ESCAPES
};

struct check_request {
    struct inputs inputs;
    bool as_sarif, finds_races, shows_all, lists_escapes;
    const char *baseline, *new_baseline;
    struct plugin_options levels;
};

/* --warn and --off are the plugin's arguments. */
static void choose_severity(struct argp_state *state, const char *name, const char *tags)
{
    struct check_request *request = state->input;
    const char *fault = take_plugin_argument(&request->levels, name, tags);
    if (fault)
        argp_error(state, "%s", fault);
}

static error_t parse_option(int key, char *value, struct argp_state *state)
{
    struct check_request *request = state->input;
    switch (key) {
    case KEY_FORMAT:
        request->as_sarif = strcmp(value, "sarif") == 0;
        if (!request->as_sarif && strcmp(value, "text") != 0)
            argp_error(state, "unknown format '%s'; there are 'text' and 'sarif'", value);
        return 0;
    case KEY_WARN:
    case KEY_OFF:
        choose_severity(state, key == KEY_WARN ? "warn" : "off", value);
        return 0;
    case KEY_BASELINE:
        request->baseline = value;
        return 0;
    case KEY_WRITE_BASELINE:
        request->new_baseline = value;
        return 0;
    case KEY_RACES:
    case KEY_ALL:
        request->finds_races = true;
        request->shows_all |= key == KEY_ALL;
        return 0;
    case KEY_ESCAPES:
        request->lists_escapes = true;
        return 0;
    default:
        return parse_inputs(key, state, &request->inputs);
    }
}

static const struct argp_option options[] = {
    {"races", KEY_RACES, NULL, 0,
     "Find races in unannotated data too, in files that were compiled with -infer", 0},
    {"all", KEY_ALL, NULL, 0, "As --races, and show the weaker findings too", 0},
    {"escapes", KEY_ESCAPES, NULL, 0,
     "List the places where strict mode's guarantee rests on trust, on standard output", 0},
    {"format", KEY_FORMAT, "FORMAT", 0,
     "'text' on standard error (the default), or 'sarif' on standard output", 0},
    {"warn", KEY_WARN, "TAG,...", OPTION_ARG_OPTIONAL,
     "Give these findings, or all, as warnings, which leave the exit status 0", 0},
    {"off", KEY_OFF, "TAG,...", 0, "Leave these findings out", 0},
    {"baseline", KEY_BASELINE, "FILE", 0, "Report only the findings that FILE does not accept", 0},
    {"write-baseline", KEY_WRITE_BASELINE, "FILE", 0,
     "Accept all of today's findings, by listing them in FILE", 0},
    {0},
};

static const struct argp parser = {
    .options = options,
    .parser = parse_option,
    .args_doc = "FILE...",
    .doc = "Checks objects, archives, shared libraries and programs as one program: for lock-order "
           "cycles, broken declared order, double locks, excluded locks, and contracts that differ "
           "between files. The files must have been compiled with the plugin.",
};

static int report(const struct check_request *request, finding_list findings)
{
    finding_list shown = {0};
    int status = EXIT_CLEAN;
    list_each (finding, findings) {
        enum severity severity = request->levels.severities[(*finding)->tag];
        if (severity == SEVERITY_OFF)
            continue;
        list_push(lasting(), &shown, *finding);
        if (!request->as_sarif)
            print_finding(*finding, severity);
        if (severity == SEVERITY_ERROR)
            status = EXIT_FINDINGS;
    }
    if (request->as_sarif)
        print_sarif(stdout, &shown, request->levels.severities);
    return status;
}

/* Races come last, the likeliest first. Yields how many are left out. */
static uint32_t add_races(const struct check_request *request, struct ir_unit *unit,
                          finding_list *findings)
{
    struct race_report races = check_races(unit);
    races.likely = distinct_findings(races.likely);
    races.weaker = distinct_findings(races.weaker);
    list_each (race, races.likely)
        list_push(lasting(), findings, *race);
    if (!request->shows_all)
        return request->levels.severities[TAG_RACE] == SEVERITY_OFF ? 0 : races.weaker.count;
    list_each (race, races.weaker)
        list_push(lasting(), findings, *race);
    return 0;
}

int run_check(int argc, char **argv)
{
    struct check_request request = {0};
    argp_parse(&parser, argc, argv, 0, NULL, &request);
    finding_list findings = {0};
    struct whole_program program =
        solve_program(request.inputs, request.finds_races ? FOR_DATA : FOR_LOCKS, &findings);
    check_order(program.unit, &findings);
    findings = sorted_findings(findings);
    uint32_t left_out = request.finds_races ? add_races(&request, program.unit, &findings) : 0;
    hide_progress();
    if (request.new_baseline)
        write_baseline(request.new_baseline, findings);
    if (request.new_baseline || request.baseline)
        findings = apply_baseline(request.new_baseline ? request.new_baseline : request.baseline,
                                  findings, request.finds_races);
    if (request.lists_escapes)
        print_escapes(request.as_sarif ? stderr : stdout, program.unit);
    int status = report(&request, findings);
    if (left_out)
        inform("--all would add %s", counted(left_out, "weaker finding"));
    return status;
}
