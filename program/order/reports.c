/* The findings of the order pass: where each is placed, its headline, and which are only notes of
   another. */
#include "stories.h"

#include <libiberty/libiberty.h>
#include <string.h>

enum { MOST_MENTIONS = 12, MOST_LOCKS_SPELT = 12 };

/* One change to a place may mend all that is wrong there, so it gets one finding. */
static struct finding **finding_at(struct order *order, const struct nesting *nesting)
{
    return (struct finding **)map_slot(order->reported, &nesting->wait->step->site);
}

/* Null if that place has its finding. */
static struct finding *add_finding(struct order *order, enum tag tag, const struct nesting *nesting,
                                   const char *text)
{
    site_id site = nesting->wait->step->site;
    struct finding **slot = finding_at(order, nesting);
    if (*slot)
        return NULL;
    struct finding *finding = *slot = finding_add(order->findings, tag, site, "%s", text);
    finding->function = name_of_routine(nesting->wait->routine);
    return finding;
}

static bool has_room_for_mention(struct finding *finding)
{
    uint32_t mentioned = 0;
    list_each (note, finding->notes)
        mentioned += !note->story;
    if (mentioned == MOST_MENTIONS)
        finding_add_note(finding, finding->site, "further places are not listed");
    return mentioned < MOST_MENTIONS;
}

/* What the holder does at its own step: `taking 'b'`, `calling 'f', which takes 'b',`. */
static const char *spell_deed(const struct wait *wait)
{
    if (!wait->call)
        return text_format("taking '%s'", wanted_name(wait));
    const char *verb = wait->step->kind == STEP_JOIN ? "joining" : "calling";
    return text_format("%s '%s', which %s '%s',", verb, name_of_routine(wait->call->callee),
                       wait->is_exclusion ? "excludes" : "takes", wanted_name(wait));
}

/* A fault that lies far down a chain of calls shows at every place above it. Those after the first
   become notes on its finding. CAUSE is what they have in common. */
static struct finding *add_finding_or_echo(struct order *order, enum tag tag,
                                           const struct nesting *nesting, const void *cause,
                                           const char *text)
{
    struct finding **first =
        (struct finding **)map_slot(order->causes, (uint64_t[]){tag, (uintptr_t)cause});
    struct finding **here = finding_at(order, nesting);
    if (*first && !*here && !nesting->wait->is_local) {
        *here = *first;
        if (has_room_for_mention(*first))
            finding_add_note(*first, nesting->wait->step->site, "likewise, %s while '%s' is held",
                             spell_deed(nesting->wait), held_name(nesting));
    }
    struct finding *finding = add_finding(order, tag, nesting, text);
    if (!*first)
        *first = finding;
    return finding;
}

/* NESTING is part of the finding at the place of CULPRIT, which IS_NEW or only echoes it. */
static void mark_arc(struct order *order, const struct nesting *nesting,
                     const struct nesting *culprit, bool is_new)
{
    struct arc *arc = arc_between(order, nesting->from, nesting->wait->node);
    enum arc_verdict verdict = is_new ? ARC_REPORTED : ARC_ECHOED;
    if (arc->verdict < verdict) {
        arc->example = nesting;
        arc->verdict = verdict;
        arc->finding = *finding_at(order, culprit);
    }
}

/* The checker reports a callback that retakes a lock where the callback is passed, with a note
   where the lock was taken. */
static bool is_told(const struct order *order, const struct nesting *nesting)
{
    const struct step *step = nesting->wait->step;
    for (uint32_t i = 0; i < order->checkers_findings && step->kind == STEP_CALL; i++) {
        const struct finding *finding = order->findings->at[i];
        if (finding->tag == TAG_DOUBLE_LOCK &&
            (finding->site == step->site || !term_function(step->target)))
            list_each (note, finding->notes)
                if (note->site == nesting->held->site)
                    return true;
    }
    return false;
}

void report_retaking(struct order *order, const struct nesting *nesting)
{
    const struct wait *wait = nesting->wait;
    enum tag tag = wait->is_exclusion                     ? TAG_EXCLUDES
                   : wait->is_in_join || wait->is_in_once ? TAG_ORDER
                                                          : TAG_DOUBLE_LOCK;
    if (tag == TAG_DOUBLE_LOCK && is_told(order, nesting))
        return;
    const char *text = text_format("%s while '%s' is held", spell_deed(wait), held_name(nesting));
    const struct wait *once = wait;
    while (once && !(once->step && once->step->kind == STEP_ONCE))
        once = once->inner;
    const void *cause = once ? (const void *)once->step : nesting->from;
    struct finding *finding = add_finding_or_echo(order, tag, nesting, cause, text);
    mark_arc(order, nesting, nesting, finding);
    if (finding)
        tell_nesting(&(struct teller){finding, 1, "a thread"}, nesting);
}

static void tell_declarations(struct finding *finding, declared_list path)
{
    for (uint32_t i = path.count; i-- > 0;)
        finding_add_note(finding, path.at[i]->site, "'%s' is declared to come before '%s'",
                         spell_class(path.at[i]->earlier), spell_class(path.at[i]->later));
}

void report_declared_order(struct order *order, const struct nesting *nesting, declared_list path)
{
    const char *text = text_format("%s while holding '%s' breaks the declared order",
                                   spell_deed(nesting->wait), held_name(nesting));
    struct finding *finding = add_finding(order, TAG_ORDER, nesting, text);
    mark_arc(order, nesting, nesting, finding);
    if (!finding)
        return;
    tell_nesting(&(struct teller){finding, 1, "a thread"}, nesting);
    tell_declarations(finding, path);
}

