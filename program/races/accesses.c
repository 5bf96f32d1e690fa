/* Collecting the reads and writes that could race, by the object that they touch. Left out are
   those of private, unshared and annotated data, those made while there is one thread, and all but
   one of those that are alike in everything that decides a race. */
#include "../../plugin/annotations/annotation.h"
#include "../evidence/bit_fields.h"
#include "races.h"

#include <string.h>

struct collector {
    struct races *races;
    struct arena *scratch;
    struct map *fields, *alike, *hidden, *guards;
};

/* What decides how an access compares with others. */
struct likeness {
    const void *location, *frame, *step, *thread, *decl, *address;
    struct offsets at;
    int32_t size;
    uint64_t flags;
    uint64_t signals[4];
    const void *guards;
};

/* One guard after some others, so that equal lists of guards are one pointer. */
struct guard_link {
    const void *earlier;
    uint64_t parts[6];
};

/* Whether the checker may have made EVALUATED of WRITTEN, by putting values for variables. */
static bool has_form(term evaluated, term written)
{
    for (; written->kind != TERM_VAR; evaluated = evaluated->left, written = written->left) {
        if (evaluated->kind != written->kind ||
            (written->kind != TERM_LOAD && evaluated->number != written->number))
            return false;
        if (!written->left)
            break;
    }
    return true;
}

term written_address(const struct step *step)
{
    const struct ir_insn *insn = step->insn;
    if (insn->opcode != IR_CALL)
        return insn->address;
    list_each (argument, insn->arguments)
        if (*argument && term_same(*argument, step->target))
            return *argument;
    list_each (argument, insn->arguments)
        if (*argument && (*argument)->kind != TERM_VAR && has_form(step->target, *argument))
            return *argument;
    return step->target;
}

static bool is_stream(const struct ir_type *type)
{
    return type && type->name && strcmp(type->name, "_IO_FILE") == 0;
}

bool is_exempt(term address)
{
    for (term at = address; at != base_shape(address); at = at->left)
        if (at->kind == TERM_FIELD &&
            (is_guarded(discipline_of(at->decl)) || at->decl->parent->lock != LOCK_NONE))
            return true;
    term base = base_shape(address);
    return (base->kind == TERM_GLOBAL && is_guarded(discipline_of(base->decl))) ||
           is_stream(term_pointee(address));
}

/* The checker takes any argument of a function out of view for a pointer to data. */
static bool is_data_argument(const struct step *step)
{
    const struct ir_insn *call = step->insn;
    term address = written_address(step);
    decl_list params = call->type ? type_members(call->type) : (decl_list){0};
    for (uint32_t i = 0; i < params.count && i < call->arguments.count; i++)
        if (call->arguments.at[i] == address && params.at[i]->type->kind == IR_POINTER) {
            struct ir_type *target = type_target(params.at[i]->type);
            return target->lock == LOCK_NONE && !is_stream(target);
        }
    return term_pointee(address) || step->is_atomic;
}

/* The move from a bit-field to the start of its location, which has SIZE bytes. */
static struct offsets move_to_run(const struct ir_decl *field, int32_t *size)
{
    decl_list run = run_around(field);
    const struct ir_decl *first = run.count ? run.at[0] : field,
                         *last = run.count ? run.at[run.count - 1] : field;
    int64_t from = first->bit_offset / 8, below = (last->bit_offset + last->bit_size + 7) / 8;
    *size = clamp_offset(below - from);
    return (struct offsets){.first = clamp_offset(from - field->bit_offset / 8)};
}

/* In bytes; 0 for the rest of the array or the object. */
static int32_t size_touched(const struct step *step)
{
    struct ir_type *type = term_pointee(written_address(step));
    if (step->insn->opcode != IR_CALL)
        return clamp_offset(step->insn->size ? step->insn->size : 1);
    if (step->size || step->is_atomic)
        return clamp_offset(step->size ? step->size : type && type->size ? type->size : 1);
    bool is_one =
        type && type->size > 1 && !step->is_raw && library_role(step->insn) != LIBRARY_FREE;
    return is_one ? clamp_offset(type->size) : 0;
}

