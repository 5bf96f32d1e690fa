/* Bindings as they are declared: which types they apply to, and which declarations must have one.

   A struct without lock parameters may be given a binding all the same, and then passes it on to
   whatever it links to. That is how a `struct list_head` or a TAILQ_ENTRY works unchanged. */
#include "typing.h"

/* Sets, of types and of declarations. */
static struct map *carriers, *lock_namers, *reported;

struct ir_type *innermost_type(struct ir_type *type)
{
    while (type->kind == IR_POINTER || type->kind == IR_ARRAY)
        type = type_target(type);
    return type;
}

static bool is_plain_record(struct ir_type *type)
{
    return type_is_record(type) && !type->lock_params.count && type->lock == LOCK_NONE &&
           !has_guards_within(type) && !type_only_lock(type);
}

bool is_carrier(struct ir_type *record)
{
    return map_get(carriers, record) ||
           (!record->name && is_plain_record(record) && leads_to_lock_params(record));
}

bool leads_to_lock_params(struct ir_type *type)
{
    struct ir_type *record = innermost_type(type);
    if (record->lock_params.count || !type_is_record(record))
        return record->lock_params.count;
    decl_list members = type_members(record);
    list_each (member, members) {
        struct ir_type *inner = innermost_type((*member)->type);
        if (!declared_binding(*member).count &&
            (inner->lock_params.count ||
             (type_is_record((*member)->type) && !inner->name && leads_to_lock_params(inner))))
            return true;
    }
    return false;
}

struct ir_type *bound_record(struct ir_type *type)
{
    type = innermost_type(type);
    return type->lock_params.count || (type_is_record(type) && is_carrier(type)) ? type : NULL;
}

term_list declared_binding(struct ir_decl *decl)
{
    const struct discipline *discipline = discipline_of(decl);
    return discipline ? discipline->binding.locks : (term_list){0};
}

site_id binding_site(const struct ir_decl *decl)
{
    return decl->site ? decl->site : decl->discipline->binding.site;
}

static bool has_links(struct ir_type *record)
{
    decl_list members = type_members(record);
    list_each (member, members)
        if (type_is_record(innermost_type((*member)->type)))
            return true;
    return false;
}

static void mark_carrier(struct ir_type *type)
{
    if (!is_plain_record(type) || !has_links(type) || map_get(carriers, type))
        return;
    *map_slot(carriers, type) = type;
    decl_list members = type_members(type);
    list_each (member, members)
        mark_carrier(innermost_type((*member)->type));
}

static struct ir_type *declared_type(struct ir_decl *decl)
{
    struct ir_type *signature = type_signature(type_element(decl->type));
    return signature ? type_target(signature) : decl->type;
}

static void advise_binding(struct finding *finding, struct ir_decl *decl, struct ir_type *record)
{
    const struct discipline *discipline = discipline_of(decl);
    struct ir_decl *sibling = decl->kind == IR_FIELD ? type_only_lock(decl->parent) : NULL;
    const char *locks = NULL;
    if (decl->kind == IR_FIELD && decl->parent == record)
        list_each (parameter, record->lock_params)
            locks = locks ? text_format("%s, %s", locks, (*parameter)->name) : (*parameter)->name;
    else if (record->lock_params.count <= 1)
        locks = discipline && discipline->guards.locks.count
                    ? spell_declared_lock(discipline->guards.locks.at[0])
                : sibling ? sibling->name
                          : NULL;
    if (locks)
        advise(finding, decl, text_format("RT_BIND(%s)", locks), "if that is its lock");
}

bool lacks_binding(struct ir_decl *decl)
{
    struct ir_type *record = bound_record(decl->type), *parent = decl->parent;
    bool is_embedded = type_element(decl->type) == record;
    if (!record || !leads_to_lock_params(record) || declared_binding(decl).count)
        return false;
    if (decl->kind == IR_GLOBAL
            ? is_embedded && decl->is_thread_local && record->lock_params.count
            : is_carrier(parent) || (is_embedded && parent->is_confined) ||
                  (is_embedded && parent->lock_params.count && is_carrier(record)))
        return false;
    /* An annotation that could not be read has had its report. */
    if (is_first_time(&reported, decl) && !(decl->discipline && decl->discipline->binding.site)) {
        struct finding *finding =
            finding_add(typing.findings, TAG_BINDING, decl->site,
                        "'%s' does not say which lock guards its %s; it needs RT_BIND",
                        decl->name ? decl->name : "this member", spell_type(record));
        if (record->lock_params.count)
            finding_add_note(finding, record->site, "the lock parameters are declared here");
        advise_binding(finding, decl, record);
    }
    return true;
}

void each_load(term lock, void (*visit)(struct ir_decl *loaded, struct ir_decl *user),
               struct ir_decl *user)
{
    for (; lock && lock->traits & HAS_LOAD && lock->kind != TERM_GHOST; lock = lock->left) {
        if (lock->kind == TERM_LOAD && term_decl(lock->left) && lock->left->kind != TERM_LOCAL)
            visit(term_decl(lock->left), user);
        each_load(lock->right, visit, user);
    }
}

static void note_lock_namer(struct ir_decl *loaded, struct ir_decl *user)
{
    *map_slot(lock_namers, loaded) = user;
}

struct ir_decl *bound_through(struct ir_decl *decl)
{
    return map_get(lock_namers, decl);
}

static void study_binding(struct ir_decl *decl)
{
    term_list locks = declared_binding(decl);
    struct ir_type *type = innermost_type(declared_type(decl));
    if (!locks.count || !is_first_time(&reported, decl))
        return;
    site_id site = binding_site(decl);
    mark_carrier(type);
    if (type->lock_params.count && type->lock_params.count != locks.count) {
        finding_add_note(finding_add(typing.findings, TAG_BINDING, site,
                                     "%s has %u lock parameter%s, but RT_BIND gives %u",
                                     spell_type(type), type->lock_params.count,
                                     type->lock_params.count == 1 ? "" : "s", locks.count),
                         type->site, "the lock parameters are declared here");
        decl->discipline->binding.locks.count = 0;
    } else if (!bound_record(type) && type->kind != IR_VOID &&
               (type->size || !type_is_record(type))) {
        finding_add(typing.findings, TAG_BINDING, site,
                    "RT_BIND is given to a type that has no lock parameters");
    }
    if (locks.count > typing.arity && locks.count <= MOST_LOCK_PARAMS)
        typing.arity = locks.count;
    list_each (lock, locks) {
        each_load(*lock, note_lock_namer, decl);
        typing.binds_through_locals |= ((*lock)->traits & HAS_LOCAL) != 0;
    }
}

void study_bindings(void)
{
    carriers = map_new(lasting());
    lock_namers = map_new(lasting());
    list_each (decl, typing.unit->annotated) {
        struct ir_type *signature = type_signature(type_element((*decl)->type));
        decl_list params = signature ? type_members(signature) : (decl_list){0};
        study_binding(*decl);
        list_each (param, params)
            study_binding(*param);
    }
}

void check_member_bindings(struct ir_type *record)
{
    decl_list members = is_first_time(&reported, record) ? type_members(record) : (decl_list){0};
    list_each (member, members)
        lacks_binding(*member);
}

void check_declared_bindings(void)
{
    list_each (global, typing.globals)
        lacks_binding(*global);
    list_each (decl, typing.unit->annotated)
        if ((*decl)->kind == IR_FIELD)
            check_member_bindings((*decl)->parent);
}
