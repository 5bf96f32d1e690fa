/* Annotations that are each sound, but wrong together: declarations of one function that
   disagree, and bit-fields that share a memory location but not a guard. */
#include "annotation.h"

static bool fixes_state(const struct clause *clause)
{
    return clause->kind == CLAUSE_REQUIRES || clause->kind == CLAUSE_ACQUIRES ||
           clause->kind == CLAUSE_TRIES || clause->kind == CLAUSE_RELEASES ||
           clause->kind == CLAUSE_EXCLUDES;
}

static bool same_condition(const struct clause *a, const struct clause *b)
{
    if (!a->tested || !b->tested)
        return a->tested == b->tested;
    return term_same(a->tested, b->tested) && a->when.low == b->when.low &&
           a->when.outside == b->when.outside;
}

static bool same_clause(const struct clause *a, const struct clause *b)
{
    return a->kind == b->kind && a->mode == b->mode && term_same(a->subject, b->subject) &&
           same_condition(a, b);
}

static bool needs_held(const struct clause *clause)
{
    return !clause->tested && (clause->kind == CLAUSE_REQUIRES || clause->kind == CLAUSE_RELEASES);
}

static bool contradict(const struct clause *a, const struct clause *b)
{
    if (!fixes_state(a) || !fixes_state(b) || !term_same(a->subject, b->subject))
        return false;
    if (a->kind == CLAUSE_EXCLUDES || b->kind == CLAUSE_EXCLUDES)
        return needs_held(a) || needs_held(b);
    /* One declaration may well release a lock and take it again. */
    return a->declaration != b->declaration &&
           (a->kind == b->kind
                ? a->mode != b->mode || (a->kind == CLAUSE_TRIES && !same_condition(a, b))
                : needs_held(a) != needs_held(b) && !a->tested && !b->tested &&
                      a->kind != CLAUSE_RELEASES && b->kind != CLAUSE_RELEASES);
}

static bool states_too(const struct contract *contract, site_id declaration,
                       const struct clause *wanted)
{
    list_each (clause, contract->clauses)
        if (clause->declaration == declaration && clause->kind == wanted->kind &&
            term_same(clause->subject, wanted->subject))
            return true;
    return false;
}

/* Two declarations each say a thing of this sort that the other does not: one replaces the other.
 */
static bool replaces(const struct contract *contract, const struct clause *a,
                     const struct clause *b)
{
    if (a->declaration == b->declaration || a->kind > CLAUSE_RELEASES || b->kind > CLAUSE_RELEASES)
        return false;
    bool are_alike = a->kind == b->kind
                         ? term_decl(a->subject) == term_decl(b->subject)
                         : needs_held(a) && needs_held(b) && term_same(a->subject, b->subject);
    return are_alike && !states_too(contract, a->declaration, b) &&
           !states_too(contract, b->declaration, a);
}

/* Declarations add up, as attributes do; this keeps one of each clause. */
void check_redeclarations(struct ir_decl *routine, finding_list *findings)
{
    struct contract *contract = routine->contract;
    if (contract->clauses.count < 2)
        return;
    struct contract written = *contract;
    uint32_t kept = 0;
    written.clauses.at =
        arena_copy(lasting(), written.clauses.at, written.clauses.count * sizeof(struct clause));
    list_each (clause, contract->clauses) {
        const struct clause *earlier = contract->clauses.at, *end = earlier + kept;
        while (earlier < end && !same_clause(earlier, clause) && !contradict(earlier, clause) &&
               !replaces(&written, earlier, clause))
            earlier++;
        if (earlier == end) {
            contract->clauses.at[kept++] = *clause;
        } else if (!same_clause(earlier, clause)) {
            struct finding *finding =
                finding_add(findings, TAG_CONTRACT, clause->site,
                            "this contradicts an earlier annotation of '%s'", routine->name);
            finding_add_note(finding, earlier->site, "the earlier annotation is here");
        }
    }
    contract->clauses.count = kept;
}

static bool includes_locks(term_list whole, term_list part)
{
    list_each (wanted, part) {
        bool found = false;
        list_each (lock, whole)
            found |= term_same(*lock, *wanted);
        if (!found)
            return false;
    }
    return true;
}

bool same_binding(term_list a, term_list b)
{
    for (uint32_t i = 0; i < a.count && a.count == b.count; i++)
        if (!term_same(a.at[i], b.at[i]))
            return false;
    return a.count == b.count;
}

bool same_guard(struct ir_decl *a, struct ir_decl *b)
{
    static const struct discipline none;
    const struct discipline *x = discipline_of(a) ? a->discipline : &none;
    const struct discipline *y = discipline_of(b) ? b->discipline : &none;
    return x->any_lock == y->any_lock && includes_locks(x->guards.locks, y->guards.locks) &&
           includes_locks(y->guards.locks, x->guards.locks);
}

/* C11 3.14: a maximal run of adjacent bit-fields of non-zero width is one memory location. */
void check_bit_fields(struct ir_type *record, finding_list *findings)
{
    struct ir_decl *first = NULL;
    decl_list members = type_members(record);
    list_each (member, members) {
        struct ir_decl *field = *member;
        const struct discipline *discipline = discipline_of(field);
        if (record->kind == IR_UNION || !field->is_bit_field || !field->bit_size) {
            first = NULL;
        } else if (!field->name || field->is_const || (discipline && discipline->readonly)) {
            continue;
        } else if (!first) {
            first = field;
        } else if (!same_guard(first, field)) {
            struct finding *finding =
                finding_add(findings, TAG_ANNOTATION, field->site,
                            "bit-field '%s' shares a memory location with '%s', but not its guard",
                            field->name, first->name);
            finding_add_note(
                finding, first->site,
                "writing either rewrites both; a bit-field of width 0 would part them");
            first = field;
        }
    }
}