static struct location *location_at(struct collector *collector, struct location **slot,
                                    struct object *object)
{
    if (!*slot) {
        *slot = NEW(collector->races->arena, struct location);
        (*slot)->object = object;
        list_push(collector->races->arena, &collector->races->locations, *slot);
    }
    return *slot;
}

static const void *intern_guards(struct collector *collector, const struct access *access,
                                 const struct location *location)
{
    const void *guards = NULL;
    list_each (guard, access->guards) {
        term lock = guard->hold.lock;
        const void *name = lock && term_is_global(lock) ? (const void *)term_value(lock)
                                                        : nearest_decl(guard->hold.source->lock);
        /* Among the uses of a field, one object's own lock is like another's. */
        struct spot spot = location->object || guard->relation != RELATION_INSIDE
                               ? pointer_sole_spot(guard->hold.pointer)
                               : (struct spot){0};
        struct guard_link link = {guards,
                                  {(uintptr_t)name, (uintptr_t)spot.object, spot.at.first,
                                   guard->hold.source->mode, guard->relation,
                                   (uintptr_t)guard->formula}};
        guards = map_slot(collector->guards, &link);
    }
    return guards;
}

static void add_access(struct collector *collector, struct location *location, struct access access)
{
    struct arena *arena = collector->races->arena;
    const struct origin *origin = &access.origin;
    const struct progress *progress = &access.progress;
    /* Where an address comes from matters little once it is under a lock. */
    bool has_origin = (origin->kind || origin->indexed_by) && !access.guards.count;
    struct likeness likeness = {
        location,
        access.moment.frame,
        access.moment.step,
        access.visit->spawn,
        term_decl(access.step->target),
        has_origin && access.visit->instance->parent ? access.step : NULL,
        access.spot.at,
        access.size,
        access.is_write | access.step->is_atomic << 1 | access.visit->is_from_outside << 2 |
            origin->is_homemade << 3 | !access.spot.object << 4 | origin->is_last_user << 5 |
            origin->kind << 6,
        {progress->passed, progress->holding, progress->sent, progress->phases},
        intern_guards(collector, &access, location)};
    void **slot = map_slot(collector->alike, &likeness);
    struct access *kept = *slot;
    if (kept && kept->doubt <= access.doubt)
        return;
    if (!kept) {
        kept = *slot = NEW(arena, struct access);
        list_push(arena, &location->accesses, kept);
    }
    *kept = access;
    kept->guards.at =
        arena_copy(arena, access.guards.at, access.guards.count * sizeof(struct protection));
}

static bool is_contended(const struct object *object)
{
    return object->is_shared &&
           !(object->decl && (object->decl->is_const || object->decl->function));
}

/* Through a wild pointer, the field is all that is known of the place. */
static struct location *field_location(struct collector *collector, term address)
{
    struct ir_decl *field = term_decl(address);
    if (!field || field->kind != IR_FIELD)
        return NULL;
    return location_at(collector, (struct location **)map_slot(collector->fields, field), NULL);
}

static void add_spots(struct collector *collector, struct access access, struct pointer pointer)
{
    struct location *field = NULL;
    int32_t size = access.size;
    bool may_be_lost = pointer_is_wild(pointer);
    access.is_sole_spot = pointer_sole_spot(pointer).object;
    for (uint32_t i = 0; i < pointer_spot_count(pointer); i++) {
        struct object *object = (access.spot = pointer_spot(pointer, i)).object;
        if (!is_contended(object))
            continue;
        access.size = size ? size : access.spot.at.room ? access.spot.at.room : FAR_AWAY;
        if (!size && access.spot.at.stride &&
            access.spot.at.width + access.size > access.spot.at.stride)
            access.spot.at.span = 0;
        if (!pointer_is_wild(pointer) || !object->is_lost)
            add_access(collector, location_at(collector, &object->location, object), access);
        may_be_lost |= object->is_lost;
    }
    if (!may_be_lost || !(field = field_location(collector, access.step->target)))
        return;
    access.doubt += DOUBT_WILD_POINTER;
    access.spot = (struct spot){pointer_is_wild(pointer) ? NULL : access.spot.object, {0}};
    access.size = 1;
    access.is_sole_spot = false;
    add_access(collector, field, access);
}

