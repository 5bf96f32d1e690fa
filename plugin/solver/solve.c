/* Runs one function to a fixed point, and decides how often.

   The first run is quick, and merges all that it can. Nearly every function is clean and stops
   there. If it finds a fault, that may be the merging's doing, so a careful run has the last word.
   Either is repeated if it discovers a loop that sweeps over locks. */
#include "../typing/typing.h"

enum { MOST_RERUNS = 6, FUEL = 3000000, FUEL_PER_INSN = 64, LONG_BLOCK = 128 };
/* Copying more into every caller would cost the depth of the calls times the number of locks. */
enum { MOST_TAKES = 128 };

void hit_limit(struct solver *solver, const char *limit)
{
    if (!solver->limit)
        solver->limit = limit;
}

static void follow(struct solver *solver, struct state *state, const struct ir_edge *edge)
{
    uint32_t target = edge->target;
    state_list *waiting = &solver->waiting[target];
    take_edge(solver, state, edge);
    state->is_done = false;
    if (solver->flow.blocks[target].predecessors == 1 && waiting->count < MOST_STATES / 8)
        list_push(solver->arena, waiting, state);
    else if (join(solver, waiting, state, target) && target < solver->resume)
        solver->resume = target;
}

static bool learn_default(struct solver *solver, struct state *state, const struct ir_block *block,
                          term value)
{
    list_each (edge, block->edges)
        if (!edge->is_default && !learn(solver, state, value, range_negated(edge->when)))
            return false;
    return true;
}

static void branch(struct solver *solver, struct state *state, const struct ir_block *block)
{
    bool is_skipped = solver->flow.blocks[solver->block].is_test_skipped;
    term value = is_skipped ? NULL : evaluate(state, block->value);
    for (uint32_t i = 0; i < block->edges.count; i++) {
        const struct ir_edge *edge = &block->edges.at[i];
        struct state *taken = i + 1 < block->edges.count ? state_copy(solver->arena, state) : state;
        solver->fuel--;
        if (!value) {
            follow(solver, taken, edge);
            continue;
        }
        struct state *room[4];
        state_list ways = LIST_IN(room);
        solver->origin = (struct fact){
            .site = edge->is_default || block->edges.count != 2 || edge->when.low || edge->when.high
                        ? 0
                        : block->site,
            .test = value,
            .test_held = edge->when.outside,
            .retested_until = solver->flow.blocks[solver->block].retested_until};
        if (!edge->is_default)
            learn_each_way(solver, taken, value, edge->when, &ways);
        else if (learn_default(solver, taken, block, value))
            follow(solver, taken, edge);
        list_each (way, ways) {
            if ((*way)->failure)
                notice_failure(solver, *way, value, edge->when);
            follow(solver, *way, edge);
        }
        solver->origin = (struct fact){0};
    }
}

static void run_select(struct solver *solver, struct state *state, state_list *after)
{
    const struct ir_insn *insn = solver->insn;
    term test = evaluate(state, insn->value);
    term values[] = {evaluate(state, insn->arguments.at[0]),
                     evaluate(state, insn->arguments.at[1])};
    if (!solver->flow.vars[insn->var].is_key && !is_significant(state, values[0]) &&
        !is_significant(state, values[1])) {
        list_push(solver->arena, after, state);
        return;
    }
    /* In a tie either will do, so a maximum goes the way that its minimum went. */
    if (test->kind == TERM_OPERATOR && test->right &&
        facts_imply(state, term_rebuild(test, test->right, test->left), ZERO)) {
        bind(solver, state, insn->var, values[0]);
        list_push(solver->arena, after, state);
        return;
    }
    for (int i = 0; i < 2; i++) {
        struct state *way = state_copy(solver->arena, state);
        solver->origin = (struct fact){.test = test};
        if (learn(solver, way, test, i ? ZERO : NOT_ZERO)) {
            bind(solver, way, insn->var, values[i]);
            list_push(solver->arena, after, way);
        }
    }
}

/* Calls can fork without end inside one block, so a crowd is thinned out as at a join. */
static state_list thinned(struct solver *solver, state_list states)
{
    state_list fewer = {0};
    list_each (state, states)
        join(solver, &fewer, *state, solver->block);
    return fewer;
}

