/* Puts a function's blocks in reverse postorder, with each loop's blocks together: the search goes
   from a loop's header to the loop's exits before it goes into the loop. */
#include "lowering.h"

bool is_computed_goto(edge jump)
{
    gimple_stmt_iterator last = gsi_last_nondebug_bb(jump->src);
    return !(jump->flags & (EDGE_EH | EDGE_FAKE)) && !gsi_end_p(last) &&
           gimple_code(gsi_stmt(last)) == GIMPLE_GOTO;
}

namespace
{

struct way_out {
    basic_block target;
    const way_out *next;
};

/* The outermost loop that JUMP leaves, or null. */
class loop *loop_left_by(edge jump)
{
    class loop *left = nullptr, *reached = jump->dest->loop_father;
    for (class loop *each = jump->src->loop_father;
         each && reached && each != reached && !flow_loop_nested_p(each, reached);
         each = loop_outer(each))
        left = each;
    return left;
}

/* By the index of a loop's header. Null if there is no loop. */
const way_out **find_exits(function *fn, arena *scratch)
{
    if (number_of_loops(fn) <= 1)
        return nullptr;
    const way_out **exits = NEW_ARRAY(scratch, const way_out *, last_basic_block_for_fn(fn));
    basic_block block;
    FOR_EACH_BB_FN (block, fn) {
        if (!block->loop_father || !block->loop_father->num || !block->succs)
            continue;
        for (edge jump : *block->succs) {
            class loop *left = block->loop_father != jump->dest->loop_father && is_followed(jump)
                                   ? loop_left_by(jump)
                                   : nullptr;
            if (!left || !left->header)
                continue;
            way_out *found = NEW(scratch, way_out);
            *found = {jump->dest, exits[left->header->index]};
            exits[left->header->index] = found;
        }
    }
    return exits;
}

} // namespace

block_order::block_order(function *fn, arena *scratch)
{
    struct visit {
        basic_block block;
        const way_out *exit;
        unsigned edges_left;
    };
    uint32_t count = last_basic_block_for_fn(fn);
    const way_out **exits = find_exits(fn, scratch);
    visit *path = (visit *)arena_take(scratch, count * sizeof(visit)), *top = path;
    basic_block *end = (basic_block *)arena_take(scratch, count * sizeof(basic_block)) + count;
    basic_block *first = end;
    place *places = m_places = (place *)arena_take(scratch, count * sizeof(place));
    for (uint32_t i = 0; i < count; i++)
        places[i] = {NOWHERE, 0, false};
    for (visit at = {ENTRY_BLOCK_PTR_FOR_FN(fn), nullptr, 1};;) {
        basic_block next;
        if (at.exit) {
            next = at.exit->target;
            at.exit = at.exit->next;
        } else if (at.edges_left) {
            edge jump = EDGE_SUCC(at.block, --at.edges_left);
            if (!is_followed(jump))
                continue;
            next = jump->dest;
        } else {
            *--first = at.block;
            if (top == path)
                break;
            at = *--top;
            continue;
        }
        if (places[next->index].number == NOWHERE) {
            places[next->index].number = 0;
            *top++ = at;
            at = {next, exits ? exits[next->index] : nullptr, EDGE_COUNT(next->succs)};
        }
    }
    blocks = {first, (uint32_t)(end - first), 0};
    for (uint32_t i = 0; i < blocks.count; i++)
        places[first[i]->index].number = i;
}

/* The exit block stands for nowhere, and the entry block, which nothing leads to, for several. */
unsigned block_order::only_way_on(basic_block block) const
{
    unsigned way = EXIT_BLOCK;
    if (block->succs)
        for (edge jump : *block->succs) {
            unsigned target = is_followed(jump) ? jump->dest->index : EXIT_BLOCK;
            while (m_places[target].stand_in)
                target = m_places[target].stand_in;
            if (target == EXIT_BLOCK || target == way || target == (unsigned)block->index)
                continue;
            if (way != EXIT_BLOCK)
                return ENTRY_BLOCK;
            way = target;
        }
    return way;
}

void block_order::contract()
{
    basic_block *end = blocks.at + blocks.count, *first = end;
    for (basic_block *at = end; at-- != blocks.at;) {
        place *own = &m_places[(*at)->index];
        if (own->is_pinned || at == blocks.at || !(own->stand_in = only_way_on(*at)))
            *--first = *at;
    }
    /* The first block must be no loop's header, which is all that GCC's entry block is for. */
    if (end - first > 1 && single_pred_p(first[1]) && single_pred(first[1]) == *first)
        m_places[ENTRY_BLOCK].stand_in = (*++first)->index;
    blocks = {first, (uint32_t)(end - first), 0};
    for (uint32_t i = 0; i < blocks.count; i++)
        m_places[first[i]->index].number = i;
}
