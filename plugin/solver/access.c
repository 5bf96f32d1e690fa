/* Reads and writes: which guards an access runs into, and what it does to memory.

   The guards come from the shape of the address: each field, variable and pointer on the way to
   it. An access to a whole struct, or to raw bytes, also meets every field that it overlaps. */
#include "../typing/typing.h"

enum { UPDATE_DISTANCE = 4 };

/* With no solver, the walk only asks whether there is any guard. */
struct walk {
    struct solver *solver;
    struct state *state;
    const struct event *touch;
    bool found;
    event_list *needs; /* If set, needs are put here instead of being judged. */
};

static term lock_of(const struct walk *walk, term lock, struct ir_decl *decl, term owner)
{
    struct call call = {.var = walk->solver->insn ? walk->solver->insn->var : 0};
    if (decl->kind == IR_FIELD)
        call.arguments = (term_list){&owner, 1, 0};
    else if (decl->kind != IR_GLOBAL)
        call.arguments = walk->solver->params;
    return import_term(&call, walk->state, lock);
}

static void raise_need(struct walk *walk, struct event *need)
{
    if (walk->needs)
        list_push(lasting(), walk->needs, arena_copy(lasting(), need, sizeof *need));
    else
        judge(walk->solver, walk->state, need);
}

static void demand(struct walk *walk, struct ir_decl *decl, const struct lock_set *guards,
                   term owner, term data)
{
    walk->found = true;
    if (!walk->solver)
        return;
    const struct event *touch = walk->touch;
    bool writes = touch->purpose == FOR_WRITE;
    struct event need = *touch;
    need.kind = EVENT_NEED;
    need.mode = writes ? MODE_EXCLUSIVE : MODE_SHARED;
    need.subject = NULL;
    need.data = data;
    /* A private struct may point at shared data, and strict mode does not hope otherwise. */
    need.owner = typing.is_strict && guards == &decl->discipline->pointee_guards ? data : owner;
    need.guarded = decl;
    need.declared = guards->site;
    need.type = NULL;
    need.size = 0;
    need.is_raw = false;
    if (!guards->locks.count) {
        need.is_readonly = decl->discipline->readonly;
        if (writes || !need.is_readonly)
            raise_need(walk, &need);
        return;
    }
    /* Writing needs all of them, and reading any one. */
    for (uint32_t i = 1; !writes && i < guards->locks.count; i++)
        list_push(walk->solver->arena, &need.alternatives,
                  lock_of(walk, guards->locks.at[i], decl, owner));
    for (uint32_t i = 0; i < (writes ? guards->locks.count : 1); i++) {
        struct event one = need;
        one.subject = lock_of(walk, guards->locks.at[i], decl, owner);
        raise_need(walk, &one);
    }
}

static bool is_all_atomic(struct ir_type *record)
{
    decl_list members = type_is_record(record) ? type_members(record) : (decl_list){0};
    list_each (member, members)
        if (!(*member)->is_atomic && !is_all_atomic(type_element((*member)->type)))
            return false;
    return members.count;
}

/* A struct made only of atomics is built to be read while it changes, as under RCU. Its guard keeps
   the writers apart. */
static bool is_lock_free_read(const struct walk *walk, struct ir_decl *decl)
{
    return walk->solver && walk->touch->purpose == FOR_READ &&
           is_all_atomic(type_element(decl->type));
}

static void meet_data(struct walk *walk, struct ir_decl *decl, term owner, term data)
{
    const struct discipline *discipline = discipline_of(decl);
    if (is_guarded(discipline) && !is_lock_free_read(walk, decl))
        demand(walk, decl, &discipline->guards, owner, data);
}

/* The object that a field or variable at ADDRESS belongs to. */
static term owner_of(term address)
{
    while (address->kind == TERM_NAMED || address->kind == TERM_INDEX)
        address = address->left;
    return address->kind == TERM_FIELD ? address->left : address;
}

static bool guards_pointee(struct ir_decl *decl)
{
    const struct discipline *discipline = decl ? discipline_of(decl) : NULL;
    return discipline && discipline->pointee_guards.locks.count;
}

static void meet_pointer(struct walk *walk, struct ir_decl *decl, term owner, term data)
{
    demand(walk, decl, &decl->discipline->pointee_guards, owner, data);
}

