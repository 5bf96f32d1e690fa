/* Puts a function's blocks in reverse postorder, with each loop's blocks together: the search goes
   from a loop's header to the loop's exits before it goes into the loop. */
#include "adapter.h"

/* Exceptions and longjmp are not followed; a computed goto is. */
bool is_followed(edge jump)
{
    if (jump->dest->index == EXIT_BLOCK || jump->flags & (EDGE_EH | EDGE_FAKE))
        return false;
    if (!(jump->flags & EDGE_ABNORMAL))
        return true;
    gimple_stmt_iterator last = gsi_last_nondebug_bb(jump->src);
    return !gsi_end_p(last) && gimple_code(gsi_stmt(last)) == GIMPLE_GOTO;
}

/* For each loop, the blocks that its exits lead to, as a chain through EXITS. */
struct loop_exits {
    struct link {
        basic_block target;
        unsigned next;
    };
    auto_vec<unsigned, 16> first;
    auto_vec<link, 32> exits;

    explicit loop_exits(function *fn)
    {
        basic_block block;
        edge jump;
        edge_iterator jumps;
        if (number_of_loops(fn) <= 1)
            return;
        first.safe_grow_cleared(number_of_loops(fn));
        exits.safe_push({nullptr, 0});
        FOR_EACH_BB_FN (block, fn)
            FOR_EACH_EDGE (jump, jumps, block->succs)
                if (block->loop_father != jump->dest->loop_father && is_followed(jump))
                    add(jump);
    }

    void add(edge jump)
    {
        class loop *left = nullptr, *reached = jump->dest->loop_father;
        for (class loop *each = jump->src->loop_father;
             each && reached && each != reached && !flow_loop_nested_p(each, reached);
             each = loop_outer(each))
            left = each;
        if (left) {
            exits.safe_push({jump->dest, first[left->num]});
            first[left->num] = exits.length() - 1;
        }
    }

    unsigned first_of(basic_block block)
    {
        class loop *loop = block->loop_father;
        return !first.is_empty() && loop && loop->header == block ? first[loop->num] : 0;
    }
};

void order_blocks(function *fn, vec<basic_block> *blocks)
{
    struct visit {
        basic_block block;
        unsigned exit, edges_left;
    };
    loop_exits loops(fn);
    auto_vec<visit, 64> path;
    auto_vec<bool, 256> is_seen;
    is_seen.safe_grow_cleared(last_basic_block_for_fn(fn));
    path.safe_push({ENTRY_BLOCK_PTR_FOR_FN(fn), 0, 1});
    while (!path.is_empty()) {
        visit &top = path.last();
        basic_block next = nullptr;
        if (top.exit) {
            next = loops.exits[top.exit].target;
            top.exit = loops.exits[top.exit].next;
        } else if (top.edges_left) {
            edge jump = EDGE_SUCC(top.block, --top.edges_left);
            next = is_followed(jump) ? jump->dest : nullptr;
        } else {
            blocks->safe_push(path.pop().block);
        }
        if (next && !is_seen[next->index]) {
            is_seen[next->index] = true;
            path.safe_push({next, loops.first_of(next), EDGE_COUNT(next->succs)});
        }
    }
    blocks->reverse();
}
