/* Finishing a function's summary once it is solved: how its steps lie among its jumps. */
#include "../solver/solver.h"

static uint32_t last_position(const struct solver *solver, uint32_t block)
{
    return solver->flow.blocks[block].position + solver->body->blocks.at[block].insns.count;
}

/* A block that only complains and aborts has no more instructions than this. */
enum { LONGEST_ABORT = 3 };

struct bypass {
    uint32_t from, to;
};

/* By block. A jump bypasses the blocks between its ends; those that end a search are never looked
   at again, so each of the two sweeps is linear. */
static struct bypass *find_bypasses(struct solver *solver)
{
    uint32_t count = solver->body->blocks.count, depth = 0;
    struct bypass *bypasses = arena_take(solver->arena, count * sizeof *bypasses);
    uint32_t *furthest = NEW_ARRAY(solver->arena, uint32_t, 3 * (size_t)count),
             *open = furthest + count;
    uint32_t *earliest = open + count; /* Source, plus one. */
    for (uint32_t b = 0; b < count; b++) {
        while (depth && furthest[open[depth - 1]] <= b)
            depth--;
        bypasses[b].from = depth ? last_position(solver, open[depth - 1]) : 0;
        open[depth++] = b;
        list_each (edge, solver->body->blocks.at[b].edges) {
            const struct ir_block *target = &solver->body->blocks.at[edge->target];
            if (!target->returns && !target->edges.count && target->insns.count <= LONGEST_ABORT)
                continue; /* It aborts. */
            furthest[b] = edge->target > furthest[b] ? edge->target : furthest[b];
            if (!earliest[edge->target])
                earliest[edge->target] = b + 1;
        }
    }
    depth = 0;
    for (uint32_t b = count; b-- > 0; open[depth++] = b) {
        while (depth && (!earliest[open[depth - 1]] || earliest[open[depth - 1]] > b))
            depth--;
        bypasses[b].to = depth ? solver->flow.blocks[open[depth - 1]].position : 0;
    }
    return bypasses;
}

static void place_steps(struct solver *solver)
{
    if (solver->body->blocks.count < 3 || !solver->flow.has_forks ||
        solver->summary->steps.count < 2)
        return;
    const struct bypass *bypasses = find_bypasses(solver);
    list_each (step, solver->summary->steps) {
        struct bypass bypass = bypasses[step->block];
        step->bypassed_from = bypass.from;
        step->bypassed_to = bypass.to;
    }
}

void finish_summary(struct solver *solver)
{

    place_steps(solver);
    list_keep(&solver->summary->steps);
}