/* What a pointer led to is this function's own once it has pointed it elsewhere, as when it takes
   the head off a list. Other pointers may still lead there, so strict mode takes no such hint. */
static bool is_detached(const struct walk *walk, term load)
{
    if (!walk->solver || walk->solver->options->strict || !walk->state->has_synchronized)
        return false;
    term now = memory_at(walk->state, load->left);
    now = now ? term_object(now) : NULL;
    return now && now != term_object(load) && !(now->kind == TERM_VAR && now->left);
}

/* Returns the pointer at which the walk ends, or null if it leaves its object. */
static term walk_outwards(struct walk *walk, term data)
{
    for (term at = data;; at = at->kind == TERM_LOAD ? at->right : at->left) {
        switch (at->kind) {
        case TERM_NAMED:
            if (at->decl->kind != IR_ROUTINE && guards_pointee(at->decl))
                meet_pointer(walk, at->decl, at, data);
            break;
        case TERM_FIELD:
            meet_data(walk, at->decl, at->left, data);
            /* fall through */
        case TERM_INDEX:
            if (term_steps_out(at))
                return NULL;
            break;
        case TERM_GLOBAL:
        case TERM_LOCAL:
            if (at->decl->kind != IR_ROUTINE)
                meet_data(walk, at->decl, at, data);
            return at;
        case TERM_LOAD:
            if (guards_pointee(term_decl(at->left)) && !is_detached(walk, at))
                meet_pointer(walk, term_decl(at->left), owner_of(at->left), data);
            if (!at->right)
                return at;
            break;
        default:
            return at;
        }
    }
}

/* Meets the fields of the TYPE at ADDRESS that overlap the bits from FROM to below BELOW. */
static void walk_inwards(struct walk *walk, term address, struct ir_type *type, int64_t from,
                         int64_t below)
{
    if (!has_guards_within(type))
        return;
    if (type->kind == IR_ARRAY) {
        struct ir_type *element = type_target(type);
        int64_t bits = element->size * 8;
        if (!bits || from < 0)
            return;
        bool is_one = below <= (from / bits + 1) * bits;
        term index = is_one ? term_constant(from / bits) : term_each(NULL, NULL);
        walk_inwards(walk, term_index(address, index, element->size), element,
                     is_one ? from % bits : 0, is_one ? below - from / bits * bits : bits);
        return;
    }
    decl_list members = type_members(type);
    list_each (member, members) {
        struct ir_decl *field = *member;
        if (field->bit_offset >= below || field->bit_offset + field->bit_size <= from)
            continue;
        term inner = term_field(address, field);
        meet_data(walk, field, address, inner);
        walk_inwards(walk, inner, field->type,
                     from > field->bit_offset ? from - field->bit_offset : 0,
                     below - field->bit_offset);
    }
}

static void walk_extent(struct walk *walk, const struct event *touch)
{
    term address = touch->subject;
    int64_t offset = 0, step;
    struct ir_type *type = term_pointee(address);
    /* The front end writes some fields as their struct's address and a number of bytes. */
    while (touch->is_raw && term_bare(address)->kind == TERM_INDEX &&
           (!type || !type_is_record(type)) && term_is_constant(term_bare(address)->right, &step)) {
        offset += step * term_bare(address)->number;
        address = term_bare(address)->left;
        type = term_pointee(address);
    }
    /* A count of bytes may run on into the fields that follow. */
    while (touch->is_raw && term_bare(address)->kind == TERM_FIELD && type->size &&
           offset + touch->size > type->size) {
        offset += term_bare(address)->decl->bit_offset / 8;
        type = term_bare(address)->decl->parent;
        address = term_bare(address)->left;
    }
    if (!touch->is_raw) {
        /* A callee that took it for its first member meets no other. */
        if (type && touch->type && type != touch->type && type->size > touch->type->size)
            walk_inwards(walk, address, type, 0, 1);
        return;
    }
    if (touch->type && type_is_record(type_element(touch->type)) && !offset)
        type = touch->type;
    if (type && offset >= 0 && offset < INT32_MAX)
        walk_inwards(walk, address, type, offset * 8,
                     touch->size > 0 && touch->size < INT32_MAX ? (offset + touch->size) * 8
                                                                : INT64_MAX);
}

bool lies_in_guarded_data(term address)
{
    struct walk walk = {0};
    walk_outwards(&walk, address);
    return walk.found;
}

