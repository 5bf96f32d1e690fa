/* Runs the plugin's checker over all the files that were compiled with -infer, as if they were one
   file whose functions are all static. */
#include "whole.h"
#include "checker.h"
#include "messages.h"
#include "objects.h"
#include "progress.h"

#define HOW_TO_RECORD "-fplugin-arg-racetype-infer, or 'racetype wrap --infer'"

error_t parse_inputs(int key, struct argp_state *state, struct inputs *inputs)
{
    if (key == ARGP_KEY_NO_ARGS)
        argp_error(state, "no input files");
    if (key != ARGP_KEY_ARGS)
        return ARGP_ERR_UNKNOWN;
    *inputs = (struct inputs){state->argv + state->next, state->argc - state->next};
    return 0;
}

static void show_solving(uint32_t solved, uint32_t count)
{
    show_progress("checking", solved, count);
}

static void check_coverage(const struct recorded *recorded, enum interest interest)
{
    if (interest == FOR_DATA && !recorded->files.count)
        give_up("this needs the code itself; compile with " HOW_TO_RECORD);
    if (recorded->files.count && recorded->summary_count)
        caution(
            "the program is only partly covered: %u of its %u files %s compiled without -infer, "
            "so only the contracts and the lock order of %s code are known",
            recorded->summary_count, recorded->summary_count + recorded->files.count,
            recorded->summary_count == 1 ? "was" : "were",
            recorded->summary_count == 1 ? "its" : "their");
}

static void add_escapes(struct ir_unit *unit, const struct recorded *recorded)
{
    list_each (escape, recorded->unit.escapes)
        list_push(lasting(), &unit->escapes, *escape);
    list_each (file, recorded->files)
        if (!recorded->strict)
            list_push(lasting(), &unit->escapes, {ESCAPE_NOT_STRICT, 0, (*file)->name});
}

struct whole_program solve_program(struct inputs inputs, enum interest interest,
                                   finding_list *findings)
{
    struct linker *linker = read_objects(inputs.paths, inputs.count);
    struct recorded *recorded = linker_finish_recordings(linker);
    struct check_options options = {.strict = recorded->strict,
                                    .whole_program = true,
                                    .records_accesses = interest == FOR_DATA,
                                    .show_progress = show_solving};
    check_coverage(recorded, interest);
    if (recorded->files.count)
        check_unit(&recorded->unit, &options, &recorded->findings);
    show_progress("following calls across files", 0, 0);
    list_each (finding, recorded->findings)
        list_push(lasting(), findings, *finding);
    add_escapes(linker_unit(linker), recorded);
    linker_check_contracts(linker, findings);
    return (struct whole_program){linker_unit(linker), recorded};
}