void report_contradiction(struct order *order, declared_list path)
{
    tell_declarations(finding_add(order->findings, TAG_ORDER, path.at[0]->site,
                                  "the declared order puts '%s' before itself",
                                  spell_class(path.at[0]->later)),
                      path);
}

void report_reentry(struct order *order, once_path path)
{
    const struct once_link *first = &path.at[0], *last = &path.at[path.count - 1];
    const char *routine = name_of_routine(first->call->callee);
    const char *flag = spell_object(routine_bind(last->routine, last->step->arguments.at[0]));
    struct finding *finding =
        finding_add(order->findings, TAG_ORDER, last->step->site,
                    "waiting on '%s' inside its own once-routine '%s' deadlocks", flag, routine);
    finding->function = name_of_routine(last->routine);
    struct teller teller = {finding, 1, NULL};
    tell_note(&teller, first->step->site, "a thread runs '%s' once, for '%s'", routine, flag);
    uint32_t count = 0, told = 0;
    list_each (link, path)
        count += link != first && link->call;
    list_each (link, path)
        if (link != first && link->call)
            tell_link(&teller, link->call, told++, count);
    tell_note(&teller, last->step->site, "... and waits for '%s' to finish", routine);
}

static const struct order_edge *edge_at(const struct cycle *cycle, uint32_t place)
{
    return cycle->witnesses[place % cycle->length];
}

/* The rarest nesting is likeliest to be the mistake; among equals, the latest. */
static bool is_likelier(const struct order *order, const struct order_edge *a,
                        const struct order_edge *b)
{
    if (a->arc->nesting_count != b->arc->nesting_count)
        return a->arc->nesting_count < b->arc->nesting_count;
    struct place here = order->graph->unit->locate(a->nesting->wait->step->site);
    struct place there = order->graph->unit->locate(b->nesting->wait->step->site);
    int files = here.file && there.file ? strcmp(here.file, there.file) : 0;
    return files ? files > 0 : here.line > there.line;
}

static uint32_t find_culprit(struct order *order, const struct cycle *cycle)
{
    uint32_t culprit = 0;
    for (uint32_t i = 0; i < cycle->length; i++) {
        if (*finding_at(order, edge_at(cycle, i)->nesting))
            return i;
        if (is_likelier(order, edge_at(cycle, i), edge_at(cycle, culprit)))
            culprit = i;
    }
    return culprit;
}

/* Many files have a static lock called `mutex`. */
static const char *spell_distinctly(struct order *order, const struct lock_node *node)
{
    if (!order->names) {
        order->names = map_new_by_text(order->arena);
        list_each (each, order->classes->nodes) {
            void **bearer = map_slot(order->names, spell_node(*each));
            *bearer = *bearer ? (void *)order : *each;
        }
    }
    const char *name = spell_node(node);
    struct place place = order->graph->unit->locate(node_site(node));
    if (map_get(order->names, name) == node || !place.file)
        return text_format("'%s'", name);
    return text_format("'%s' (%s:%u)", name, lbasename(place.file), place.line);
}

static const char *spell_cycle(struct order *order, const struct cycle *cycle, uint32_t first)
{
    const char *text = "";
    for (uint32_t i = 0; i < cycle->length && i < MOST_LOCKS_SPELT; i++)
        text = text_format("%s%s -> ", text,
                           spell_distinctly(order, edge_at(cycle, first + i)->arc->from));
    return text_format("%s%s'%s'", text, cycle->length > MOST_LOCKS_SPELT ? "... -> " : "",
                       spell_node(edge_at(cycle, first)->arc->from));
}

void report_cycle(struct order *order, const struct cycle *cycle)
{
    uint32_t first = find_culprit(order, cycle);
    const struct nesting *culprit = edge_at(cycle, first)->nesting;
    const char *text = text_format("%s while holding '%s' can deadlock: lock order cycle %s",
                                   spell_deed(culprit->wait), held_name(culprit),
                                   spell_cycle(order, cycle, first));
    struct finding *finding = add_finding(order, TAG_ORDER, culprit, text);
    if (!finding && has_room_for_mention(*finding_at(order, culprit)))
        finding_add_note(*finding_at(order, culprit),
                         edge_at(cycle, first + 1)->nesting->wait->step->site,
                         "this closes another cycle through the same place: %s",
                         spell_cycle(order, cycle, first));
    for (uint32_t i = 0; i < cycle->length; i++) {
        mark_arc(order, edge_at(cycle, first + i)->nesting, culprit, finding);
        if (finding)
            tell_edge(finding, edge_at(cycle, first + i), i + 1,
                      i ? edge_at(cycle, first + i - 1) : NULL);
    }
}

void report_nested_class(struct order *order, const struct order_edge *edge,
                         const struct order_edge *other)
{
    const struct nesting *nesting = edge->nesting;
    const char *why =
        !is_ranked(edge) ? "nothing orders two" : "another place has a different order for two";
    const char *text =
        text_format("%s while holding '%s' can deadlock: %s '%s' locks", spell_deed(nesting->wait),
                    held_name(nesting), why, spell_class(nesting->from->class));
    struct finding *finding =
        add_finding_or_echo(order, TAG_ORDER, nesting, nesting->from->class, text);
    mark_arc(order, nesting, nesting, finding);
    if (!finding)
        return;
    tell_edge(finding, edge, 1, NULL);
    if (other != edge)
        tell_edge(finding, other, 2, edge);
    else
        tell_note(&(struct teller){finding, 2, NULL}, nesting->wait->step->site,
                  "another thread does the same with the two locks exchanged");
    finding_add_note(finding, nesting->from->class->decl->site,
                     "always take the lower address or key first; if something else orders these "
                     "locks, declare them RT_ORDERED");
}
