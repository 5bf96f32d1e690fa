/* Which callees a function has to know well.

   A callee that has only been outlined is taken to do whatever its prototype allows. Its effects
   are worked out when a caller has a question: what becomes of this pointer, what is the result,
   which locks come to be others? Only the calls that bear on the answer pass the question further
   down. */
#include "solver.h"

enum { ROUNDS = 2 };

static bool covers(struct question met, struct question asked)
{
    return !(asked.params & ~met.params) && !(asked.guarded & ~met.guarded) &&
           !(asked.moves & ~met.moves) && !(asked.indices & ~met.indices) &&
           met.contents >= asked.contents && met.links >= asked.links &&
           met.globals >= asked.globals && met.result >= asked.result &&
           met.teardowns >= asked.teardowns && met.conditions >= asked.conditions &&
           met.everything >= asked.everything;
}

struct question both_questions(struct question a, struct question b)
{
    return (struct question){.params = a.params | b.params,
                             .guarded = a.guarded | b.guarded,
                             .contents = a.contents || b.contents,
                             .links = a.links || b.links,
                             .globals = a.globals || b.globals,
                             .result = a.result || b.result,
                             .teardowns = a.teardowns || b.teardowns,
                             .conditions = a.conditions || b.conditions,
                             .everything = a.everything || b.everything,
                             .moves = a.moves | b.moves,
                             .indices = a.indices | b.indices};
}

void want_callee(struct solver *solver, struct ir_function *callee, struct question question)
{
    if (!callee || !callee->body || callee->known)
        return;
    if (!covers(callee->question, question)) {
        callee->question = both_questions(callee->question, question);
        callee->question_has_grown = true;
    }
    if (callee->wanted_in < DETAIL_EFFECTS)
        callee->wanted_in = DETAIL_EFFECTS;
    if (callee->solved_in < DETAIL_EFFECTS || callee->question_has_grown)
        list_push(solver->arena, &solver->shortfall->callees, callee);
}

/* Where the address of the object that POINTER points into comes from. */
static term root_of(term pointer)
{
    while (pointer && (pointer->kind == TERM_NAMED || pointer->kind == TERM_FIELD ||
                       pointer->kind == TERM_INDEX))
        pointer = pointer->left;
    return pointer;
}

/* What is reached through a caller's memory is private only if its lock is set up here. */
static bool may_be_own(const struct solver *solver, term root)
{
    if (root->kind != TERM_LOAD || solver->flow.tears_down)
        return root->kind != TERM_CONSTANT;
    term holder = term_object(root->left);
    return holder->kind == TERM_LOCAL || holder->kind == TERM_VAR;
}

void doubt_object(struct solver *solver, term object)
{
    struct ir_function *function = solver->function;
    uint32_t param = object->kind == TERM_PARAM ? param_bit(object->number) : 0;
    bool is_other = !param;
    if (!(param & ~function->doubted_params) && function->doubts_others >= is_other)
        return;
    function->doubted_params |= param;
    function->doubts_others |= is_other;
    start_again(solver);
}

static bool may_name_lock_through_memory(const struct effects *effects)
{
    list_each (event, effects->events)
        if ((*event)->kind == EVENT_NEED ||
            (((*event)->kind == EVENT_TAKE || (*event)->kind == EVENT_EXCLUDE) &&
             (*event)->subject && (*event)->subject->traits & HAS_LOAD))
            return true;
    return effects->concerns_locks && !is_neutral(effects);
}

static bool passes_function(const struct ir_insn *call)
{
    list_each (argument, call->arguments)
        if (*argument && (*argument)->traits & HAS_GLOBAL && term_function(*argument))
            return true;
    return false;
}