static void run_insn(struct solver *solver, state_list *states, state_list *spare)
{
    spare->count = 0;
    solver->fuel -= states->count;
    list_each (each, *states) {
        struct state *state = *each;
        if (solver->insn->opcode != IR_READ)
            state->epoch = ++solver->epoch;
        if (solver->insn->opcode == IR_CALL) {
            run_call(solver, state, spare);
        } else if (solver->insn->opcode == IR_SELECT) {
            run_select(solver, state, spare);
        } else {
            if (typing.is_used || solver->insn->opcode == IR_REBIND)
                type_insn(solver, state);
            if (solver->insn->opcode == IR_FORGET)
                forget_local(solver, state, term_value(solver->insn->address));
            else if (solver->insn->opcode <= IR_WRITE)
                run_access(solver, state);
            list_push(solver->arena, spare, state);
        }
    }
    state_list before = *states;
    *states = spare->count > before.count && spare->count > MOST_STATES / 16
                  ? thinned(solver, *spare)
                  : *spare;
    *spare = before;
}

static void run_insns(struct solver *solver, const struct ir_block *block, state_list *states,
                      state_list *spare)
{
    solver->position = solver->flow.blocks[solver->block].position;
    for (uint32_t i = 0; i < block->insns.count && states->count && !solver->limit; i++) {
        solver->insn = &block->insns.at[i];
        run_insn(solver, states, spare);
        if ((i + 1) % LONG_BLOCK == 0)
            list_each (state, *states)
                drop_passed_bindings(solver, *state);
        solver->position++;
    }
    solver->insn = NULL;
}

static void run_block(struct solver *solver, state_list *states, state_list *spare)
{
    const struct ir_block *block = &solver->body->blocks.at[solver->block];
    state_list *waiting = &solver->waiting[solver->block];
    /* Only a loop can bring more states to a join, and then it needs these to compare with. */
    bool keeps = solver->flow.blocks[solver->block].loop &&
                 solver->flow.blocks[solver->block].predecessors > 1;
    states->count = 0;
    list_each (state, *waiting)
        if (!(*state)->is_done) {
            list_push(solver->arena, states, keeps ? state_copy(solver->arena, *state) : *state);
            (*state)->is_done = keeps;
        }
    if (!keeps)
        waiting->count = 0;
    run_insns(solver, block, states, spare);
    list_each (state, *states)
        if (block->returns)
            run_return(solver, *state, block);
        else
            branch(solver, *state, block);
}

static void run_to_fixed_point(struct solver *solver)
{
    struct state *room[2][4];
    state_list states = LIST_IN(room[0]), spare = LIST_IN(room[1]);
    make_entry_states(solver, &solver->waiting[0]);
    for (solver->block = 0;
         solver->block < solver->body->blocks.count && !solver->limit && !solver->shortfall->detail;
         solver->block = solver->resume) {
        solver->resume = solver->block + 1;
        if (solver->waiting[solver->block].count)
            run_block(solver, &states, &spare);
        if (solver->fuel < 0)
            hit_limit(solver, "it has too many paths with different locks");
    }
    solver->block = solver->body->blocks.count - 1;
}

/* In an outline where no call changes the locks, one state serves for every block. */
static bool is_uniform(const struct solver *solver)
{
    return solver->detail == DETAIL_OUTLINE && !solver->flow.may_branch_locks &&
           contract_effects(solver->contract)->outcomes.count == 1;
}

static void run_uniformly(struct solver *solver)
{
    struct state *room[2][4];
    state_list states = LIST_IN(room[0]), spare = LIST_IN(room[1]);
    make_entry_states(solver, &states);
    for (solver->block = 0;
         solver->block < solver->body->blocks.count && !solver->shortfall->detail;
         solver->block++) {
        const struct ir_block *block = &solver->body->blocks.at[solver->block];
        run_insns(solver, block, &states, &spare);
        if (states.count != 1)
            need_detail(solver, DETAIL_BODY);
        else if (block->returns)
            run_return(solver, state_copy(solver->arena, states.at[0]), block);
    }
    solver->block = solver->body->blocks.count - 1;
}

