/* Collects the uses of each field and global, with the locks held at each, and counts them.

   An access is a use of every field on the way to it, so `q->stats.sent` is evidence about `sent`
   and about `stats`. A place that is reached on several paths, or from several copies of an inline
   function, is one use, which keeps the locks that all of them hold. */
#include "evidence.h"
#include "../../plugin/annotations/known.h"
#include "touches.h"

#include <stdlib.h>

enum { MOST_GUARDS = 32 };

struct gatherer {
    struct arena *arena;
    struct evidence evidence;
    struct map *data, *uses;
    LIST(struct datum *) all;
    LIST(struct cover) covers; /* Of the use being added. */
};

bool use_counts(const struct use *use)
{
    return use->excuse == EXCUSE_NONE || (use->excuse == EXCUSE_ALONE && use->covers.count);
}

const struct cover *use_cover(const struct use *use, const struct guard *guard)
{
    list_each (cover, use->covers)
        if (cover->guard == guard)
            return cover;
    return NULL;
}

bool use_is_protected(const struct use *use, const struct guard *guard)
{
    const struct cover *cover = use_cover(use, guard);
    return cover && !(use->is_write && cover->mode == MODE_SHARED);
}

bool is_of_once_flag(const struct guard *guard)
{
    static const char *const once[] = {"once", NULL};
    const struct ir_type *holder = guard->class ? guard->class->parent : NULL;
    return holder && holder->name && name_has_word(holder->name, once);
}

static struct datum *datum_of(struct gatherer *gatherer, struct ir_decl *decl, bool is_pointee)
{
    void **slot = map_slot(gatherer->data, (const char *)decl + is_pointee);
    if (!*slot) {
        *slot = arena_copy(gatherer->arena, &(struct datum){.decl = decl, .is_pointee = is_pointee},
                           sizeof(struct datum));
        list_push(gatherer->arena, &gatherer->all, *slot);
    }
    return *slot;
}

static struct guard *guard_like(struct gatherer *gatherer, struct datum *datum, struct guard model)
{
    list_each (guard, datum->guards)
        if ((*guard)->kind == model.kind &&
            (model.lock ? term_same((*guard)->lock, model.lock) : (*guard)->class == model.class))
            return *guard;
    if (datum->guards.count == MOST_GUARDS)
        return NULL;
    list_push(gatherer->arena, &datum->guards, arena_copy(gatherer->arena, &model, sizeof model));
    return datum->guards.at[datum->guards.count - 1];
}

static void add_cover(struct gatherer *gatherer, struct datum *datum, enum guard_kind kind,
                      term lock, const struct usual_lock *held)
{
    struct guard *guard =
        guard_like(gatherer, datum, (struct guard){kind, lock, held->class, 0, 0, 0});
    if (!guard)
        return;
    list_each (cover, gatherer->covers)
        if (cover->guard == guard) {
            /* Some lock of the class may be always held, though this one of it is not. */
            if (cover->lapse && !held->lapse)
                *cover = (struct cover){guard, held->mode, held->site, NULL, held->share};
            return;
        }
    list_push(gatherer->arena, &gatherer->covers,
              {guard, held->mode, held->site, held->lapse, held->share});
}

/* LOCK as the struct that holds the FIELD would name it, or null. */
static term own_lock_of(term field, term lock)
{
    struct ir_type *record = field->decl->parent;
    term around = term_bare(field->left);
    /* The members of an anonymous struct are siblings of those around it. */
    term outer =
        around->kind == TERM_FIELD && !around->decl->name ? own_lock_of(around, lock) : NULL;
    if (outer)
        return term_substitute(outer, (term[]){term_outer(term_param(0), around->decl)}, 1);
    term own = lock_relative_to(lock, field->left, 0);
    /* The compiler may have folded the address of a first member into its struct's. */
    if (own && own->kind == TERM_PARAM && !type_is_lock(record)) {
        decl_list members = type_members(record);
        return members.count && is_lock_storage(members.at[0]->type)
                   ? term_field(own, members.at[0])
                   : NULL;
    }
    term first = own;
    while (first && first->left && first->left->kind != TERM_PARAM)
        first = first->left;
    /* A struct has the address of the one that it opens, but cannot name that one's fields. */
    return first && first->kind == TERM_FIELD && first->decl->parent == record ? own : NULL;
}