/* Whether INSN may name a lock by what the pointer at ADDRESS is by then. */
static bool may_consult(const struct solver *solver, const struct ir_insn *insn, term address)
{
    if (insn->opcode == IR_CALL) {
        const struct effects *effects = effects_of_callee(insn->address, insn->type);
        const struct ir_function *callee = direct_callee(insn);
        if (passes_function(insn))
            return true;
        return !(callee && callee->known) &&
               (solver->flow.vars[insn->var].is_key || effects->hands_out_guarded ||
                may_name_lock_through_memory(effects));
    }
    return insn->opcode == IR_READ &&
           (!insn->type || type_is_record(insn->type) || !term_decl(address) ||
            !term_decl(insn->address) || term_decl(insn->address) == term_decl(address));
}

static void ask_about_globals(struct solver *solver, struct ir_function *callee)
{
    if (callee->effects && callee->effects->may_store_pointers)
        want_callee(solver, callee,
                    (struct question){.params = UINT32_MAX, .links = true, .globals = true});
}

static void ask_about_stores(struct solver *solver, const struct ir_insn *call, term holder)
{
    struct ir_function *callee = direct_callee(call);
    term outer = holder->kind == TERM_LOAD ? term_object(holder->left) : holder;
    if (!callee || !callee->effects || !callee->effects->may_store_pointers)
        return;
    if (outer->kind == TERM_GLOBAL)
        ask_about_globals(solver, callee);
    for (uint32_t i = 0; i < call->arguments.count; i++) {
        term object = call->arguments.at[i] ? term_object(call->arguments.at[i]) : NULL;
        if (object == holder || object == outer)
            want_callee(solver, callee, (struct question){.params = param_bit(i), .links = true});
    }
}

/* A store to the pointer matters only on the way to where it is consulted. */
void ask_about_pointer(struct solver *solver, term address)
{
    term holder = term_object(address);
    if (term_value(address) == solver->watched_pointer || holder->kind == TERM_LOCAL)
        return;
    solver->watched_pointer = term_value(address);
    bool return_consults = solver->contract || solver->function->changes_locks;
    bool *leads_there = NEW_ARRAY(solver->arena, bool, solver->body->blocks.count);
    for (uint32_t b = solver->body->blocks.count; b-- > 0;) {
        const struct ir_block *block = &solver->body->blocks.at[b];
        leads_there[b] = solver->flow.blocks[b].loop || (block->returns && return_consults);
        list_each (edge, block->edges)
            leads_there[b] |= leads_there[edge->target];
        for (uint32_t i = block->insns.count; i-- > 0;) {
            if (leads_there[b] && block->insns.at[i].opcode == IR_CALL)
                ask_about_stores(solver, &block->insns.at[i], holder);
            leads_there[b] = leads_there[b] || may_consult(solver, &block->insns.at[i], address);
        }
    }
    solver->fuel -= solver->flow.size / 8;
}

/* Across a whole program, nearly every function leads to a store with any one bit. */
static void ask_all_about_indices(struct solver *solver, uint64_t indices)
{
    list_each (routine, solver->function->mentions) {
        struct ir_function *callee = (*routine)->function;
        if (callee->file == solver->function->file &&
            effects_of_function(callee)->stored_numbers & indices)
            want_callee(solver, callee, (struct question){.indices = indices});
    }
}

static uint64_t indices_in(term index)
{
    index = index ? term_bare(index) : NULL;
    if (!index || !(index->traits & HAS_LOAD))
        return 0;
    if (index->kind != TERM_LOAD)
        return indices_in(index->left) | indices_in(index->right);
    /* Callees reach one of our locals through a parameter. */
    return numbers_at(index->left) ? numbers_at(index->left) : number_bit(NULL);
}

void ask_about_indices(struct solver *solver, term lock)
{
    uint64_t indices = 0;
    for (; lock && lock->traits & HAS_LOAD; lock = lock->left)
        indices |= lock->kind == TERM_INDEX ? indices_in(lock->right) : 0;
    indices &= ~solver->watched_indices;
    solver->watched_indices |= indices;
    if (indices)
        ask_all_about_indices(solver, indices);
}

