/* What has been stored where, so that a pointer read again is the same pointer, and one read after
   a store is not.

   The model is hopeful, as a programmer's is: addresses with different values do not overlap, and
   code out of view leaves pointers alone unless it is handed their address. It is wary of
   integers: anything that could have changed one, has, or a branch would go unchecked. */
#include "solver.h"

struct position {
    term base;
    int64_t offset;
};

static struct position position_of(term address)
{
    int64_t offset = 0;
    if (term_is_operator(address, OP_BITS)) {
        offset = address->right->number / 8;
        address = address->left;
    }
    if (term_is_operator(address, OP_ADD) && address->right->kind == TERM_CONSTANT)
        return (struct position){address->left, offset + address->right->number};
    return (struct position){address, offset};
}

static bool lies_within(term address, term start, int64_t size)
{
    struct position inner = position_of(address), outer = position_of(start);
    if (!size || inner.base != outer.base)
        return term_object(address) == term_object(start);
    return inner.offset >= outer.offset && inner.offset - outer.offset < size;
}

static term moved(term address, term from, term to)
{
    struct position inner = position_of(address), outer = position_of(from);
    if (inner.base != outer.base || term_is_operator(address, OP_BITS))
        return NULL;
    return term_value(term_offset(to, term_constant(inner.offset - outer.offset)));
}

static term read_region(const struct cell *region, term address)
{
    if (region->kind == CELL_FILLED && region->value->kind == TERM_CONSTANT)
        return region->value;
    if (region->kind == CELL_FILLED)
        return term_var(region->value->number, address);
    term source = moved(address, region->address, region->value);
    return term_load(source ? source : address, NULL);
}

/* Later cells hide earlier ones. */
static const struct cell *find_cell(const struct state *state, term address)
{
    for (uint32_t i = state->cells.count; i-- > 0;) {
        const struct cell *cell = &state->cells.at[i];
        if (cell->kind == CELL_VALUE ? cell->address == address
                                     : lies_within(address, cell->address, cell->size))
            return cell;
    }
    return NULL;
}

term memory_at(const struct state *state, term address)
{
    const struct cell *cell = state->cells.count ? find_cell(state, term_value(address)) : NULL;
    return !cell                      ? NULL
           : cell->kind == CELL_VALUE ? cell->value
                                      : read_region(cell, address->value);
}

term memory_load(const struct state *state, term address)
{
    return term_load(address, memory_at(state, address));
}

static bool names_held_lock(const struct state *state, term value)
{
    list_each (hold, state->holds)
        if (term_contains(hold->lock, value))
            return true;
    return false;
}

static bool is_worth_keeping(const struct state *state, const struct cell *cell)
{
    return cell->is_decisive || names_held_lock(state, term_value(cell->value)) ||
           (state->holds.count &&
            names_held_lock(state, term_value(term_load(cell->address, NULL))));
}

void memory_put(struct solver *solver, struct state *state, struct cell cell)
{
    cell.address = term_value(cell.address);
    list_remove_if(solver->arena, &state->cells, old,
                   cell.kind == CELL_VALUE
                       ? old->kind == CELL_VALUE && old->address == cell.address
                       : lies_within(old->address, cell.address, cell.size) &&
                             (old->kind == CELL_VALUE || !cell.size || old->size <= cell.size));
    for (uint32_t i = 0; state->cells.count >= MOST_CELLS && i < state->cells.count; i++)
        if (!is_worth_keeping(state, &state->cells.at[i]))
            list_remove(solver->arena, &state->cells, i);
    list_push(solver->arena, &state->cells, cell);
}

static bool holds_constant(const struct cell *cell)
{
    return cell->kind != CELL_COPIED && term_value(cell->value)->kind == TERM_CONSTANT;
}

static term unknown_at(const struct solver *solver, term address)
{
    return term_var(solver->insn->var, address);
}

static bool is_read_in(term shape, term address)
{
    for (; shape && shape->kind != TERM_VAR; shape = shape->left)
        if ((shape->kind == TERM_LOAD && term_same(shape->left, address)) ||
            is_read_in(shape->right, address))
            return true;
    return false;
}

/* A constant leaves no trace in the value of a lock, so this goes by its shape. */
static bool picks_held_lock(const struct state *state, term address)
{
    list_each (hold, state->holds)
        if (is_read_in(hold->lock, address))
            return true;
    return false;
}

term memory_refresh(struct solver *solver, struct state *state, term address)
{
    const struct cell *cell = find_cell(state, term_value(address));
    term value = cell ? memory_at(state, address) : NULL;
    if (cell && cell->is_exposed && !cell->is_decisive && holds_constant(cell) &&
        !picks_held_lock(state, address)) {
        value = unknown_at(solver, address);
        memory_put(solver, state,
                   (struct cell){.address = address, .value = value, .is_exposed = true});
    } else if (state->facts.count && (!cell || cell->is_exposed || cell->kind == CELL_COPIED)) {
        const struct ir_decl *decl = term_decl(address);
        const struct discipline *discipline = decl ? decl->discipline : NULL;
        if (!decl || !(decl->is_const || (discipline && discipline->readonly)))
            forget_facts_on(solver, state, term_value(value ? value : term_load(address, NULL)));
    }
    return value;
}