/* SETUP has all that outlasts a run. */
static struct solver run(struct solver *setup)
{
    for (int reruns = 0;; reruns++) {
        struct solver solver = *setup;
        solver.waiting = NEW_ARRAY(solver.arena, state_list, solver.body->blocks.count);
        solver.fuel = FUEL + (int64_t)FUEL_PER_INSN * solver.flow.size;
        solver.effects = NEW(lasting(), struct effects);
        solver.summary = NEW(lasting(), struct routine_summary);
        solver.verdict = NEW(solver.arena, struct verdict);
        solver.is_ambiguous = false;
        if (is_uniform(&solver))
            run_uniformly(&solver);
        else
            run_to_fixed_point(&solver);
        if (solver.sweeps.count)
            need_detail(&solver, DETAIL_CALLEES);
        if (solver.shortfall->detail)
            return solver;
        if (!solver.limit && confirm_sweeps(&solver)) {
            setup->sweeps = solver.sweeps;
            if (reruns < MOST_RERUNS)
                continue;
            hit_limit(&solver, "its loops over locks are nested too deeply");
        }
        if (!solver.limit) {
            settle_remaining(&solver);
            check_sweeps_end(&solver);
            check_exits(&solver);
        }
        make_outcomes(&solver);
        return solver;
    }
}

static bool deserves_care(const struct solver *solver)
{
    if (solver->limit || solver->detail < DETAIL_RELATED)
        return false;
    if (solver->verdict->findings.count || solver->is_ambiguous)
        return true;
    if (solver->has_diverged && solver->infers)
        list_each (event, solver->effects->events)
            if ((*event)->kind == EVENT_NEED)
                return true;
    return solver->has_diverged && solver->effects->outcomes.count > 1;
}

static uint32_t count_takes(const struct effects *effects)
{
    uint32_t count = 0;
    list_each (event, effects->events)
        count += (*event)->kind == EVENT_TAKE || (*event)->kind == EVENT_EXCLUDE;
    return count;
}

static bool may_infer(const struct ir_function *function, const struct check_options *options)
{
    const struct ir_decl *decl = function->decl;
    bool has_unseen_callers =
        function->runs_unseen ||
        (decl->is_public && !function->is_inline_only &&
         (!options->whole_program || function->has_unseen_callers || is_main(function)));
    return !has_unseen_callers && !contract_is_complete(decl->contract) &&
           !(decl->contract && decl->contract->no_analysis);
}

void solve_function(struct ir_function *function, const struct check_options *options,
                    struct arena *arena, struct verdict *verdict, struct shortfall *shortfall)
{
    struct contract *contract = contract_of(function->decl);
    struct solver setup = {
        .options = options,
        .function = function,
        .body = function->body,
        .contract = contract,
        .arena = arena,
        .detail = function->solved_in == DETAIL_OUTLINE && !function->body->is_outline
                      ? DETAIL_BODY
                      : function->solved_in,
        .shortfall = shortfall,
        .infers = may_infer(function, options),
        .is_main = is_main(function),
        .is_muted = (contract && contract->no_analysis) ||
                    (function->known && function->known->role != KNOWN_PLAIN),
    };
    setup.keeps_summary =
        setup.detail == DETAIL_EFFECTS && function->summary && function->summary->is_trimmed;
    if (is_quiet_outline(&setup)) {
        solve_quietly(&setup);
        *verdict = (struct verdict){0};
        return;
    }
    for (uint32_t i = 0; i < setup.body->params.count; i++)
        list_push(arena, &setup.params, term_named(term_param(i), setup.body->params.at[i]));
    if (setup.is_main || contract_effects(contract)->has_demands)
        need_detail(&setup, DETAIL_CALLEES);
    study_flow(&setup);
    if (setup.detail >= DETAIL_EFFECTS && !shortfall->detail)
        pass_question_on(&setup);
    if (falls_short(shortfall))
        return;
    type_function(&setup);
    struct solver solver = run(&setup);
    review_detail(&solver);
    if (falls_short(shortfall))
        return;
    if (deserves_care(&solver)) {
        setup.is_careful = true;
        setup.is_ambiguous = solver.is_ambiguous || solver.effects->outcomes.count > 1;
        study_retests(&setup);
        struct solver careful = run(&setup);
        if (!careful.limit)
            solver = careful;
        review_detail(&solver);
        if (falls_short(shortfall))
            return;
    }
    if (solver.limit) {
        struct finding *finding =
            report(&solver, TAG_LIMIT, function->decl->site, "'%s' could not be checked: %s",
                   function->decl->name, solver.limit);
        if (finding)
            finding_add_note(finding, function->decl->site,
                             "split it up, or mark it RT_NO_ANALYSIS");
    }
    if (!solver.keeps_summary) {
        finish_summary(&solver);
        function->summary = solver.summary;
    }
    function->effects = solver.effects;

    function->takes_many_locks |= count_takes(solver.effects) > MOST_TAKES;
    *verdict = *solver.verdict;
}