static bool holds_guarded_pointer(const struct state *state, term object)
{
    list_each (cell, state->cells)
        if (cell->kind == CELL_VALUE && term_object(cell->address) == object &&
            lies_in_guarded_data(cell->value))
            return true;
    return false;
}

void ask_about_contents(struct solver *solver, const struct state *state, const struct call *call)
{
    const struct question *own = &solver->function->question;
    for (uint32_t i = 0; (state->cells.count || own->contents) && i < call->arguments.count; i++) {
        term root = root_of(call->arguments.at[i]);
        if (!root)
            continue;
        term holder = root->kind == TERM_LOAD ? root_of(root->left) : root;
        bool is_passed_on =
            own->contents && holder->kind == TERM_PARAM && own->params & param_bit(holder->number);
        if (is_passed_on || (root->kind == TERM_LOCAL && holds_guarded_pointer(state, root)))
            want_callee(solver, call->routine->function,
                        (struct question){.params = param_bit(i), .contents = root == holder});
    }
}

/* Whatever calls back has answered for the arguments as for code out of view, so what the callback
   does with them matters only if they are guarded, or are followed. */
void ask_about_callback(struct solver *solver, const struct state *state, const struct call *call)
{
    struct question question = {0};
    for (uint32_t i = 0; i < call->arguments.count; i++) {
        term argument = call->arguments.at[i];
        if (argument && (lies_in_guarded_data(argument) || may_be_function(argument)))
            question.params |= param_bit(i);
    }
    if (question.params)
        want_callee(solver, call->routine->function, question);
    ask_about_contents(solver, state, call);
}

/* ---- Everything: whether the callee could tell us more than its outline did ---- */

static bool may_matter(const struct solver *solver, const struct ir_insn *call,
                       const struct effects *effects)
{
    const struct var_flow *result = &solver->flow.vars[call->var];
    bool judges = solver->detail == DETAIL_CALLEES;
    if (effects->moved_locks || result->is_returned ||
        (judges && (result->last_use || effects->concerns_locks)))
        return true;
    list_each (argument, call->arguments) {
        term root = root_of(*argument);
        if (root && may_be_own(solver, root) &&
            (judges || (root->kind != TERM_GLOBAL && root->kind != TERM_LOCAL &&
                        root->kind != TERM_OPERATOR)))
            return true;
    }
    return false;
}

/* ---- Some pointers: which variables may hold them, whatever the path ---- */

struct follower {
    struct solver *solver;
    uint32_t params;
    LIST(const struct ir_decl *) locals; /* Those in which a followed pointer is kept. */
    bool only_computes;
};

static bool is_followed(const struct follower *follower, term pointer)
{
    term root = root_of(pointer);
    switch (root ? root->kind : TERM_CONSTANT) {
    case TERM_PARAM:
        return root->number >= MOST_PARAMS || follower->params >> root->number & 1;
    case TERM_VAR:
        return follower->solver->flow.vars[root->number].is_followed;
    case TERM_LOCAL:
        list_each (local, follower->locals)
            if (*local == root->decl)
                return true;
        return follower->locals.count == MOST_CELLS;
    case TERM_LOAD:
        root = root_of(root->left);
        return root->kind == TERM_VAR ? follower->solver->flow.vars[root->number].holds_followed
                                      : root->kind == TERM_LOCAL && is_followed(follower, root);
    case TERM_OPERATOR:
        return is_followed(follower, root->left) || is_followed(follower, root->right);
    default:
        return false;
    }
}

static void follow(struct follower *follower, term pointer)
{
    term root = root_of(pointer);
    if (root && root->kind == TERM_VAR)
        follower->solver->flow.vars[root->number].is_followed = true;
    else if (root && root->kind == TERM_LOCAL && !is_followed(follower, root))
        list_push(follower->solver->arena, &follower->locals, root->decl);
}

