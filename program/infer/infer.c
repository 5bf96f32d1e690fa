/* Where an annotation may stand. It is read by every file that includes its header, so each of
   those must know the variables and structs that it names; and both the users and the definition of
   a public name must see it. */
#include "infer.h"

#include <string.h>

typedef LIST(const struct recorded_file *) file_list;

struct inference *inference_new(struct ir_unit *unit, struct recorded *recorded,
                                struct scribe *scribe)
{
    struct arena *arena = lasting();
    struct inference inference = {.arena = arena,
                                  .unit = unit,
                                  .recorded = recorded,
                                  .scribe = scribe,
                                  .evidence = gather_evidence(build_call_graph(arena, unit)),
                                  .readers = map_new_by_text(arena),
                                  .users = map_new(arena),
                                  .loners = map_new(arena),
                                  .proposed = map_new_by_text(arena)};
    return arena_copy(arena, &inference, sizeof inference);
}

static bool reads(const struct inference *inference, const struct recorded_file *file, site_id site)
{
    const char *source = inference->unit->locate(site).file;
    return source && map_get(file->sources, source);
}

static file_list readers_of(struct inference *inference, site_id site)
{
    const char *source = inference->unit->locate(site).file;
    void **slot = map_slot(inference->readers, source ? source : "");
    if (!*slot) {
        file_list *readers = *slot = NEW(inference->arena, file_list);
        list_each (file, inference->recorded->files)
            if (reads(inference, *file, site))
                list_push(inference->arena, readers, *file);
    }
    return *(file_list *)*slot;
}

bool is_in_sources(struct inference *inference, site_id site)
{
    return readers_of(inference, site).count;
}

static bool has_at_file_scope(const struct recorded_file *file, const struct ir_decl *variable)
{
    const site_id *site = map_get(file->variables, variable->name);
    return site && *site == (variable->is_public ? 0 : variable->site);
}

/* A function's static lock is in scope for the statics that follow it there. */
static bool is_earlier_local(struct inference *inference, const struct recorded_file *file,
                             const struct ir_decl *lock, const struct ir_decl *data)
{
    if (data->kind != IR_GLOBAL || data->is_public || lock->is_public ||
        has_at_file_scope(file, data))
        return false;
    struct place first = inference->unit->locate(lock->site),
                 second = inference->unit->locate(data->site);
    return first.file == second.file &&
           (first.line < second.line ||
            (first.line == second.line && first.column < second.column));
}

static bool has_member_called(struct ir_type *record, const char *name)
{
    decl_list members = record ? type_members(record) : (decl_list){0};
    list_each (member, members)
        if ((*member)->name
                ? strcmp((*member)->name, name) == 0
                : type_is_record((*member)->type) && has_member_called((*member)->type, name))
            return true;
    return false;
}

static const char *why_variable_is_unnameable(struct inference *inference,
                                              const struct proposal *proposal,
                                              const struct ir_decl *variable)
{
    file_list readers = readers_of(inference, proposal->site);
    if (has_member_called(proposal->signature, variable->name) ||
        has_member_called(proposal->decl->parent, variable->name))
        return text_format("the name '%s' means something else there", variable->name);
    list_each (file, readers)
        if (!has_at_file_scope(*file, variable) &&
            !is_earlier_local(inference, *file, variable, proposal->decl))
            return text_format("'%s' is not declared in %s", variable->name, (*file)->name);
    return NULL;
}

/* A cast can name a struct only once that has been declared. */
static bool is_cast_too_early(struct inference *inference, const struct proposal *proposal,
                              const struct ir_type *record)
{
    struct place use = inference->unit->locate(proposal->site),
                 definition = inference->unit->locate(record->site);
    if (!is_in_sources(inference, record->site))
        return false;
    bool is_later =
        use.file == definition.file
            ? use.line < definition.line
            : strcmp(definition.file, readers_of(inference, record->site).at[0]->name) == 0;
    return is_later &&
           strstr(spell_proposal(proposal, NULL), text_format("(%s *)", spell_type(record)));
}

static const char *why_part_is_unnameable(struct inference *inference,
                                          const struct proposal *proposal, term part)
{
    if (!part)
        return NULL;
    if (part->kind == TERM_GLOBAL)
        return why_variable_is_unnameable(inference, proposal, part->decl);
    if (part->kind == TERM_FIELD && is_in_sources(inference, part->decl->site)) {
        file_list readers = readers_of(inference, proposal->site);
        list_each (file, readers)
            if (!reads(inference, *file, part->decl->site))
                return text_format("'%s' is not defined in %s", spell_type(part->decl->parent),
                                   (*file)->name);
        if (is_cast_too_early(inference, proposal, part->decl->parent))
            return text_format("'%s' is defined only later", spell_type(part->decl->parent));
    }
    const char *reason = why_part_is_unnameable(inference, proposal, part->left);
    return reason || part->kind == TERM_LOAD
               ? reason
               : why_part_is_unnameable(inference, proposal, part->right);
}

const char *why_unnameable(struct inference *inference, const struct proposal *proposal)
{
    return can_spell(proposal)
               ? why_part_is_unnameable(inference, proposal, proposal->clause.subject)
               : "no annotation can name that lock";
}

/* Where a struct is opaque, a pointer to it stands for the only lock inside. */
static void look_through_opacity(struct inference *inference, struct proposal *proposal)
{
    term lock = term_bare(outer_lock(proposal->clause.subject));
    if (!proposal->signature || lock->kind != TERM_FIELD ||
        type_only_lock(lock->decl->parent) != lock->decl || !why_unnameable(inference, proposal))
        return;
    term object = term_bare(lock->left);
    struct ir_type *type = object->kind == TERM_RESULT ? type_target(proposal->signature) : NULL;
    decl_list params = type_members(proposal->signature);
    if (object->kind == TERM_PARAM && object->number < params.count)
        type = params.at[object->number]->type;
    if (type && type->kind == IR_POINTER && type_target(type) == lock->decl->parent)
        proposal->clause.subject = object;
}

static bool propose_at(struct inference *inference, struct proposal proposal, site_id site)
{
    struct scribe *scribe = inference->scribe;
    proposal.site = site;
    look_through_opacity(inference, &proposal);
    void **slot = map_slot(inference->proposed,
                           text_format("%jx %p %s", (uintmax_t)site, (const void *)proposal.param,
                                       spell_proposal(&proposal, NULL)));
    if (!*slot) {
        const char *reason = why_unnameable(inference, &proposal);
        if (!reason)
            reason = scribe->write(scribe, &proposal, true);
        if (reason)
            scribe->leave_out(scribe, &proposal, reason);
        *slot = arena_copy(inference->arena, (bool[]){!reason}, sizeof(bool));
    }
    return *(bool *)*slot;
}

bool propose(struct inference *inference, struct proposal proposal)
{
    const struct linkage *linkage = map_get(inference->recorded->linkages, proposal.decl);
    bool binds_definition = false;
    if (!linkage)
        return propose_at(inference, proposal, proposal.decl->site);
    list_each (site, linkage->declarations)
        if (is_in_sources(inference, *site) && propose_at(inference, proposal, *site))
            binds_definition |= !linkage->definer || reads(inference, linkage->definer, *site);
    return binds_definition ||
           (linkage->definer && propose_at(inference, proposal, proposal.decl->site));
}
