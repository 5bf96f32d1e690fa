/* Contexts flow from the entries down the call graph.

   A routine keeps its contexts apart while they are few, so that a call under a gate is not
   confused with one before any thread exists. Then those of one thread are merged, and at last all
   of them. Each merge only widens, so a routine is visited a bounded number of times. */
#include "contexts.h"

enum { CONTEXTS_PER_ROUTINE = 12 };

struct flow {
    struct arena *arena;
    struct threads *threads;
    const bool *is_wanted;
    context_list *contexts, queue;
    fact_list facts, gates; /* Scratch. */
};

static bool is_released(const struct routine *routine, fact_list facts, term gate)
{
    list_each (fact, facts)
        if (fact->kind == FACT_RELEASED && term_covers(routine_bind(routine, fact->subject), gate))
            return true;
    return false;
}

void add_gates(struct arena *arena, fact_list *gates, const struct context *context,
               fact_list facts)
{
    list_each (gate, context->gates)
        if (!is_released(context->routine, facts, gate->subject))
            facts_add(arena, gates, *gate);
    list_each (fact, facts) {
        term lock = fact->kind == FACT_HELD ? routine_bind(context->routine, fact->subject) : NULL;
        if (lock && term_is_global(lock))
            facts_add(arena, gates, (struct fact){FACT_HELD, fact->mode, lock, NULL});
    }
}

static bool covers(const struct context *whole, const struct context *part)
{
    return moment_covers(whole->moment, part->moment) && facts_include(part->gates, whole->gates);
}

static void absorb(struct flow *flow, struct context *context, const struct context *other)
{
    context->moment = moments_merge(context->moment, other->moment);
    context->gates = facts_in_common(flow->arena, context->gates, other->gates);
}

static void widen(struct flow *flow, struct context *context, context_list known)
{
    bool has_sibling = false;
    list_each (other, known)
        has_sibling |= moments_merge(context->moment, (*other)->moment).frame != NULL;
    list_each (other, known)
        if (!has_sibling || moments_merge(context->moment, (*other)->moment).frame)
            absorb(flow, context, *other);
}

static void offer(struct flow *flow, struct context context)
{
    context_list *known = &flow->contexts[context.routine->index];
    list_each (other, *known)
        if (covers(*other, &context))
            return;
    context.gates = facts_copy(flow->arena, context.gates);
    if (known->count >= CONTEXTS_PER_ROUTINE)
        widen(flow, &context, *known);
    uint32_t kept = 0;
    list_each (other, *known) {
        (*other)->is_replaced = covers(&context, *other);
        if (!(*other)->is_replaced)
            known->at[kept++] = *other;
    }
    known->count = kept;
    struct context *added = arena_copy(flow->arena, &context, sizeof context);
    list_push(flow->arena, known, added);
    list_push(flow->arena, &flow->queue, added);
}

static void follow_calls(struct flow *flow, const struct context *context)
{
    list_each (call, context->routine->calls) {
        if (call->step->kind == STEP_JOIN || !flow->is_wanted[call->callee->index])
            continue;
        flow->facts.count = flow->gates.count = 0;
        if (call->step->kind != STEP_SPAWN) {
            facts_add_step(flow->arena, &flow->facts, call->step);
            add_gates(flow->arena, &flow->gates, context, flow->facts);
        }
        struct moment moment = moment_of_callee(flow->threads, context->moment, call);
        offer(flow, (struct context){call->callee, moment, flow->gates, call, context, false});
    }
}

context_list *find_contexts(struct call_graph *graph, struct threads *threads, bool *is_wanted)
{
    struct flow flow = {.arena = graph->arena,
                        .threads = threads,
                        .is_wanted = is_wanted,
                        .contexts = NEW_ARRAY(graph->arena, context_list, graph->routines.count)};
    mark_callers(graph, is_wanted);
    list_each (routine, graph->routines)
        if ((*routine)->entry && is_wanted[(*routine)->index])
            offer(&flow, (struct context){.routine = *routine,
                                          .moment = moment_of_entry(threads, *routine)});
    for (uint32_t head = 0; head < flow.queue.count; head++)
        if (!flow.queue.at[head]->is_replaced)
            follow_calls(&flow, flow.queue.at[head]);
    return flow.contexts;
}