event_list needs_of_write(struct solver *solver, struct state *state, term address)
{
    event_list needs = {0};
    walk_outwards(
        &(struct walk){solver, state, &(struct event){.purpose = FOR_WRITE}, false, &needs},
        address);
    return needs;
}

/* The struct of which the outermost field is accessed. */
static struct ir_type *outermost_record(term address)
{
    struct ir_type *record = NULL;
    for (;
         address->kind == TERM_NAMED || address->kind == TERM_FIELD || address->kind == TERM_INDEX;
         address = address->left)
        if (address->kind == TERM_FIELD)
            record = address->decl->parent;
    return record;
}

/* A caller may have passed a pointer to guarded data. */
static void export_touch(struct solver *solver, struct state *state, const struct event *touch,
                         term param)
{
    struct event exported = *touch;
    struct ir_type *record = outermost_record(touch->subject);
    exported.as_written = touch->subject;
    exported.subject = param;
    /* The fields of a struct that we know have been judged here. */
    term base = touch->subject;
    while (term_bare(base)->kind == TERM_INDEX && term_bare(base)->right->kind == TERM_CONSTANT)
        base = term_bare(base)->left;
    struct ir_type *known = term_pointee(base);
    if (!record && touch->is_raw && known && type_is_record(known))
        record = known;
    if (record || (touch->type && type_is_record(touch->type)) || !touch->is_raw) {
        exported.type = record ? record : touch->type;
        exported.is_raw = false;
        exported.size = 0;
    } else {
        exported.type = NULL;
        exported.size = term_same(touch->subject, param) ? touch->size : 0;
    }
    const struct owned *owned = find_owned(state, term_value(param));
    exported.is_published |= owned && owned->status > OWNED_LOCK;
    export_event(solver, state, &exported);
}

void judge_touch(struct solver *solver, struct state *state, struct event *touch)
{
    if (solver->insn->is_unchecked)
        return;
    struct walk walk = {solver, state, touch, false, NULL};
    if (typing.is_strict)
        check_strict_touch(solver, state, touch);
    term root = walk_outwards(&walk, touch->subject);
    if (touch->is_raw || touch->type)
        walk_extent(&walk, touch);
    if (root && root->kind == TERM_VAR && root->number < solver->body->vars.count && !root->left)
        root = solver->flow.vars[root->number].walks_from;
    bool is_content = root && root->kind == TERM_LOAD && solver->function->question.contents &&
                      term_object(root->left)->kind == TERM_PARAM && is_nameable(root);
    if (root && (root->kind == TERM_PARAM || is_content) && solver->detail >= DETAIL_EFFECTS)
        export_touch(solver, state, touch, root);
}

/* By shape alone, since most addresses never need a value. */
static bool same_place(term a, term b)
{
    for (; a != b; a = a->left, b = b->left)
        if (!a || !b || a->kind != b->kind || a->number != b->number || a->right != b->right)
            return false;
    return true;
}

/* In `x++`, it is the write that should be reported. */
static bool is_updated(const struct solver *solver, const struct ir_insn *read)
{
    const struct ir_block *block = &solver->body->blocks.at[solver->block];
    const struct ir_insn *end = block->insns.at + block->insns.count;
    for (const struct ir_insn *next = read + 1;
         next < end && next <= read + UPDATE_DISTANCE && next->opcode != IR_CALL; next++)
        if (next->opcode == IR_WRITE)
            return !next->is_unchecked && same_place(next->address, read->address) &&
                   (!next->value || next->value->vars & UINT32_C(1) << read->var % 32);
    return false;
}

/* Whether a store of a pointer of TYPE can change which lock a later expression names. */
static bool pointer_matters(const struct solver *solver, struct ir_type *type)
{
    struct ir_type *target = type_target(type);
    return target->kind == IR_VOID || target->kind == IR_FUNCTION || target->lock != LOCK_NONE ||
           (type_is_record(target) && (solver->function->question.links ||
                                       has_guards_within(target) || type_only_lock(target)));
}

/* Whether a caller has passed POINTER as one to guarded data, and may read it back from ADDRESS.
   The links between structs are left out: they are many, and are made under the lock. */
static bool may_be_read_back(const struct solver *solver, term address, term pointer)
{
    pointer = term_bare(pointer);
    if (pointer->kind != TERM_PARAM ||
        !(solver->function->question.guarded & param_bit(pointer->number)))
        return false;
    return term_bare(address)->kind == TERM_GLOBAL ||
           type_target(solver->insn->type)->kind == IR_SCALAR;
}

