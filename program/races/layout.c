/* Indexing a body, and finding its counted loops and where it has taken the last of a count. */
#include "layout.h"
#include "library.h"

/* Stands for any count that is far from running out. */
enum { LARGE_COUNT = 9 };

term base_shape(term shape)
{
    while (shape->kind == TERM_NAMED || shape->kind == TERM_FIELD || shape->kind == TERM_INDEX ||
           shape->kind == TERM_OUTER || term_is_operator(shape, OP_ADD) ||
           term_is_operator(shape, OP_BITS))
        shape = shape->left;
    return shape;
}

term written_to(const struct layout *layout, term address)
{
    const struct ir_insn *write = map_get(layout->last_writes, term_value(address));
    if (!write)
        write = map_get(layout->last_writes, term_object(address));
    return write ? write->value : NULL;
}

static void index_block(struct arena *arena, struct layout *layout, const struct ir_body *body,
                        uint32_t number)
{
    const struct ir_block *block = &body->blocks.at[number];
    uint32_t position = layout->block_positions[number];
    list_each (insn, block->insns) {
        struct definition *definition = &layout->vars[insn->var];
        definition->insn = insn;
        definition->position = position++;
        if (insn->opcode == IR_SELECT)
            definition->choices = insn->arguments;
        if (insn->opcode != IR_WRITE)
            continue;
        *map_slot(layout->last_writes, term_value(insn->address)) = (void *)insn;
        if (insn->value && insn->value->traits & HAS_LOAD)
            *map_slot(layout->last_stores, term_value(insn->value)) = (void *)insn;
        list_push(arena, &layout->writes, insn);
    }
    if (block->returns && block->value)
        list_push(arena, &layout->results, block->value);
    list_each (edge, block->edges)
        list_each (move, edge->moves) {
            struct definition *definition = &layout->vars[move->var];
            definition->position = layout->block_positions[edge->target];
            if (edge->target <= number)
                definition->loop_below = layout->block_positions[number + 1];
            list_push(arena, &definition->choices, move->value);
        }
}

/* Whether INSN takes one from a number in memory, under a lock or atomically. */
static bool counts_down(const struct layout *layout, const struct ir_insn *insn)
{
    int64_t added;
    if (insn->opcode != IR_WRITE || !insn->value)
        return library_role(insn) == LIBRARY_ATOMIC_SUBTRACT;
    term old = term_split(term_value(insn->value), &added);
    const struct step *step = layout->steps[layout->vars[insn->var].position];
    return added == -1 && old->kind == TERM_LOAD && term_same(old->left, insn->address) && step &&
           step->held.count;
}

/* The edge that TEST takes if DOWN took the last of its count; null if it is no such test. It may
   test the old value or the new. */
static const struct ir_edge *edge_at_zero(const struct ir_block *test, const struct ir_insn *down)
{
    bool is_atomic = down->opcode == IR_CALL;
    term old = is_atomic ? term_var(down->var, NULL) : term_load(down->address, NULL);
    term value = term_value(test->value);
    int64_t outcome[2];
    for (int count = 0; count < 2; count++) {
        if (!term_is_constant(term_replace(value, term_value(old), term_constant(count)),
                              outcome) ||
            !term_is_constant(term_replace(value, term_value(old), term_constant(LARGE_COUNT)),
                              outcome + 1))
            return NULL;
        if (!outcome[0] != !outcome[1])
            return &test->edges.at[test->edges.at[0].when.outside != (outcome[0] != 0)];
    }
    return NULL;
}

/* The blocks that only the edge to FIRST leads to are taken to lie together. */
static uint32_t end_of_branch(const struct ir_body *body, uint32_t first)
{
    uint32_t end = body->blocks.count;
    for (uint32_t b = 0, entries = 0; b < first; b++)
        list_each (edge, body->blocks.at[b].edges)
            if (edge->target < end &&
                (edge->target > first || (edge->target == first && entries++)))
                end = edge->target;
    return end;
}

static void find_count_down(struct layout *layout, const struct ir_body *body)
{
    const struct ir_insn *down = NULL;
    list_each (block, body->blocks) {
        list_each (insn, block->insns)
            if (counts_down(layout, insn))
                down = insn;
        const struct ir_edge *edge =
            down && block->value && block->edges.count == 2 ? edge_at_zero(block, down) : NULL;
        if (edge) {
            layout->at_zero = layout->block_positions[edge->target];
            layout->past_zero = layout->block_positions[end_of_branch(body, edge->target)];
            return;
        }
    }
}

/* B, if TEST is `counter < B` or `counter <= B - 1`; else null. */
static term upper_bound(term test, term counter)
{
    bool is_negated = term_is_operator(test, OP_NOT);
    test = is_negated ? test->left : test;
    if ((!term_is_operator(test, OP_LESS) && !term_is_operator(test, OP_BELOW)) ||
        (is_negated ? test->right : test->left) != counter)
        return NULL;
    return is_negated ? term_operator(OP_ADD, test->left, term_constant(1)) : test->right;
}

term counter_bound(const struct layout *layout, const struct ir_body *body, term counter)
{
    if (counter->kind != TERM_VAR || counter->left || counter->number >= body->vars.count)
        return NULL;
    const struct definition *definition = &layout->vars[counter->number];
    const struct ir_block *header = &body->blocks.at[body->vars.at[counter->number].block];
    int64_t step;
    if (!definition->loop_below || definition->choices.count != 2 || !header->value ||
        term_split(term_value(definition->choices.at[1]), &step) != counter || step != 1)
        return NULL;
    list_each (edge, header->edges)
        if (edge->when.outside && layout->block_positions[edge->target] < definition->loop_below)
            return upper_bound(term_value(header->value), counter);
    return NULL;
}

struct layout *layout_new(struct arena *arena, const struct ir_function *function)
{
    const struct ir_body *body = function->body;
    uint32_t count = body->blocks.count;
    struct layout *layout = NEW(arena, struct layout);
    layout->last_writes = map_new(arena);
    layout->last_stores = map_new(arena);
    layout->vars = NEW_ARRAY(arena, struct definition, body->vars.count);
    layout->block_positions = NEW_ARRAY(arena, uint32_t, count + 1);
    layout->block_positions[0] = 1;
    for (uint32_t b = 0; b < count; b++)
        layout->block_positions[b + 1] =
            layout->block_positions[b] + body->blocks.at[b].insns.count + 1;
    for (uint32_t b = 0; b < count; b++)
        index_block(arena, layout, body, b);
    layout->steps = NEW_ARRAY(arena, const struct step *, layout->block_positions[count] + 1);
    layout->most_locked = NEW_ARRAY(arena, const struct step *, layout->block_positions[count] + 1);
    list_each (step, function->summary->steps) {
        const struct step **fewest = &layout->steps[step->position],
                          **most = &layout->most_locked[step->position];
        if (!*fewest || step->held.count < (*fewest)->held.count)
            *fewest = step;
        if (!*most || step->held.count > (*most)->held.count)
            *most = step;
    }
    find_count_down(layout, body);
    return layout;
}