static bool may_be_contended(struct pointer pointer)
{
    for (uint32_t i = 0; i < pointer_spot_count(pointer); i++)
        if (is_contended(pointer.targets->spots.at[i].object))
            return true;
    return pointer_is_wild(pointer);
}

static void add_visits(struct collector *collector, struct instance *instance, struct access access,
                       struct pointer pointer)
{
    struct races *races = collector->races;
    const struct step *step = access.step;
    bool has_origin = step->kind == STEP_CALL;
    list_each (each, instance->visits) {
        const struct visit *visit = access.visit = *each;
        if (is_privately_lent(visit, step, step->target) || is_alone(races, visit, step))
            continue;
        if (!has_origin)
            access.origin = find_origin(races, instance, step);
        has_origin = true;
        access.moment = moment_at(visit->moment, step);
        access.progress = progress_at(visit->progress, instance, step->position);
        access.doubt = visit->doubt + lacks_optional_lock(races, instance, step) * DOUBT_EXCUSED;
        access.guards = (protection_list){0};
        hold_list holds = holds_at(races, collector->scratch, visit, step);
        list_each (hold, holds)
            list_push(collector->scratch, &access.guards,
                      relate(races, instance, *hold, step->target));
        add_spots(collector, access, pointer);
        arena_clear(collector->scratch);
    }
}

static void add_data_access(struct collector *collector, struct instance *instance,
                            const struct step *step)
{
    struct unfolding *unfolding = collector->races->unfolding;
    term address = step->target, base = base_shape(address);
    /* A thread-local variable is private only until its address is given away. */
    if ((step->is_private && base->kind != TERM_GLOBAL) || is_exempt(address) ||
        term_is_operator(address, OP_BITS) ||
        (step->insn->opcode == IR_CALL && !is_data_argument(step)))
        return;
    /* What the checker had to assume of a call through a pointer, we can look up. */
    if (!term_function(step->insn->address) && link_at(unfolding, instance, step->position))
        return;
    struct pointer pointer = pointer_on_path(unfolding, instance, address, written_address(step));
    settle_aliases(unfolding->aliases);
    /* In a large program nearly any two wild pointers meet, and breaches tell more. */
    if (!may_be_contended(pointer) || (pointer_is_wild(pointer) && !unfolding->is_whole))
        return;
    struct access access = {.step = step, .is_write = step->kind == STEP_WRITE};
    if (address->kind == TERM_FIELD && address->decl->is_bit_field)
        pointer = pointer_moved(pointer, move_to_run(address->decl, &access.size));
    else
        access.size = size_touched(step);
    add_visits(collector, instance, access, pointer);
}

/* The function itself stands for its static data. */
static void add_hidden_access(struct collector *collector, struct instance *instance,
                              const struct step *step)
{
    void **slot = map_slot(collector->hidden, term_function(step->insn->address));
    if (!*slot)
        *slot = object_new(collector->races->unfolding->aliases,
                           (struct object){arena_copy(collector->races->arena,
                                                      &(struct ir_decl){.kind = IR_GLOBAL},
                                                      sizeof(struct ir_decl)),
                                           .is_shared = true});
    add_visits(collector, instance, (struct access){.step = step, .size = 1, .is_write = true},
               (struct pointer){.targets = ((struct object *)*slot)->address});
}

void find_accesses(struct races *races)
{
    struct collector collector = {races,
                                  arena_new(),
                                  map_new(races->arena),
                                  map_new_by_bytes(races->arena, sizeof(struct likeness)),
                                  map_new(races->arena),
                                  map_new_by_bytes(races->arena, sizeof(struct guard_link))};
    list_each (instance, races->unfolding->instances)
        list_each (step, function_of(*instance)->summary->steps) {
            if (step->is_unchecked || !instance_reaches(*instance, step))
                continue;
            if (step->kind == STEP_READ || step->kind == STEP_WRITE)
                add_data_access(&collector, *instance, step);
            else if (step->kind == STEP_CALL && library_role(step->insn) == LIBRARY_HIDDEN_STATE)
                add_hidden_access(&collector, *instance, step);
        }
    arena_free(collector.scratch);
}
