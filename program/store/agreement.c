/* Whether each function's callers were checked against the contract that its body was.

   A definition may promise more than its declaration tells, where no caller can go wrong for not
   knowing it. What it excludes is checked at each call by the order pass. */
#include "format.h"
#include "../calls/pointers.h"

#include <inttypes.h>

static const char *const verbs[] = {
    [CLAUSE_REQUIRES] = "requires",       [CLAUSE_ACQUIRES] = "acquires",
    [CLAUSE_TRIES] = "tries to acquire",  [CLAUSE_RELEASES] = "releases",
    [CLAUSE_WAITS] = "waits on",          [CLAUSE_EXCLUDES] = "excludes",
    [CLAUSE_ASSERTS] = "asserts",         [CLAUSE_RETURNS] = "returns",
    [CLAUSE_UNSHARED] = "keeps unshared", [CLAUSE_INITIALIZES] = "initialises",
    [CLAUSE_DESTROYS] = "destroys",
};

static bool same_condition(const struct clause *a, const struct clause *b)
{
    if (!a->tested || !b->tested)
        return a->tested == b->tested;
    return term_same(a->tested, b->tested) && a->when.low == b->when.low &&
           a->when.high == b->when.high && a->when.outside == b->when.outside;
}

/* Where a struct is opaque, the pointer to it stands for its only lock. */
static bool is_lock_of(term lock, term pointer)
{
    lock = term_bare(lock);
    while (lock->kind == TERM_FIELD && is_lock_storage(lock->decl->type))
        lock = term_bare(lock->left);
    pointer = term_bare(pointer);
    return (pointer->kind == TERM_PARAM || pointer->kind == TERM_RESULT) &&
           term_same(lock, pointer);
}

static bool same_subject(term a, term b)
{
    return term_same(a, b) || is_lock_of(a, b) || is_lock_of(b, a);
}

static bool has_clause(const struct contract *contract, const struct clause *clause)
{
    if (contract)
        list_each (other, contract->clauses)
            if (other->kind == clause->kind && other->mode == clause->mode &&
                same_subject(other->subject, clause->subject) && same_condition(other, clause))
                return true;
    return false;
}

static bool binds_callers(const struct clause *clause)
{
    return clause->kind == CLAUSE_REQUIRES || clause->kind == CLAUSE_ACQUIRES ||
           clause->kind == CLAUSE_TRIES || clause->kind == CLAUSE_RELEASES ||
           clause->kind == CLAUSE_UNSHARED;
}

static const struct clause *find_unmatched(const struct contract *contract,
                                           const struct contract *other, bool is_definition)
{
    if (contract)
        list_each (clause, contract->clauses)
            if ((!is_definition || binds_callers(clause)) && !has_clause(other, clause))
                return clause;
    return NULL;
}

/* Declarations name their parameters as they please, so a contract keeps only their places. */
static term name_param(term shape, void *unused)
{
    static struct ir_type untyped;
    (void)unused;
    if (shape->kind != TERM_PARAM)
        return NULL;
    struct ir_decl param = {
        .kind = IR_PARAM, .name = text_format("arg%" PRId64, shape->number + 1), .type = &untyped};
    return term_named(shape, arena_copy(lasting(), &param, sizeof param));
}

static const char *spell_clause(const struct clause *clause)
{
    return text_format("%s '%s'%s%s", verbs[clause->kind],
                       spell_lock(term_rewrite(clause->subject, name_param, NULL)),
                       clause->mode == MODE_SHARED ? " shared" : "",
                       clause->tested ? " on a condition" : "");
}

/* FINDING is null, or that of an earlier function of the same file: they share a header. */
static bool compare(const struct declaration *declaration, struct finding **finding,
                    finding_list *findings)
{
    const struct ir_decl *routine = declaration->routine;
    const struct clause *hidden = find_unmatched(routine->contract, declaration->contract, true);
    const struct clause *invented = find_unmatched(declaration->contract, routine->contract, false);
    /* No header can name a static lock; but callers that were recorded have met the definition. */
    term root = hidden ? term_object(hidden->subject) : NULL;
    if (root && root->kind == TERM_GLOBAL && !root->decl->is_public && routine->function->body &&
        !routine->function->has_unseen_callers)
        hidden = NULL;
    if (!hidden && !invented)
        return false;
    site_id site = declaration->use ? declaration->use : routine->site;
    const char *text = text_format(
        "'%s' is used here with another contract than it is defined with", routine->name);
    if (*finding)
        finding_add_note(*finding, site, "likewise, %s", text);
    else
        *finding = finding_add(findings, TAG_CONTRACT, site, "%s", text);
    if (hidden)
        finding_add_note(*finding, hidden->site,
                         "its definition %s, which the declaration does not say",
                         spell_clause(hidden));
    if (invented)
        finding_add_note(*finding, invented->site,
                         "the declaration says that it %s, which the definition does not",
                         spell_clause(invented));
    if (!hidden)
        finding_add_note(*finding, routine->site, "'%s' is defined here", routine->name);
    return true;
}

void linker_check_contracts(struct linker *linker, finding_list *findings)
{
    struct map *reported = map_new(lasting());
    struct finding **by_file = NEW_ARRAY(lasting(), struct finding *, linker->file_count + 1);
    list_each (declaration, linker->declarations) {
        const struct ir_function *function = (*declaration)->routine->function;
        if (function->summary && !function->rival && !map_get(reported, function) &&
            compare(*declaration, &by_file[function->file], findings))
            *map_slot(reported, function) = *declaration;
    }
}