void memory_read(struct solver *solver, struct state *state, term address, uint32_t var)
{
    term value =
        state->cells.count || state->facts.count ? memory_refresh(solver, state, address) : NULL;
    if (value)
        bind(solver, state, var, value);
}

/* A store through an unknown pointer or index may have hit any integer that we know. */
static void expose_neighbours(struct solver *solver, struct state *state, term address)
{
    term base = position_of(address).base, object = term_object(address);
    for (uint32_t i = 0; i < state->cells.count; i++) {
        const struct cell *cell = &state->cells.at[i];
        if (cell->is_exposed || position_of(cell->address).base == base)
            continue;
        term other = term_object(cell->address);
        bool are_distinct = other->kind == TERM_LOCAL || object->kind == TERM_LOCAL ||
                            (other->kind == TERM_GLOBAL && object->kind == TERM_GLOBAL);
        if (other == object || !are_distinct)
            list_edit(solver->arena, &state->cells, i)->is_exposed = true;
    }
}

void memory_write(struct solver *solver, struct state *state, term address, term value,
                  bool matters)
{
    uint64_t indices = solver->function->question.indices;
    bool is_index = indices && indices & numbers_at(address);
    matters |= is_index;
    if (!matters && !state->cells.count)
        return;
    address = term_value(address);
    const struct ir_insn *insn = solver->insn;
    bool is_number = insn->opcode == IR_WRITE && insn->type && insn->type->kind == IR_SCALAR &&
                     !state->threads.count && !is_index;
    expose_neighbours(solver, state, address);
    if (!value || value->weight > TERM_WEIGHT_LIMIT)
        value = unknown_at(solver, address);
    if (matters || find_cell(state, address))
        memory_put(solver, state,
                   (struct cell){.address = address, .value = value, .is_number = is_number});
}

/* VALUE is zero, a load of the struct that is copied, or null for anything else. */
void memory_write_region(struct solver *solver, struct state *state, term address, int64_t size,
                         term value)
{
    struct cell region = {term_value(address), unknown_at(solver, NULL), size, CELL_FILLED,
                          .is_exposed = true};
    LIST(struct cell) copies = {0};
    if (value && value->kind == TERM_CONSTANT) {
        region.value = value;
        region.is_exposed = term_object(address)->kind != TERM_LOCAL || !is_private(state, address);
    } else if (value && value->kind == TERM_LOAD && size) {
        term source = term_value(value->left);
        const struct cell *under = find_cell(state, source);
        if (!under || under->kind == CELL_VALUE) {
            region.kind = CELL_COPIED;
            region.value = source;
        }
        list_each (cell, state->cells) {
            struct cell copy = *cell;
            if (cell->kind == CELL_VALUE && lies_within(cell->address, source, size) &&
                (copy.address = moved(cell->address, source, region.address)))
                list_push(solver->arena, &copies, copy);
        }
    }
    memory_put(solver, state, region);
    list_each (copy, copies)
        memory_put(solver, state, *copy);
}

void memory_disturb(struct solver *solver, struct state *state, term pointer)
{
    term object = state->cells.count ? term_object(pointer) : NULL;
    for (uint32_t i = 0; i < state->cells.count; i++) {
        const struct cell *cell = &state->cells.at[i];
        if (!cell->is_exposed && term_object(cell->address) == object)
            list_edit(solver->arena, &state->cells, i)->is_exposed = true;
    }
}

static bool names_lock_through(const struct state *state, term object)
{
    list_each (cell, state->cells)
        if (term_object(cell->address) == object && is_worth_keeping(state, cell))
            return true;
    return names_held_lock(state, object);
}

void memory_clobber(struct solver *solver, struct state *state, term pointer, bool keeps_pointers)
{
    struct ir_type *type = term_pointee(pointer);
    term object = term_object(pointer);
    bool is_local = object->kind == TERM_LOCAL;
    memory_disturb(solver, state, pointer);
    if (!type || type->lock != LOCK_NONE)
        return;
    if (type->kind == IR_POINTER || (type->kind == IR_SCALAR && is_local)) {
        term old = keeps_pointers ? memory_at(state, pointer) : NULL;
        if (!old || !term_decl(old))
            memory_put(solver, state,
                       (struct cell){.address = pointer,
                                     .value = unknown_at(solver, pointer),
                                     .is_exposed = true});
    } else if (is_local && !keeps_pointers && !names_lock_through(state, object)) {
        memory_write_region(solver, state, pointer, type->size, NULL);
    }
}

void memory_expose(struct solver *solver, struct state *state)
{
    for (uint32_t i = 0; i < state->cells.count; i++) {
        const struct cell *cell = &state->cells.at[i];
        if (!cell->is_exposed && !is_private(state, cell->address))
            list_edit(solver->arena, &state->cells, i)->is_exposed = true;
    }
}