static void find_covers(struct gatherer *gatherer, struct datum *datum, term at, usual_list locks)
{
    gatherer->covers.count = 0;
    list_each (held, locks) {
        term own = held->lock && at->kind == TERM_FIELD ? own_lock_of(at, held->lock) : NULL;
        bool is_global = held->lock && term_is_global(held->lock);
        if (held->class && held->class->kind == IR_FIELD)
            add_cover(gatherer, datum, GUARD_CLASS, NULL, held);
        if (is_global)
            add_cover(gatherer, datum, GUARD_GLOBAL, held->lock, held);
        if (own)
            add_cover(gatherer, datum, GUARD_OWN, own, held);
    }
}

static void keep_common_covers(struct gatherer *gatherer, struct use *use)
{
    const struct use now = {.covers = {gatherer->covers.at, gatherer->covers.count, 0}};
    uint32_t kept = 0;
    list_each (cover, use->covers) {
        const struct cover *other = use_cover(&now, cover->guard);
        if (!other)
            continue;
        cover->mode = other->mode == MODE_SHARED ? MODE_SHARED : cover->mode;
        cover->lapse = cover->lapse ? cover->lapse : other->lapse;
        cover->share = cover->share < other->share ? cover->share : other->share;
        use->covers.at[kept++] = *cover;
    }
    use->covers.count = kept;
}

static void add_use(struct gatherer *gatherer, struct datum *datum, term at, usual_list locks,
                    struct use model)
{
    void **slot =
        map_slot(gatherer->uses, (uint64_t[]){(uintptr_t)datum + model.is_write, model.step->site});
    struct use *use = *slot;
    if (use && use->excuse < model.excuse)
        return;
    find_covers(gatherer, datum, at, locks);
    if (use && use->excuse == model.excuse) {
        uint32_t before = use->covers.count;
        keep_common_covers(gatherer, use);
        if (use->covers.count < before) {
            use->function = model.function;
            use->step = model.step;
            use->address = model.address;
        }
        return;
    }
    if (!use) {
        use = *slot = NEW(gatherer->arena, struct use);
        list_push(gatherer->arena, &datum->uses, use);
    }
    *use = model;
    list_each (cover, gatherer->covers)
        list_push(gatherer->arena, &use->covers, *cover);
}

static term skip_indices(term address)
{
    while (address->kind == TERM_NAMED || (address->kind == TERM_INDEX && !term_steps_out(address)))
        address = address->left;
    return address;
}

static bool holds_data(term at)
{
    return (at->kind == TERM_FIELD || (at->kind == TERM_GLOBAL && !at->decl->function)) &&
           !at->decl->is_thread_local && type_element(at->decl->type)->lock == LOCK_NONE;
}

/* Adds a use of each datum on the way to ADDRESS, and yields the innermost. */
static struct datum *add_uses(struct gatherer *gatherer, term address, usual_list locks,
                              struct use model)
{
    term at = skip_indices(address);
    bool is_pointee = at->kind == TERM_LOAD;
    if (is_pointee)
        at = skip_indices(at->left);
    if (!holds_data(at))
        return NULL;
    model.address = address;
    struct datum *datum = datum_of(gatherer, at->decl, is_pointee);
    struct use around = model;
    around.inner = datum;
    if (at->kind == TERM_FIELD && !is_pointee && !term_steps_out(at))
        model.outer = add_uses(gatherer, at->left, locks, around);
    add_use(gatherer, datum, at, locks, model);
    return datum;
}