static bool passes_followed(const struct follower *follower, const struct ir_insn *insn)
{
    list_each (argument, insn->arguments)
        if (is_followed(follower, *argument))
            return true;
    return false;
}

/* Until the callee has been solved, this finds nothing; but then the attempt is made again. */
static void follow_outcome(struct follower *follower, const struct ir_insn *call,
                           const struct state *outcome)
{
    struct var_flow *result = &follower->solver->flow.vars[call->var];
    result->is_followed |= outcome->result && term_object(outcome->result)->kind == TERM_PARAM;
    list_each (cell, outcome->cells) {
        term holder = term_object(cell->address);
        if (term_object(cell->value)->kind != TERM_PARAM)
            continue;
        if (holder->kind == TERM_PARAM && holder->number < call->arguments.count)
            follow(follower, call->arguments.at[holder->number]);
        else if (holder->kind == TERM_VAR)
            result->is_followed = result->holds_followed = true;
    }
}

static void follow_insn(struct follower *follower, const struct ir_insn *insn)
{
    struct solver *solver = follower->solver;
    struct var_flow *result = &solver->flow.vars[insn->var];
    if (insn->opcode == IR_WRITE) {
        follower->only_computes &= root_of(insn->address)->kind == TERM_LOCAL;
        /* An object shares the fate of its holder, and of what it holds. */
        bool is_number = insn->type && insn->type->kind == IR_SCALAR;
        term holder = root_of(insn->address);
        if (!is_number && is_followed(follower, insn->value)) {
            follow(follower, holder);
            if (holder->kind == TERM_VAR)
                solver->flow.vars[holder->number].holds_followed = true;
        } else if (!is_number && is_followed(follower, holder)) {
            follow(follower, insn->value);
        }
    } else if (insn->opcode == IR_CALL || insn->opcode == IR_SELECT) {
        follower->only_computes &= insn->opcode == IR_SELECT || result->last_use;
        bool is_pointer = solver->body->vars.at[insn->var].is_pointer;
        result->is_followed |=
            is_pointer && result->is_returned && solver->function->question.result;
        if (!passes_followed(follower, insn))
            return;
        const struct ir_function *callee = insn->opcode == IR_CALL ? direct_callee(insn) : NULL;
        result->is_followed |= is_pointer && (!callee || callee->known);
        if (callee && callee->effects)
            list_each (outcome, callee->effects->outcomes)
                follow_outcome(follower, insn, *outcome);
    }
}

static void follow_pointers(struct follower *follower)
{
    for (int round = 0; round < ROUNDS; round++)
        list_each (block, follower->solver->body->blocks) {
            list_each (insn, block->insns)
                if (insn->opcode != IR_READ)
                    follow_insn(follower, insn);
            list_each (edge, block->edges)
                list_each (move, edge->moves)
                    follower->solver->flow.vars[move->var].is_followed |=
                        follower->solver->body->vars.at[move->var].is_pointer &&
                        is_followed(follower, move->value);
        }
}

/* Whether it can spare this function a lock that the object of POINTER is its own. */
static bool may_spare_lock(const struct solver *solver, term pointer)
{
    term root = root_of(pointer);
    if (!root || !solver->function->doubts_others || root->kind == TERM_PARAM ||
        !may_be_own(solver, root))
        return false;
    struct ir_type *type = NULL;
    for (term at = pointer;; at = at->left) {
        struct ir_type *pointee = term_pointee(at);
        type = pointee ? pointee : type;
        if (pointee && (has_guards_within(pointee) || has_lock_within(pointee)))
            return true;
        if (at == root)
            return !type || !type->size || root->kind == TERM_LOCAL;
    }
}

/* Whether POINTER is to a local in which CALLEE may put a pointer that names a lock, or a flag that
   says which it has taken. */
static bool may_be_filled(term pointer, struct ir_function *callee)
{
    struct ir_type *type =
        pointer && root_of(pointer)->kind == TERM_LOCAL ? term_pointee(pointer) : NULL;
    return type && (type->kind == IR_POINTER || locks_moved_by(type, NULL) ||
                    !is_neutral(effects_of_function(callee)));
}

