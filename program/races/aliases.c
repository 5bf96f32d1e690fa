/* The points-to solver: inclusion constraints, sensitive to offsets and not to flow.

   A set has room for a few spots. After that it is wild, and the objects that did not fit are
   lost: any wild pointer may lead to them. So each flow carries a bounded number of spots, and the
   whole takes linear time, exact where a program is simple and vague where it is not. */
#include "aliases.h"

#include <string.h>

/* Past these, the parts of an object are no longer told apart. */
enum { MOST_SPOTS_IN_ONE_OBJECT = 12, MOST_CELLS = 192 };

enum use_kind { USE_FLOW, USE_LOAD, USE_STORE, USE_CALL };

struct target_use {
    enum use_kind kind;
    struct offsets move;
    void *other; /* The set that is flowed or loaded to, or stored from; or a watcher. */
};

struct watcher {
    callee_handler *handle;
    void *context;
};

/* What is stored at some offsets, and what a load from them gives: overlapping cells mix. */
struct object_cell {
    struct offsets at;
    struct targets stored, loaded;
};

struct targets *targets_new(struct aliases *aliases)
{
    return NEW(aliases->arena, struct targets);
}

struct aliases *aliases_new(struct arena *arena, uint32_t most_spots)
{
    struct aliases *aliases = NEW(arena, struct aliases);
    *aliases = (struct aliases){arena, most_spots, NEW(arena, struct targets),
                                .loads = map_new_by_bytes(arena, 4 * sizeof(uint64_t)),
                                .cells = map_new_by_bytes(arena, 4 * sizeof(uint64_t))};
    aliases->wild->is_wild = aliases->wild->is_known_wild = true;
    return aliases;
}

static void **slot_at(struct map *map, const void *owner, struct offsets at)
{
    uint64_t key[4] = {(uintptr_t)owner};
    memcpy(key + 1, &at, sizeof at);
    return map_slot(map, key);
}

static void enqueue(struct aliases *aliases, struct targets *targets)
{
    if (!targets->is_queued)
        list_push(aliases->arena, &aliases->queue, targets);
    targets->is_queued = true;
}

static void make_wild(struct aliases *aliases, struct targets *targets)
{
    if (!targets->is_wild)
        enqueue(aliases, targets);
    targets->is_wild = true;
}

static void expose_cell(struct aliases *aliases, const struct object *object,
                        struct object_cell *cell)
{
    if (!object->decl || !object->decl->is_const)
        make_wild(aliases, &cell->loaded);
}

static void lose(struct aliases *aliases, struct object *object)
{
    if (object->is_lost)
        return;
    object->is_lost = true;
    list_each (cell, object->cells)
        expose_cell(aliases, object, *cell);
}

static void add_spot(struct aliases *aliases, struct targets *targets, struct spot spot)
{
    uint32_t alike = 0;
    list_each (old, targets->spots) {
        if (old->object != spot.object)
            continue;
        if (!offsets_compare(old->at, spot.at) || !offsets_compare(old->at, ANY_OFFSET))
            return;
        alike++;
    }
    if (alike >= MOST_SPOTS_IN_ONE_OBJECT)
        spot.at = ANY_OFFSET;
    if (targets->is_wild || targets->spots.count >= aliases->most_spots) {
        make_wild(aliases, targets);
        lose(aliases, spot.object);
        return;
    }
    list_push(aliases->arena, &targets->spots, spot);
    enqueue(aliases, targets);
}

struct object *object_new(struct aliases *aliases, struct object model)
{
    struct object *object = arena_copy(aliases->arena, &model, sizeof model);
    struct spot start = {object, {0}};
    object->address = targets_new(aliases);
    object->address->spots.at = arena_copy(aliases->arena, &start, sizeof start);
    object->address->spots.count = object->address->passed_on = 1;
    list_push(aliases->arena, &aliases->objects, object);
    return object;
}

static struct pointer exactly(struct targets *targets)
{
    return (struct pointer){.targets = targets};
}

static struct object_cell *cell_at(struct aliases *aliases, struct spot spot)
{
    struct object *object = spot.object;
    spot.at.room = 0;
    void **slot = slot_at(aliases->cells, object, spot.at);
    if (!*slot && object->cells.count >= MOST_CELLS)
        slot = slot_at(aliases->cells, object, spot.at = ANY_OFFSET);
    if (*slot)
        return *slot;
    struct object_cell *cell = *slot = NEW(aliases->arena, struct object_cell);
    cell->at = spot.at;
    add_flow(aliases, exactly(&cell->stored), &cell->loaded);
    list_each (other, object->cells)
        if (offsets_overlap((*other)->at, 1, cell->at, 1)) {
            add_flow(aliases, exactly(&(*other)->stored), &cell->loaded);
            add_flow(aliases, exactly(&cell->stored), &(*other)->loaded);
        }
    list_push(aliases->arena, &object->cells, cell);
    if (object->is_lost)
        expose_cell(aliases, object, cell);
    return cell;
}