static void add_access(struct gatherer *gatherer, struct use model, term address, bool is_private)
{
    struct habits *habits = gatherer->evidence.habits;
    const struct step *step = model.step;
    const struct contract *contract = model.function->decl->contract;
    if (step->is_atomic)
        model.excuse = EXCUSE_ATOMIC;
    else if (step->is_unchecked || (contract && contract->no_analysis))
        model.excuse = EXCUSE_UNCHECKED;
    else if (is_private || has_to_itself(habits, model.function, step, address))
        model.excuse = EXCUSE_PRIVATE;
    else if (is_alone_at(habits, model.function, step))
        model.excuse = EXCUSE_ALONE;
    add_uses(gatherer, address, usual_locks_at(habits, model.function, step), model);
}

static void add_step(struct gatherer *gatherer, struct ir_function *function,
                     const struct step *step)
{
    struct use model = {.function = function, .step = step, .is_write = step->kind == STEP_WRITE};
    if (step->kind == STEP_READ || step->kind == STEP_WRITE)
        add_access(gatherer, model, step->target, step->is_private);
    struct touches touches = touches_at(gatherer->evidence.touches, step);
    for (uint32_t i = 0; i < step->arguments.count && i < PARAMS_IN_SET; i++) {
        model.is_write = touches.writes >> i & 1;
        if (step->arguments.at[i] && (touches.reads | touches.writes) >> i & 1)
            add_access(gatherer, model, step->arguments.at[i], step->private_arguments >> i & 1);
    }
}

/* In `n++`, the read and the write are one place. */
static bool is_read_of_update(const struct use *read, const struct use *next)
{
    enum { UPDATE_DISTANCE = 4 };
    return !read->is_write && next->is_write && read->function == next->function &&
           next->step->position - read->step->position <= UPDATE_DISTANCE &&
           read->covers.count == next->covers.count && read->excuse == next->excuse &&
           term_same(read->address, next->address);
}

static void count_use(struct datum *datum, const struct use *use)
{
    datum->places++;
    datum->writes += use->is_write;
    list_each (cover, use->covers) {
        cover->guard->places++;
        cover->guard->writes += use->is_write;
        cover->guard->innermost += cover->site == use->covers.at[use->covers.count - 1].site;
    }
}

static int compare_guards(const void *left, const void *right)
{
    const struct guard *a = *(struct guard *const *)left, *b = *(struct guard *const *)right;
    if (a->places != b->places)
        return a->places > b->places ? -1 : 1;
    if (a->kind != b->kind)
        return a->kind < b->kind ? -1 : 1;
    return (a->innermost < b->innermost) - (a->innermost > b->innermost);
}

static void count_uses(struct datum *datum)
{
    uint32_t kept = 0;
    for (uint32_t i = 0; i < datum->uses.count; i++) {
        struct use *use = datum->uses.at[i];
        if (i + 1 < datum->uses.count && is_read_of_update(use, datum->uses.at[i + 1]))
            continue;
        datum->uses.at[kept++] = use;
        if (use_counts(use))
            count_use(datum, use);
    }
    datum->uses.count = kept;
    if (datum->guards.count)
        qsort(datum->guards.at, datum->guards.count, sizeof *datum->guards.at, compare_guards);
}

struct evidence gather_evidence(struct call_graph *graph)
{
    struct arena *arena = graph->arena;
    struct gatherer gatherer = {.arena = arena,
                                .evidence.habits = find_habits(graph),
                                .evidence.touches = find_touches(graph),
                                .data = map_new(arena),
                                .uses = map_new_by_bytes(arena, 2 * sizeof(uint64_t))};
    list_each (function, graph->unit->functions)
        if ((*function)->body)
            list_each (step, (*function)->summary->steps)
                add_step(&gatherer, *function, step);
    list_each (datum, gatherer.all) {
        count_uses(*datum);
        if ((*datum)->guards.count)
            list_push(arena, &gatherer.evidence.data, *datum);
    }
    return gatherer.evidence;
}