/* What pthread_cleanup_push records goes nowhere: it is used where the frame is popped. */
static bool is_in_cleanup_frame(term address)
{
    const struct ir_type *record = address->kind == TERM_FIELD ? address->decl->parent : NULL;
    return record && record->lock == LOCK_OTHER_SYNC && term_object(address)->kind == TERM_LOCAL;
}

/* GCC 15 and later store a library's initializer one member at a time. */
term lock_overwritten(const struct ir_insn *insn, term address)
{
    if (insn->type && type_is_lock(insn->type))
        return address;
    if (!insn->value || insn->value->kind != TERM_CONSTANT)
        return NULL;
    for (; address->kind == TERM_FIELD; address = address->left)
        if (type_is_lock(address->decl->parent) && address->decl->parent->lock != LOCK_DECLARED)
            return address->left;
    return NULL;
}

static void store_pointer(struct solver *solver, struct state *state, term address, term value)
{
    if (value->kind == TERM_CONSTANT || is_in_cleanup_frame(address))
        return;
    struct event escape = {.kind = EVENT_ESCAPE,
                           .purpose = FOR_WRITE,
                           .subject = value,
                           .data = address,
                           .function = solver->function,
                           .site = solver->insn->site};
    if (solver->detail < DETAIL_EFFECTS && term_object(address)->kind != TERM_LOCAL &&
        lies_in_guarded_data(value))
        need_detail(solver, DETAIL_EFFECTS);
    record_store(solver, state, address, value);
    judge(solver, state, &escape);
}

static void run_write(struct solver *solver, struct state *state, term address)
{
    const struct ir_insn *insn = solver->insn;
    term value = evaluate(state, insn->value);
    bool is_local = term_object(address)->kind == TERM_LOCAL;
    solver->has_side_effects |= !is_local;
    term lock = lock_overwritten(insn, address);
    if (lock && term_bare(lock)->kind == TERM_FIELD)
        own_lock(solver, state, lock, false);
    if (insn->type && (type_is_record(insn->type) || insn->type->kind == IR_ARRAY)) {
        if (follows_memory(solver, state))
            memory_write_region(solver, state, address, insn->type->size, value);
        return;
    }
    bool is_pointer = value && (!insn->type || insn->type->kind == IR_POINTER);
    bool matters = solver->flow.concerns_locks ||
                   (is_pointer && insn->type &&
                    (is_local || pointer_matters(solver, insn->type) ||
                     is_significant(state, value) || may_be_read_back(solver, address, value)));
    if (is_pointer)
        store_pointer(solver, state, address, value);
    memory_write(solver, state, address, value, matters);
}

void run_access(struct solver *solver, struct state *state)
{
    const struct ir_insn *insn = solver->insn;
    term address = evaluate(state, insn->address);
    bool writes = insn->opcode == IR_WRITE;
    struct event touch = {
        .kind = EVENT_TOUCH,
        .purpose = writes ? FOR_WRITE : FOR_READ,
        .subject = address,
        .type = insn->type,
        .size = insn->size,
        /* A scalar reached by its name can overlap nothing else. */
        .is_raw = !insn->type || type_is_record(type_element(insn->type)) || !term_decl(address) ||
                  address->kind == TERM_INDEX || term_decl(address)->type != insn->type,
        .is_atomic = insn->is_atomic,
        .function = solver->function,
        .site = insn->site,
    };
    if (!touch.is_raw)
        touch.type = NULL;
    record_access(solver, state, &touch);
    if (!writes && is_updated(solver, insn))
        touch.purpose = FOR_WRITE;
    judge(solver, state, &touch);
    if (solver->detail == DETAIL_OUTLINE) {
        if (writes && insn->value && insn->type && insn->type->kind == IR_POINTER)
            store_pointer(solver, state, address, evaluate(state, insn->value));
    } else if (writes)
        run_write(solver, state, address);
    else if (insn->is_volatile && term_object(address)->kind != TERM_LOCAL)
        bind(solver, state, insn->var, term_var(insn->var, NULL));
    else if (solver->flow.vars[insn->var].last_use &&
             !(typing.is_strict && read_anew(solver, state, address)))
        memory_read(solver, state, address, insn->var);
}
