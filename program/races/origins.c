/* Addresses that are each thread's own, though the pointers cannot tell them apart: the slot or the
   allocation that a loop gives to each thread that it starts, a job that is taken off a queue, an
   index that is drawn under a lock.

   An address is traced back through variables, calls and the thread's argument, to what makes it
   differ. */
#include "races.h"

enum { FUEL = 96, NARROWEST_CAST = 255, FARTHEST_LOOK = 256 };

struct tracer {
    struct races *races;
    int fuel;
};

/* Where a value is used, and how it came to matter. */
struct demand {
    struct instance *instance;
    uint32_t position; /* 0 inside a function that gave the value back. */
    const struct link *spawn;
    bool is_number;
};

static struct origin trace(struct tracer *tracer, struct demand use, term shape);

static unsigned strength(struct origin origin)
{
    if (origin.kind == ORIGIN_NONE)
        return 0;
    if (origin.kind == ORIGIN_TAKEN)
        return 4;
    return origin.spawn ? 3 : origin.kind == ORIGIN_COUNTER ? 2 : 1;
}

static struct origin stronger(struct origin base, struct origin other)
{
    struct origin best = strength(other) > strength(base) ? other : base;
    const struct origin *indexed = base.indexed_by ? &base : &other;
    best.is_homemade = base.is_homemade;
    best.through = base.through;
    best.indexed_by = indexed->indexed_by;
    best.given = indexed->given;
    return best;
}

static const struct step *step_of(struct demand use)
{
    return use.instance->layout->steps[use.position];
}

/* Whether a loop hands what was made at POSITION to one thread after another. */
static bool is_handed_out_again(struct demand use, uint32_t position)
{
    const struct step *step = step_of(use);
    return use.spawn && step && step->in_loop && position < step->loop_start;
}

static struct origin found(enum origin_kind kind, struct demand use, term key)
{
    return (struct origin){kind,
                           use.spawn,
                           use.instance,
                           term_value(key),
                           use.position,
                           .is_homemade = kind == ORIGIN_FRESH && !use.spawn,
                           .is_pointer = !use.is_number};
}

static const struct link *sole_caller(const struct instance *instance)
{
    const struct link *first = instance->callers.count ? instance->callers.at[0] : NULL;
    if (instance->parent || !first || instance->callers.count > FUEL)
        return instance->parent;
    list_each (link, instance->callers)
        if ((*link)->caller != first->caller ||
            (*link)->call->step->insn != first->call->step->insn)
            return NULL;
    return first;
}

static struct origin trace_param(struct tracer *tracer, struct demand use, uint32_t index)
{
    const struct link *link = sole_caller(use.instance);
    if (!link || is_handed_out_again(use, 0))
        return (struct origin){0};
    use.instance = link->caller;
    use.position = link->call->step->position;
    if (!use.spawn && link->call->step->kind == STEP_SPAWN)
        use.spawn = link;
    struct origin origin = trace(tracer, use, link_argument(link, index));
    origin.through = use.spawn;
    return origin;
}

/* All that are not constants must have some origin. */
static struct origin trace_choices(struct tracer *tracer, struct demand use, term_list choices)
{
    struct origin origin = {0};
    list_each (choice, choices) {
        if (term_value(*choice)->kind == TERM_CONSTANT)
            continue;
        struct origin one = trace(tracer, use, *choice);
        if (!one.kind)
            return one;
        one.is_homemade &= !origin.kind || origin.is_homemade;
        origin = one;
    }
    return origin;
}

static struct origin trace_counter(struct tracer *tracer, struct demand use, term var,
                                   const struct definition *definition)
{
    bool is_in_loop = use.position >= definition->position && use.position < definition->loop_below;
    struct origin origin = is_in_loop ? found(ORIGIN_COUNTER, use, var) : (struct origin){0};
    if (use.spawn && is_in_loop)
        return origin;
    term first = definition->choices.at[0],
         next = definition->choices.at[definition->choices.count - 1];
    /* A cursor over a list may leave what it began in. */
    bool is_walk = term_object(next) != term_value(var);
    if (is_walk && term_value(first)->kind == TERM_CONSTANT)
        first = next;
    struct origin start = trace(tracer, use, first);
    start.is_homemade &= !is_walk;
    return stronger(start, origin);
}

static bool is_locked(const struct races *races, const struct instance *instance, uint32_t position)
{
    const struct step *step = instance->layout->steps[position];
    if (step && step->held.count)
        return true;
    list_each (visit, instance->visits)
        if (!(*visit)->holds.count &&
            !(progress_at((*visit)->progress, instance, position).holding &
              races->signals->exclusive))
            return false;
    return true;
}

