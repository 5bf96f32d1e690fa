/* Each nesting is told as one thread's story: it takes this lock here, calls that, and waits there.
 */
#include "stories.h"

/* Longer chains of calls are cut in the middle. */
enum { CALLS_AT_EACH_END = 6 };

void tell_note(struct teller *teller, site_id site, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    finding_add_note(teller->finding, site, "%s", text_vformat(format, arguments))->story =
        teller->story;
    va_end(arguments);
}

const char *name_of_routine(const struct routine *routine)
{
    return routine->function->decl->name;
}

/* The source's words, unless they are a bare pointer to a lock that has a better name. */
static const char *spell_in_story(term lock, const struct lock_node *node)
{
    if (!lock || (node->address && !term_is_fixed(lock)))
        return spell_node(node);
    return spell_lock(lock);
}

const char *held_name(const struct nesting *nesting)
{
    return spell_in_story(nesting->held->lock, nesting->from);
}

const char *wanted_name(const struct wait *wait)
{
    return spell_in_story(wait->lock, wait->node);
}

static void tell_call(struct teller *teller, const char *who, const struct call *call)
{
    const struct step *step = call->step;
    const char *callee = name_of_routine(call->callee);
    if (step->kind == STEP_JOIN)
        tell_note(teller, step->site, "%s joins a thread that runs '%s'", who, callee);
    else if (step->kind == STEP_ONCE)
        tell_note(teller, step->site, "%s waits for the once-routine '%s'", who, callee);
    else if (term_function(step->target))
        tell_note(teller, step->site, "%s calls '%s'", who, callee);
    else
        tell_note(teller, step->site, "%s calls '%s' through '%s'", who, callee,
                  spell_value(step->target));
}

static site_id exclusion_site(const struct wait *wait)
{
    return wait->step ? wait->step->site : wait->routine->function->decl->site;
}

void tell_link(struct teller *teller, const struct call *call, uint32_t told, uint32_t count)
{
    if (told < CALLS_AT_EACH_END || count - told <= CALLS_AT_EACH_END ||
        count == 2 * CALLS_AT_EACH_END + 1)
        tell_call(teller, told ? "... which" : "... then", call);
    else if (told == CALLS_AT_EACH_END)
        tell_note(teller, call->step->site, "... which, %u calls further on,",
                  count - 2 * CALLS_AT_EACH_END);
}

static void tell_wait(struct teller *teller, const struct wait *wait)
{
    uint32_t count = 0, told = 0;
    for (const struct wait *link = wait; link->call; link = link->inner)
        count++;
    const struct wait *last = wait;
    for (; last->call; last = last->inner)
        tell_link(teller, last->call, told++, count);
    const char *name = wanted_name(last->lock && term_decl(last->lock) ? last : wait);
    if (wait->is_exclusion)
        tell_note(teller, exclusion_site(last), "... where '%s' must not be held", name);
    else
        tell_note(teller, last->step->site, "... and waits for '%s'%s", name,
                  last->mode == MODE_SHARED ? " as a reader" : "");
}

void tell_nesting(struct teller *teller, const struct nesting *nesting)
{
    const struct held_lock *held = nesting->held;
    const struct routine *routine = nesting->wait->routine;
    const char *mode = held->mode == MODE_SHARED ? " as a reader" : "";
    if (held->from_caller)
        tell_note(teller, routine->function->decl->site, "%s enters '%s' holding '%s'%s",
                  teller->who, name_of_routine(routine), held_name(nesting), mode);
    else
        tell_note(teller, held->site, "%s takes '%s'%s in '%s'", teller->who, held_name(nesting),
                  mode, name_of_routine(routine));
    tell_wait(teller, nesting->wait);
}

/* The calls that chose the locks, if the routine was given them. */
static void tell_approach(struct teller *teller, const struct context *context, unsigned most)
{
    if (!most || !context->routine->is_specialised || !context->call ||
        context->call->step->kind == STEP_SPAWN)
        return;
    tell_approach(teller, context->outer, most - 1);
    tell_call(teller, teller->who, context->call);
}

void tell_edge(struct finding *finding, const struct order_edge *edge, uint32_t story,
               const struct order_edge *previous)
{
    const struct routine *thread = moment_thread(edge->moment);
    const struct call *spawn = moment_spawn(edge->moment);
    struct teller teller = {finding, story, previous ? "another thread" : "one thread"};
    if (spawn) {
        bool is_second = previous && moment_thread(previous->moment) == thread;
        teller.who =
            text_format("%sthread '%s'", is_second ? "another " : "", name_of_routine(thread));
        tell_note(&teller, spawn->step->site, "%s is started here", teller.who);
    } else if (thread) {
        teller.who = "the main thread";
    }
    tell_approach(&teller, edge->context, CALLS_AT_EACH_END);
    for (const struct descent *descent = edge->descent; descent; descent = descent->next)
        tell_call(&teller, teller.who, descent->call);
    tell_nesting(&teller, edge->nesting);
}