static struct question question_of(const struct follower *follower, const struct ir_insn *call,
                                   struct ir_function *callee)
{
    const struct solver *solver = follower->solver;
    const struct var_flow *result = &solver->flow.vars[call->var];
    struct question own = solver->function->question;
    bool judges = solver->detail == DETAIL_RELATED;
    struct question question = {
        .links = own.links,
        .teardowns = (own.teardowns || solver->function->doubts_others) && callee->effects &&
                     callee->effects->may_tear_down,
        .moves = callee->effects ? callee->effects->moved_locks & own.moves : 0,
        .result =
            result->last_use && (judges || result->is_followed ||
                                 (own.result && (result->is_returned || follower->only_computes)))};
    decl_list params = callee->body->params;
    for (uint32_t i = 0; i < call->arguments.count && i < params.count; i++) {
        term argument = call->arguments.at[i];
        if (params.at[i]->type->kind != IR_SCALAR &&
            (is_followed(follower, argument) ||
             (judges && (may_spare_lock(solver, argument) || may_be_filled(argument, callee)))))
            question.params |= param_bit(i);
    }
    question.result |=
        question.params && result->last_use && solver->body->vars.at[call->var].is_pointer;
    return question;
}

/* Whether CALL is told how an attempt on a lock went. It may return only if that went well. */
static bool may_vet_attempt(const struct solver *solver, const struct ir_insn *call)
{
    uint32_t attempts = solver->detail >= DETAIL_RELATED ? solver->flow.attempts : 0;
    bool is_asked = solver->function->question.conditions;
    list_each (argument, call->arguments)
        if (*argument &&
            ((*argument)->vars & attempts || (is_asked && (*argument)->traits == HAS_PARAM)))
            return true;
    return false;
}

static void pass_guarded_on(struct solver *solver, const struct ir_insn *call)
{
    uint32_t guarded = 0;
    for (uint32_t i = 0; i < call->arguments.count; i++) {
        term passed = call->arguments.at[i] ? term_bare(call->arguments.at[i]) : NULL;
        if (passed && passed->kind == TERM_PARAM &&
            solver->function->question.guarded & param_bit(passed->number))
            guarded |= param_bit(i);
    }
    if (guarded)
        want_callee(solver, direct_callee(call),
                    (struct question){.params = guarded, .guarded = guarded});
}

static bool has_callee_in_view(const struct ir_function *function)
{
    list_each (routine, function->mentions)
        if ((*routine)->function->body)
            return true;
    return false;
}

void pass_question_on(struct solver *solver)
{
    struct question own = solver->function->question;
    struct follower follower = {solver, own.params | solver->function->doubted_params,
                                .only_computes = true};
    bool wants_everything = own.everything || solver->detail == DETAIL_CALLEES;
    if (!has_callee_in_view(solver->function))
        return;
    if (own.indices)
        ask_all_about_indices(solver, own.indices);
    if (!wants_everything)
        follow_pointers(&follower);
    list_each (block, solver->body->blocks)
        list_each (insn, block->insns) {
            struct ir_function *callee = insn->opcode == IR_CALL ? direct_callee(insn) : NULL;
            if (!callee || !callee->body)
                continue;
            if (own.globals)
                ask_about_globals(solver, callee);
            if (own.guarded)
                pass_guarded_on(solver, insn);
            if ((solver->flow.attempts || own.conditions) && may_vet_attempt(solver, insn))
                want_callee(solver, callee, (struct question){.conditions = true});
            struct question question =
                wants_everything ? EVERY_QUESTION : question_of(&follower, insn, callee);
            if (wants_everything
                    ? may_matter(solver, insn, effects_of_function(callee))
                    : question.params || question.result || question.teardowns || question.moves)
                want_callee(solver, callee, question);
        }
}