static bool is_one_section(const struct step *a, const struct step *b)
{
    if (!a || !b || !a->held.count)
        return true;
    list_each (x, a->held)
        list_each (y, b->held)
            if (x->site == y->site)
                return true;
    return false;
}

/* Whether what READ gives is overwritten under the same lock, and is not kept anywhere else. */
static bool is_taken(const struct races *races, const struct instance *instance,
                     const struct definition *read, bool is_number)
{
    const struct layout *layout = instance->layout;
    term address = read->insn->address;
    const struct ir_insn *write = map_get(layout->last_writes, term_value(address));
    if (!write || base_shape(address)->kind == TERM_LOCAL ||
        !is_locked(races, instance, read->position))
        return false;
    uint32_t position = layout->vars[write->var].position;
    term value = term_value(term_load(address, NULL));
    const struct ir_insn *kept = map_get(layout->last_stores, value);
    if (kept && base_shape(kept->address)->kind != TERM_LOCAL &&
        term_bare(kept->address)->kind != TERM_PARAM)
        return false;
    return position > read->position &&
           is_one_section(layout->steps[read->position], layout->steps[position]) &&
           is_locked(races, instance, position) &&
           (!is_number || (write->value && term_contains(write->value, value)));
}

static bool points_at_many(struct tracer *tracer, struct instance *instance, term value)
{
    struct pointer pointer = pointer_of(tracer->races->unfolding, instance, value);
    settle_aliases(tracer->races->unfolding->aliases);
    for (uint32_t i = 0; i < pointer_spot_count(pointer); i++) {
        struct spot spot = pointer_spot(pointer, i);
        if (!spot.at.stride && !is_many(spot.object))
            return false;
    }
    return true;
}

/* The constant that the creator of a thread stores where the thread reads ADDRESS; or null. */
static term given_constant(struct tracer *tracer, struct demand use, const struct link *spawn,
                           term address)
{
    struct unfolding *unfolding = tracer->races->unfolding;
    struct pointer read = pointer_of(unfolding, use.instance, address);
    const struct layout *layout = spawn->caller->layout;
    term given = NULL;
    for (uint32_t i = 0; i < layout->writes.count && i < FARTHEST_LOOK; i++) {
        const struct ir_insn *write = layout->writes.at[i];
        if (!pointers_may_meet(pointer_of(unfolding, spawn->caller, write->address), read))
            continue;
        /* An initialiser clears its struct first. */
        if (write->type && type_is_record(write->type) && write->value && !write->value->traits)
            continue;
        term value = write->value ? term_value(ground(spawn->caller, write->value)) : NULL;
        if (!value || value->kind != TERM_CONSTANT || (given && given != value))
            return NULL;
        given = value;
    }
    return given;
}

/* What a call just before READ may have stored in the local that it reads. */
static struct origin trace_output(struct tracer *tracer, struct demand use,
                                  const struct definition *read)
{
    for (uint32_t at = read->position; at-- > 0 && read->position - at < FARTHEST_LOOK;) {
        const struct link *link = link_at(tracer->races->unfolding, use.instance, at);
        for (uint32_t i = 0; link && i < link->call->arguments.count; i++) {
            term argument = link->call->arguments.at[i];
            if (argument && term_same(argument, read->insn->address))
                return trace(tracer, (struct demand){link->callee, 0, use.spawn, use.is_number},
                             written_to(link->callee->layout, term_param(i)));
        }
    }
    return (struct origin){0};
}

static struct origin trace_read(struct tracer *tracer, struct demand use, term shape,
                                const struct definition *read)
{
    term address = read->insn->address;
    const struct layout *layout = use.instance->layout;
    if (!use.spawn && is_taken(tracer->races, use.instance, read, use.is_number))
        return found(ORIGIN_TAKEN, use, shape);
    term written =
        address->traits & (HAS_VAR | HAS_PARAM | HAS_LOAD) ? NULL : written_to(layout, address);
    if (written && term_contains(written, term_value(shape)) && step_of(use) &&
        step_of(use)->in_loop)
        return found(ORIGIN_COUNTER, use, shape);
    if (written && base_shape(address)->kind == TERM_LOCAL)
        return trace(tracer, use, written);
    if (address->kind == TERM_LOCAL && !use.spawn)
        return trace_output(tracer, use, read);
    struct demand of_address = use;
    of_address.is_number = false;
    struct origin origin = trace(tracer, of_address, address);
    origin.is_homemade = false;
    if (use.is_number && origin.through && !use.spawn) {
        origin.indexed_by = origin.through;
        origin.given = given_constant(tracer, use, origin.through, address);
    }
    bool differs = use.is_number ? !origin.given : points_at_many(tracer, use.instance, shape);
    if (!differs || strength(origin) == 1)
        origin.kind = ORIGIN_NONE;
    return origin;
}

