/* Which functions are started from outside the code in view.

   Without `main`, that is whatever another file could name or be handed. With it, the calls in
   view decide, and only a function whose address goes where we cannot follow is started from
   outside: by the C library, say. */
#include "calls.h"

enum exposure { CALLED = 1, CALLED_BY_ADDRESS = 2, STORED = 4, HANDED_OUT = 8 };

/* EXPOSURES are by unspecialised routine. */
static void expose(unsigned *exposures, const struct ir_function *function, enum exposure how)
{
    if (is_summarized(function))
        exposures[function->node] |= how;
}

static void survey_step(unsigned *exposures, const struct routine *routine, const struct step *step)
{
    struct ir_function *callee = step->kind == STEP_CALL ? term_function(step->target) : NULL;
    if (step->kind == STEP_RETURN && step->target)
        expose(exposures, term_function(step->target), STORED);
    if (step->kind != STEP_STORE && (!callee || is_summarized(callee)))
        return;
    list_each (argument, step->arguments) {
        if (!*argument || (!routine->is_specialised && !((*argument)->traits & HAS_GLOBAL)))
            continue;
        expose(exposures, term_function(routine_bind(routine, *argument)),
               callee ? HANDED_OUT : STORED);
    }
}

static enum entry entry_of(const struct ir_function *function, unsigned exposure, bool has_main)
{
    if (is_main(function))
        return ENTRY_MAIN;
    bool is_lost = function->is_address_taken && !(exposure & CALLED_BY_ADDRESS);
    bool is_open = function->decl->is_public || exposure & STORED || !(exposure & CALLED);
    return function->runs_unseen || exposure & HANDED_OUT || is_lost || (is_open && !has_main)
               ? ENTRY_OUTSIDE
               : ENTRY_NONE;
}

void find_entries(struct call_graph *graph)
{
    unsigned *exposures = NEW_ARRAY(graph->arena, unsigned, graph->routines.count);
    bool has_main = false;
    list_each (initializer, graph->unit->initializers)
        expose(exposures, term_function(initializer->value), STORED);
    list_each (each, graph->routines) {
        const struct routine *routine = *each;
        has_main |= is_main(routine->function);
        list_each (step, routine->function->summary->steps)
            survey_step(exposures, routine, step);
        unsigned exposure = 0;
        list_each (caller, routine->callers) {
            const struct step *step = (*caller)->step;
            bool is_by_name =
                step->kind == STEP_CALL && !step->is_callback && term_function(step->target);
            if ((*caller)->caller->function != routine->function || !is_by_name)
                exposure |= is_by_name ? CALLED : CALLED | CALLED_BY_ADDRESS;
        }
        expose(exposures, routine->function, exposure);
    }
    list_each (routine, graph->routines)
        if (!(*routine)->is_specialised)
            (*routine)->entry =
                entry_of((*routine)->function, exposures[(*routine)->index], has_main);
}
