/* The adapter: the only code that sees a tree. It brings annotations and GIMPLE in as IR, and
   takes findings out as diagnostics. It translates, and decides nothing. */
#ifndef RACETYPE_ADAPTER_H
#define RACETYPE_ADAPTER_H

#include "compat.h"

extern "C" {
#include "checker.h"
#include "arguments.h"
#include "program.h"
#include "store.h"
}

typedef tree attribute_handler(tree *node, tree name, tree arguments, int flags, bool *no_add);

/* GCC numbers its declarations, and its types, densely. All zeros is the empty set. */
struct uid_set {
    unsigned char *bits;
    size_t room;

    bool has(unsigned uid) const
    {
        return uid < room && bits[uid / CHAR_BIT] >> uid % CHAR_BIT & 1;
    }
    void add(unsigned uid)
    {
        if (uid >= room) {
            size_t bytes = 2 * (size_t)(uid / CHAR_BIT + 1);
            unsigned char *more = NEW_ARRAY(lasting(), unsigned char, bytes);
            bits = room ? (unsigned char *)memcpy(more, bits, room / CHAR_BIT) : more;
            room = bytes * CHAR_BIT;
        }
        bits[uid / CHAR_BIT] |= 1 << uid % CHAR_BIT;
    }
};

/* annotations.cc: collects annotations while the file is parsed, and keeps them on the trees. */
void announce_annotations(const char *plugin);
void collect_annotations(const char *plugin);
void finish_annotations();
void forget_collected();
void register_attributes(attribute_handler *handler);
bool is_our_pragma(cpp_reader *reader);
/* Tells the declaration being parsed from earlier ones, even of the same name, and grows. */
location_t current_declaration();
const vec<tree> &annotated_decls();
/* A TREE_LIST of those that are annotated or point at a struct, with their values. */
tree constant_pointers();
const vec<tree> &file_scope_variables();
bool has_annotations_to_check(tree function);

/* listening.cc */
void want_events(bool is_wanted);

/* attributes.cc: the form in which they are kept. */
struct written_annotation {
    annotation_kind kind;
    const char *text;
    location_t location;
};
void attach_annotation(tree node, const written_annotation &annotation, tree params);
void copy_param_annotations(tree owner, tree params);
void link_to_enclosing(tree record, tree field);
tree enclosing_field(tree record);
bool find_annotation_kind(const char *attribute, annotation_kind *kind);
bool has_annotation(tree attributes, bool (*wanted)(annotation_kind));
/* Those of the node itself (-1), or of one of its parameters. */
ir_annotation *read_attributes(tree attributes, int param);
bool annotates_params(tree attributes);
/* GCC compares attributes when it merges functions, so ours must be gone by then. */
void strip_annotations(tree decl);

void annotate_type(tree type, const written_annotation &annotation);

/* opaque.cc: the pragma of a struct's annotation has been read; its attribute has come too. */
void announce_type_annotation(const written_annotation &annotation);
void withdraw_type_annotation(annotation_kind kind);
void attach_type_annotations();
bool is_type_annotation_waiting();

/* marks.cc: where RT_UNCHECKED and RT_REBIND stand. */
enum mark_kind { MARK_UNCHECKED, MARK_REBIND };
void open_mark(mark_kind kind, const char *text, location_t location);
void close_mark(location_t location);
bool is_marked(mark_kind kind, location_t location);
bool has_marks(mark_kind kind, function *fn);
void mark_bare_variables(tree function, ir_body *body);
struct marked_text {
    const char *text;
    int line;
};
void find_marks(mark_kind kind, function *fn, vec<marked_text> *found);

/* rebinds.cc: for a statement, the pointer that is rebound just before it, or that it defines. */
typedef hash_map<gimple *, tree> rebind_map;
/* Null if there is none. */
rebind_map *find_rebinds(function *fn);

/* types.cc: each tree is translated once, and is then found by its UID. */
typedef LIST(void *) translation_table;
extern IN_THIS_MODULE translation_table translated_types, translated_decls;
ir_type *translate_type(tree node);
ir_decl *translate_decl(tree node);

inline ir_type *type_of(tree node)
{
    void *known = TYPE_UID(node) < translated_types.count ? translated_types.at[TYPE_UID(node)] : 0;
    return known ? (ir_type *)known : translate_type(node);
}

inline ir_decl *decl_of(tree node)
{
    void *known = DECL_UID(node) < translated_decls.count ? translated_decls.at[DECL_UID(node)] : 0;
    return known ? (ir_decl *)known : translate_decl(node);
}

/* operands.cc, body.cc */
term constant_of(tree integer);
void lower_body(ir_function *routine, bool in_outline);
/* A call that a sanitizer or -finstrument-functions has added. */
bool is_added_call(gimple *statement);
inline bool is_instrumentation(gimple *statement)
{
    return (flag_instrument_function_entry_exit || flag_sanitize) && statement &&
           is_added_call(statement);
}
inline bool is_comparison(gimple *statement)
{
    return statement && (is_gimple_assign(statement)
                             ? TREE_CODE_CLASS(gimple_assign_rhs_code(statement)) == tcc_comparison
                             : is_a<gcond *>(statement));
}
/* outline.cc */
void prepare_outlines();

/* unit.cc: with OUTLINES, bodies are lowered when the checker asks, and as far as it asks. */
void lower_unit(ir_unit *unit, bool outlines);

/* unused.cc */

void anchor_unused();
bool is_public(tree decl);
bool is_anchor(const symtab_node *node);
/* True if something may have been kept only for us. */
bool release_unused();

/* section.cc */
void emit_summary(ir_unit *unit);
void emit_recording(ir_unit *unit, bool strict);

/* pch.cc, and what it asks of annotations.cc and marks.cc. */
void support_precompiled_headers();
tree save_collected(), save_marks();
void restore_collected(tree saved), restore_marks(tree saved);

/* other_languages.cc */
void drop_annotations(const char *plugin, bool quietly);

/* report.cc */
place locate(site_id site);
inline const line_map_macro *macro_map_of(location_t location)
{
    location = LOCATION_LOCUS(location);
    return location < LINEMAPS_MACRO_LOWEST_LOCATION(line_table)
               ? nullptr
               : linemap_check_macro(linemap_lookup(line_table, location));
}

/* Where the macro was used that LOCATION came out of; else LOCATION. */
location_t outermost_use(location_t location);
extern plugin_options options;
void report_findings(finding_list findings);
/* At once, since the pass does not run for a precompiled header. */
void refuse_annotation(location_t location, const char *text);

#endif