static struct origin trace_var(struct tracer *tracer, struct demand use, term shape)
{
    struct instance *instance = use.instance;
    if (!shape->number || shape->number >= function_of(instance)->body->vars.count)
        return (struct origin){0};
    const struct definition *definition = &instance->layout->vars[shape->number];
    const struct ir_insn *insn = definition->insn;
    if (definition->loop_below)
        return trace_counter(tracer, use, shape, definition);
    if (is_handed_out_again(use, definition->position))
        return (struct origin){0};
    if (insn && insn->opcode == IR_READ)
        return trace_read(tracer, use, shape, definition);
    if (is_allocation(insn))
        return found(ORIGIN_FRESH, use, shape);
    enum library_role role = library_role(insn);
    if (role >= LIBRARY_ATOMIC_EXCHANGE && role <= LIBRARY_ATOMIC_UPDATE &&
        role != LIBRARY_ATOMIC_COMPARE)
        return found(ORIGIN_TAKEN, use, shape);
    const struct link *link =
        insn ? link_at(tracer->races->unfolding, instance, definition->position) : NULL;
    if (!link)
        return trace_choices(tracer, use, definition->choices);
    struct origin origin =
        trace_choices(tracer, (struct demand){link->callee, 0, use.spawn, use.is_number},
                      link->callee->layout->results);
    if (origin.kind == ORIGIN_FRESH && !origin.position) {
        origin.instance = instance;
        origin.key = term_value(shape);
        origin.position = use.position;
    }
    return origin;
}

static struct origin trace_operator(struct tracer *tracer, struct demand use, term shape)
{
    struct origin left = trace(tracer, use, shape->left);
    int64_t number;
    use.is_number = true;
    if (shape->kind == TERM_INDEX || shape->number == OP_ADD || shape->number == OP_MULTIPLY)
        return stronger(left, trace(tracer, use, shape->right));
    bool is_cast = shape->number == OP_BIT_AND && term_is_constant(shape->right, &number) &&
                   number >= NARROWEST_CAST;
    /* A share of the work is often `id * size / count`. */
    bool is_share =
        shape->number == OP_DIVIDE && term_is_operator(term_bare(shape->left), OP_MULTIPLY);
    return is_cast || is_share || left.kind == ORIGIN_TAKEN || shape->number == OP_SHIFT_LEFT ||
                   shape->number == OP_BITS
               ? left
               : (struct origin){0};
}

static struct origin trace(struct tracer *tracer, struct demand use, term shape)
{
    if (!shape || --tracer->fuel < 0)
        return (struct origin){0};
    switch (shape->kind) {
    case TERM_NAMED:
    case TERM_FIELD:
    case TERM_OUTER:
        return trace(tracer, use, shape->left);
    case TERM_INDEX:
    case TERM_OPERATOR:
        return trace_operator(tracer, use, shape);
    case TERM_GLOBAL:
    case TERM_LOCAL:
        return (shape->kind == TERM_LOCAL || shape->decl->is_thread_local) &&
                       !is_handed_out_again(use, 0)
                   ? found(ORIGIN_FRESH, use, shape)
                   : (struct origin){0};
    case TERM_PARAM:
        return trace_param(tracer, use, shape->number);
    case TERM_VAR:
    case TERM_LOAD:
        return trace_var(tracer, use, shape);
    default:
        return (struct origin){0};
    }
}

static bool follows_count_down(const struct instance *instance, const struct step *step)
{
    for (const struct link *link; step->kind != STEP_SPAWN; step = link->call->step) {
        const struct layout *layout = instance->layout;
        if (step->position >= layout->at_zero && step->position < layout->past_zero)
            return true;
        if (!(link = sole_caller(instance)) || link->caller->index >= instance->index)
            break;
        instance = link->caller;
    }
    return false;
}

struct origin find_origin(struct races *races, struct instance *instance, const struct step *step)
{
    struct origin origin =
        trace(&(struct tracer){races, FUEL}, (struct demand){instance, step->position, NULL, false},
              written_address(step));
    origin.is_last_user = follows_count_down(instance, step);
    return origin;
}
