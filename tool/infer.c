/* `racetype infer`: the annotations that a program lacks, as a patch.

   The program is checked once to see what is used under which lock. With the guards that this gives
   in force, it is checked again, and what its public functions then need are their contracts. */
#include "checker.h"
#include "commands.h"
#include "patch.h"
#include "progress.h"
#include "report.h"
#include "whole.h"

#include <argp.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>

enum { KEY_INCLUDE = 256 };
/* Each further check follows contracts through one more function pointer. */
enum { MOST_CHECKS = 6 };

struct infer_request {
    struct inputs inputs;
    const char *header;
};

struct patch {
    struct scribe scribe;
    struct map *by_path;
    LIST(struct patched_file *) files;
    uint32_t guards, clauses;
    finding_list left_out;
};

static error_t parse_option(int key, char *value, struct argp_state *state)
{
    struct infer_request *request = state->input;
    switch (key) {
    case KEY_INCLUDE:
        if (!*value || strpbrk(value, "\r\n"))
            argp_error(state, "--include needs the name of a header");
        request->header = strchr("\"<", *value) ? value : text_format("\"%s\"", value);
        return 0;
    default:
        return parse_inputs(key, state, &request->inputs);
    }
}

static const struct argp_option options[] = {
    {"include", KEY_INCLUDE, "HEADER", 0,
     "What the patched files include for the macros; \"annotations.h\" by default", 0},
    {0},
};

static const struct argp parser = {
    .options = options,
    .parser = parse_option,
    .args_doc = "FILE...",
    .doc = "Writes the annotations that a program lacks, as a patch on standard output, for "
           "'git apply' or 'patch -p1' in the current directory. It changes nothing itself. The "
           "files must have been compiled with -fplugin-arg-racetype-infer.",
};

static const char *write_proposal(struct scribe *scribe, const struct proposal *proposal,
                                  bool is_meant)
{
    struct patch *patch = (struct patch *)scribe;
    const char *path = locate(proposal->site).file;
    const struct source *source = read_source(path);
    if (!source)
        return text_format("its file cannot be read: %s", strerror(errno));
    if (*path == '/' || strncmp(path, "../", 3) == 0)
        return "its file is outside the current directory";
    void **slot = map_slot(patch->by_path, path);
    if (!*slot) {
        struct patched_file *file = *slot = NEW(lasting(), struct patched_file);
        *file = (struct patched_file){.source = source, .given_names = map_new(lasting())};
        read_tokens(file);
        list_push(lasting(), &patch->files, file);
    }
    const char *reason = place_proposal(*slot, proposal, is_meant);
    if (is_meant && !reason)
        ++*(proposal->signature ? &patch->clauses : &patch->guards);
    return reason;
}

static void leave_out(struct scribe *scribe, const struct proposal *proposal, const char *reason)
{
    struct patch *patch = (struct patch *)scribe;
    finding_add(&patch->left_out, TAG_ANNOTATION, proposal->site, "could not add %s to '%s': %s",
                spell_proposal(proposal, NULL), proposal->decl->name, reason);
}

static void show_solving(uint32_t solved, uint32_t count)
{
    show_progress("inferring contracts", solved, count);
}

static void infer_contracts(struct inference *inference, struct ir_unit *unit)
{
    const struct check_options checking = {
        .whole_program = true, .infers_entries = true, .show_progress = show_solving};
    list_each (function, unit->functions) {
        (*function)->has_unseen_callers = false;
        (*function)->solved_in = DETAIL_NONE;
        seed_contract(inference, *function);
    }
    bool is_news = true;
    for (int round = 0; round < MOST_CHECKS && is_news; round++) {
        is_news = false;
        check_unit(unit, &checking, &(finding_list){0});
        list_each (function, unit->functions)
            if ((*function)->is_address_taken)
                is_news |=
                    infer_pointer_contracts(inference, *function, inferred_contract(*function));
    }
    list_each (function, unit->functions)
        infer_contract(inference, *function, inferred_contract(*function));
}

static int compare_files(const void *left, const void *right)
{
    return strcmp((*(struct patched_file *const *)left)->source->path,
                  (*(struct patched_file *const *)right)->source->path);
}

static uint32_t print_patch(struct patch *patch, const char *header)
{
    uint32_t count = 0;
    hide_progress();
    if (patch->files.count)
        qsort(patch->files.at, patch->files.count, sizeof *patch->files.at, compare_files);
    list_each (file, patch->files)
        if ((*file)->insertions.count) {
            place_include(*file, header);
            print_diff(*file);
            count++;
        }
    return count;
}

static void tell_outcome(struct patch *patch, uint32_t file_count)
{
    finding_list left_out = sorted_findings(patch->left_out);
    list_each (each, left_out)
        print_note(locate((*each)->site), (*each)->text);
    const char *rest =
        left_out.count ? text_format("; %u could not be placed", left_out.count) : "";
    if (file_count)
        inform("the patch adds %s and %s to %s%s", counted(patch->guards, "guard"),
               counted(patch->clauses, "contract clause"), counted(file_count, "file"), rest);
    else
        inform("nothing to add%s", rest);
}

/* What is inferred around an annotation that was not understood, or a function that was not
   checked, may be wrong. */
static int report_gaps(finding_list findings)
{
    int status = EXIT_CLEAN;
    findings = sorted_findings(findings);
    list_each (finding, findings)
        if ((*finding)->tag == TAG_ANNOTATION || (*finding)->tag == TAG_LIMIT) {
            print_finding(*finding, SEVERITY_ERROR);
            status = EXIT_FINDINGS;
        }
    return status;
}

int run_infer(int argc, char **argv)
{
    struct infer_request request = {.header = "\"annotations.h\""};
    argp_parse(&parser, argc, argv, 0, NULL, &request);
    finding_list findings = {0};
    struct patch patch = {.scribe = {write_proposal, leave_out},
                          .by_path = map_new_by_text(lasting())};
    struct whole_program program = solve_program(request.inputs, FOR_DATA, &findings);
    struct inference *inference = inference_new(program.unit, program.recorded, &patch.scribe);
    infer_guards(inference);
    infer_contracts(inference, &program.recorded->unit);
    tell_outcome(&patch, print_patch(&patch, request.header));
    return report_gaps(findings);
}
