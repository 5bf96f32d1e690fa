/* Most functions have no contract, touch no annotated data, and call nothing that is known to
   concern a lock. There is nothing to solve: all that is wanted of them is the list of their calls.
 */
#include "solver.h"

bool is_quiet_outline(const struct solver *solver)
{
    if (solver->detail != DETAIL_OUTLINE || solver->contract || solver->is_main || solver->is_muted)
        return false;
    list_each (block, solver->body->blocks) {
        if (block->value)
            return false;
        list_each (insn, block->insns) {
            const struct ir_function *callee = insn->opcode == IR_CALL ? direct_callee(insn) : NULL;
            if (!callee || !callee->omissions.is_quiet || insn->passes_notable)
                return false;
        }
    }
    return true;
}

void solve_quietly(struct solver *solver)
{
    const struct ir_body *body = solver->body;
    struct effects *effects = NEW(lasting(), struct effects);
    bool returns = false, synchronizes = false;
    solver->summary = NEW(lasting(), struct routine_summary);
    effects->moved_locks = body->moved_locks;
    study_blocks(solver);
    for (solver->block = 0; solver->block < body->blocks.count; solver->block++) {
        const struct ir_block *block = &body->blocks.at[solver->block];
        solver->position = solver->flow.blocks[solver->block].position;
        returns |= block->returns;
        list_each (insn, block->insns) {
            const struct effects *inner = effects_of_function(direct_callee(insn));
            effects->moved_locks |= inner->moved_locks;
            synchronizes |= inner->outcomes.at[0]->has_synchronized;
            solver->insn = insn;
            record_quiet_call(solver);
            solver->position++;
        }
    }
    note_habits(solver, effects);
    effects->is_brief = true;
    effects->is_inferred = solver->infers;
    effects->outcomes = brief_outcomes(returns, synchronizes);
    finish_summary(solver);
    solver->function->effects = effects;
    solver->function->summary = solver->summary;
}