static void use_spot(struct aliases *aliases, struct target_use use, struct spot spot)
{
    struct ir_function *function = spot.object->decl ? spot.object->decl->function : NULL;
    const struct watcher *watcher = use.other;
    if (!function && offsets_compare(spot.at, ANY_OFFSET))
        spot.at = offsets_moved(spot.at, use.move);
    if (use.kind == USE_FLOW)
        add_spot(aliases, use.other, spot);
    else if (use.kind == USE_CALL && function)
        watcher->handle(watcher->context, function);
    else if (use.kind == USE_LOAD && !function)
        add_flow(aliases, exactly(&cell_at(aliases, spot)->loaded), use.other);
    else if (use.kind == USE_STORE && !function)
        add_flow(aliases, exactly(use.other), &cell_at(aliases, spot)->stored);
}

static void use_wild(struct aliases *aliases, struct target_use use)
{
    const struct watcher *watcher = use.other;
    if (use.kind == USE_CALL)
        watcher->handle(watcher->context, NULL);
    else if (use.kind == USE_STORE)
        add_flow(aliases, exactly(use.other), aliases->wild);
    else
        make_wild(aliases, use.other);
}

static void add_use(struct aliases *aliases, struct pointer pointer, enum use_kind kind,
                    void *other)
{
    struct targets *targets = pointer.targets;
    struct target_use use = {kind, pointer.move, other};
    if (!targets)
        return;
    if (!targets->is_known_wild || targets->passed_on < targets->spots.count)
        list_push(aliases->arena, &targets->uses, use);
    for (uint32_t i = 0; i < targets->passed_on; i++)
        use_spot(aliases, use, targets->spots.at[i]);
    if (targets->is_known_wild)
        use_wild(aliases, use);
}

void add_flow(struct aliases *aliases, struct pointer from, struct targets *to)
{
    add_use(aliases, from, USE_FLOW, to);
}

void add_store(struct aliases *aliases, struct pointer address, struct pointer value)
{
    if (!address.targets || !value.targets)
        return;
    struct targets *stored = value.targets;
    if (memcmp(&value.move, &(struct offsets){0}, sizeof value.move) != 0)
        add_flow(aliases, value, stored = targets_new(aliases));
    add_use(aliases, address, USE_STORE, stored);
}

struct pointer pointer_loaded(struct aliases *aliases, struct pointer address)
{
    if (!address.targets || address.targets == aliases->wild)
        return exactly(address.targets);
    void **slot = slot_at(aliases->loads, address.targets, address.move);
    if (!*slot) {
        *slot = targets_new(aliases);
        add_use(aliases, address, USE_LOAD, *slot);
    }
    return exactly(*slot);
}

void watch_callees(struct aliases *aliases, struct pointer pointer, callee_handler *handle,
                   void *context)
{
    add_use(aliases, pointer, USE_CALL,
            arena_copy(aliases->arena, &(struct watcher){handle, context}, sizeof(struct watcher)));
}

/* A use that is added meanwhile catches up by itself. */
static void pass_on(struct aliases *aliases, struct targets *targets)
{
    while (targets->passed_on < targets->spots.count) {
        struct spot spot = targets->spots.at[targets->passed_on++];
        for (uint32_t i = 0, count = targets->uses.count; i < count; i++)
            use_spot(aliases, targets->uses.at[i], spot);
    }
    if (!targets->is_wild || targets->is_known_wild)
        return;
    targets->is_known_wild = true;
    for (uint32_t i = 0, count = targets->uses.count; i < count; i++)
        use_wild(aliases, targets->uses.at[i]);
}

void settle_aliases(struct aliases *aliases)
{
    for (uint32_t head = 0; head < aliases->queue.count; head++) {
        aliases->queue.at[head]->is_queued = false;
        pass_on(aliases, aliases->queue.at[head]);
    }
    aliases->queue.count = 0;
}

/* What a lost object points at can be loaded through a wild pointer, and so is lost too. */
void share_object(struct aliases *aliases, struct object *object)
{
    LIST(struct object *) pending = {0};
    object->is_shared = true;
    list_push(aliases->arena, &pending, object);
    while (pending.count) {
        const struct object *holder = pending.at[--pending.count];
        list_each (cell, holder->cells)
            list_each (spot, (*cell)->stored.spots) {
                struct object *held = spot->object;
                if (!held->is_shared || (holder->is_lost && !held->is_lost))
                    list_push(aliases->arena, &pending, held);
                held->is_shared = true;
                held->is_lost |= holder->is_lost;
            }
    }
}

struct spot pointer_spot(struct pointer pointer, uint32_t index)
{
    struct spot spot = pointer.targets->spots.at[index];
    if (offsets_compare(spot.at, ANY_OFFSET))
        spot.at = offsets_moved(spot.at, pointer.move);
    return spot;
}

struct spot pointer_sole_spot(struct pointer pointer)
{
    return pointer_spot_count(pointer) == 1 && !pointer_is_wild(pointer) ? pointer_spot(pointer, 0)
                                                                         : (struct spot){0};
}

bool pointers_may_meet(struct pointer a, struct pointer b)
{
    for (uint32_t i = 0; i < pointer_spot_count(a); i++)
        for (uint32_t j = 0; j < pointer_spot_count(b); j++) {
            struct spot x = pointer_spot(a, i), y = pointer_spot(b, j);
            if (x.object == y.object && offsets_overlap(x.at, 1, y.at, 1))
                return true;
        }
    return false;
}
