/* An index of a body: what defines each variable, and which step each instruction left. */
#include "instances.h"

term base_shape(term shape)
{
    while (shape->kind == TERM_NAMED || shape->kind == TERM_FIELD || shape->kind == TERM_INDEX ||
           shape->kind == TERM_OUTER || term_is_operator(shape, OP_ADD) ||
           term_is_operator(shape, OP_BITS))
        shape = shape->left;
    return shape;
}

term split_constant(term value, int64_t *added)
{
    bool is_sum = term_is_operator(value, OP_ADD) && value->right->kind == TERM_CONSTANT;
    *added = is_sum ? value->right->number : 0;
    return is_sum ? value->left : value;
}

term written_to(const struct layout *layout, term address)
{
    const struct ir_insn *write = map_get(layout->last_writes, term_value(address));
    if (!write)
        write = map_get(layout->last_writes, term_object(address));
    return write ? write->value : NULL;
}

const char *library_name(const struct ir_insn *insn)
{
    const struct ir_function *callee =
        insn && insn->opcode == IR_CALL ? term_function(insn->address) : NULL;
    return callee && !callee->body ? callee->decl->name : NULL;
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
    list_each (step, function->summary->steps)
        if (!layout->steps[step->position] || !step->held.count)
            layout->steps[step->position] = step;
    return layout;
}
