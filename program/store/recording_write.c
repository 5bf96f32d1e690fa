/* Writing a file's IR, for the command to check with the rest of the program. Annotations are
   stored as they were understood, since only this compile knows what their words meant.
   recording_read.c is the mirror of this file. */
#include "format.h"

static void put_decls(struct encoder *encoder, decl_list decls)
{
    put_number(encoder, decls.count);
    list_each (decl, decls)
        put_decl(encoder, *decl);
}

static void put_optional_decl(struct encoder *encoder, struct ir_decl *decl)
{
    put_decls(encoder, (decl_list){&decl, decl != NULL, 0});
}

static void put_recording(struct encoder *encoder)
{
    const struct recording *recording = encoder->recording;
    put_number(encoder, RECORD_RECORDING);
    put_number(encoder, recording->strict);
    put_file(encoder, recording->directory);
    put_file(encoder, encoder->unit->name);
    put_number(encoder, recording->sources.count);
    list_each (source, recording->sources)
        put_file(encoder, *source);
    decl_list variables = encoder->unit->file_scope();
    list_each (variable, variables)
        if ((*variable)->name && !(*variable)->in_system_header) {
            put_text(encoder, (*variable)->name);
            put_site(encoder, (*variable)->is_public ? 0 : (*variable)->site);
        }
    put_text(encoder, NULL);
}

static void put_insn(struct encoder *encoder, const struct ir_insn *insn, uint32_t previous_var)
{
    put_number(encoder, insn->opcode);
    put_flags(encoder, INSN_FLAGS, insn);
    put_signed(encoder, (int64_t)insn->var - previous_var);
    put_site(encoder, insn->site);
    put_term(encoder, insn->address, WITH_NAMES);
    put_term(encoder, insn->value, WITH_NAMES);
    put_type(encoder, insn->type);
    put_number(encoder, insn->size);
    put_terms(encoder, insn->arguments, WITH_NAMES);
}

static void put_edge(struct encoder *encoder, const struct ir_edge *edge)
{
    put_number(encoder, edge->target);
    put_number(encoder, edge->is_default + 2 * (edge->site != 0));
    if (edge->site)
        put_site(encoder, edge->site);
    put_range(encoder, edge->when);
    put_number(encoder, edge->moves.count);
    list_each (move, edge->moves) {
        put_number(encoder, move->var);
        put_term(encoder, move->value, WITH_NAMES);
        put_optional_decl(encoder, move->name);
    }
}

static void put_block(struct encoder *encoder, const struct ir_block *block, uint32_t *var)
{
    put_number(encoder, block->insns.count);
    list_each (insn, block->insns) {
        put_insn(encoder, insn, *var);
        *var = insn->var;
    }
    put_number(encoder, block->returns + 2 * (block->site != 0));
    if (block->site)
        put_site(encoder, block->site);
    put_term(encoder, block->value, WITH_NAMES);
    put_number(encoder, block->edges.count);
    list_each (edge, block->edges)
        put_edge(encoder, edge);
}

static void put_body(struct encoder *encoder, const struct ir_function *function)
{
    const struct ir_body *body = function->body;
    struct arena *scratch = arena_new();
    uint32_t last_var = 0;
    put_number(encoder, RECORD_BODY);
    put_decl(encoder, function->decl);
    put_flags(encoder, FUNCTION_FLAGS, function);
    put_decls(encoder, body->params);
    put_number(encoder, body->blocks.count);
    put_number(encoder, body->vars.count);
    list_each (var, body->vars)
        put_number(encoder, 2 * (uint64_t)var->block + var->is_pointer);
    encoder->terms = (struct numbering){map_new(scratch), 0};
    list_each (block, body->blocks)
        put_block(encoder, block, &last_var);
    encoder->terms.numbers = NULL;
    put_decls(encoder, function->mentions);
    put_site(encoder, body->end);
    arena_free(scratch);
}

static void put_variables(struct encoder *encoder)
{
    const struct ir_unit *unit = encoder->unit;
    put_number(encoder, RECORD_VARIABLES);
    put_decls(encoder, unit->globals);
    put_number(encoder, unit->initializers.count);
    list_each (initializer, unit->initializers) {
        put_site(encoder, initializer->site);
        put_term(encoder, initializer->address, WITH_NAMES);
        put_term(encoder, initializer->value, WITH_NAMES);
    }
    /* A contract matters only where its function is mentioned. */
    list_each (decl, unit->annotated)
        if ((*decl)->kind != IR_ROUTINE) {
            put_number(encoder, RECORD_MENTION);
            put_decl(encoder, *decl);
        }
}

static void put_type_insides(struct encoder *encoder, struct ir_type *type)
{
    put_number(encoder, RECORD_TYPE);
    put_type(encoder, type);
    put_optional_decl(encoder, type->alias);
    put_decls(encoder, type_members(type));
    if (type->kind == IR_FUNCTION) {
        put_type(encoder, type_target(type));
        put_number(encoder, type->untouched_params);
    } else {
        put_site(encoder, type->site);
        put_optional_decl(encoder, type->enclosing);
        put_decls(encoder, type->lock_params);
    }
}

/* Types lead to declarations, and what is declared of those to more types. */
static void put_what_is_owed(struct encoder *encoder)
{
    uint32_t types = 0, decls = 0;
    while (types < encoder->outlined.count || decls < encoder->described.count)
        if (types < encoder->outlined.count)
            put_type_insides(encoder, encoder->outlined.at[types++]);
        else
            put_description(encoder, encoder->described.at[decls++]);
}

static void put_finding(struct encoder *encoder, const struct finding *finding)
{
    put_number(encoder, RECORD_FINDING);
    put_number(encoder, finding->tag);
    put_site(encoder, finding->site);
    put_text(encoder, finding->text);
    put_number(encoder, finding->notes.count);
    list_each (note, finding->notes) {
        put_site(encoder, note->site);
        put_text(encoder, note->text);
    }
}

struct bytes store_write_recording(struct arena *arena, struct ir_unit *unit,
                                   const struct recording *recording,
                                   const char *(*rename)(const char *file))
{
    struct encoder encoder = start_encoding(arena, unit, rename);
    encoder.recording = recording;
    put_recording(&encoder);
    list_each (function, unit->functions)
        put_body(&encoder, *function);
    put_variables(&encoder);
    put_what_is_owed(&encoder);
    list_each (finding, recording->findings)
        put_finding(&encoder, *finding);
    return finish_encoding(&encoder);
}
