/* The order graph as it is drawn. Some classes have hundreds of locks at constant addresses, one in
   each static rate limiter or once-flag, and those become one box. */
#include "order.h"

enum { MOST_DRAWN_APART = 8 };

struct drawing {
    struct order_graph graph;
    uint32_t *places; /* By node: one more than its place in the graph. */
    struct map *arcs; /* From two places to one more than the place of their arc. */
};

static uint32_t place_of(struct drawing *drawing, const struct lock_node *node)
{
    const struct lock_class *class = node->class;
    bool is_crowd = class->nodes.count > MOST_DRAWN_APART;
    uint32_t *place = &drawing->places[is_crowd ? class->nodes.at[0]->index : node->index];
    if (!*place) {
        list_push(lasting(), &drawing->graph.locks,
                  (struct order_lock){is_crowd ? spell_class(class) : spell_node(node),
                                      is_crowd ? class->decl->site : node_site(node)});
        *place = drawing->graph.locks.count;
    }
    return *place - 1;
}

static void draw(struct drawing *drawing, const struct lock_node *from, const struct lock_node *to,
                 site_id site, enum arc_verdict verdict)
{
    struct order_arc arc = {.from = place_of(drawing, from), .site = site, .verdict = verdict};
    arc.to = place_of(drawing, to);
    void **place = map_slot(drawing->arcs, (uint32_t[]){arc.from, arc.to});
    if (!*place) {
        list_push(lasting(), &drawing->graph.arcs, arc);
        *place = (void *)(uintptr_t)drawing->graph.arcs.count;
    }
    struct order_arc *drawn = &drawing->graph.arcs.at[(uintptr_t)*place - 1];
    if (drawn->verdict < verdict)
        *drawn = arc;
}

struct order_graph draw_order(const struct order *order)
{
    struct drawing drawing = {.places =
                                  NEW_ARRAY(order->arena, uint32_t, order->classes->nodes.count),
                              .arcs = map_new_by_bytes(order->arena, 2 * sizeof(uint32_t))};
    list_each (arc, order->arcs)
        draw(&drawing, (*arc)->from, (*arc)->to, (*arc)->example->wait->step->site,
             (*arc)->verdict);
    list_each (step, order->declared)
        draw(&drawing, (*step)->earlier->nodes.at[0], (*step)->later->nodes.at[0], (*step)->site,
             ARC_DECLARED);
    return drawing.graph;
}
