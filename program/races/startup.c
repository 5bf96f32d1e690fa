/* What `main` overwrites as its first act. Pointers are otherwise followed without regard to order,
   and a global would seem to keep the default that was replaced before any thread could see it. */
#include "instances.h"

static bool may_read_anything(const struct ir_insn *insn)
{
    if (insn->opcode == IR_READ)
        return !term_is_fixed(insn->address);
    const struct ir_function *callee = callee_of(insn);
    if (!callee)
        return insn->opcode == IR_CALL;
    list_each (argument, insn->arguments)
        if (*argument && term_function(*argument))
            return true;
    return callee->body || library_role(insn) == LIBRARY_COPY;
}

/* WRITES maps each address to its last write; READ has the objects that have been read. */
static void note_write(struct unfolding *unfolding, struct map *writes, struct map *read,
                       const struct ir_insn *write)
{
    term address = term_value(write->address);
    void **last = map_slot(writes, address);
    if (!map_get(read, term_object(address))) {
        *map_slot(unfolding->overwritten, address) = unfolding;
        if (*last)
            *map_slot(unfolding->overwritten, *last) = unfolding;
    }
    *last = (void *)write;
}

void find_overwritten(struct unfolding *unfolding, const struct ir_body *main)
{
    struct map *writes = map_new(unfolding->arena), *read = map_new(unfolding->arena);
    for (uint32_t b = 0; b < main->blocks.count; b++) {
        const struct ir_block *block = &main->blocks.at[b];
        list_each (insn, block->insns)
            if (may_read_anything(insn))
                return;
            else if (insn->opcode == IR_READ)
                *map_slot(read, term_object(insn->address)) = unfolding;
            else if (insn->opcode == IR_WRITE && term_is_fixed(insn->address))
                note_write(unfolding, writes, read, insn);
        if (block->edges.count != 1 || block->edges.at[0].target != b + 1)
            return;
    }
}
