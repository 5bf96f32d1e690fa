/* Annotations of a struct that is declared and not defined: `struct RT_LOCK_PARAMS(L) account;`.

   GCC drops attributes there without a word, so these macros give a pragma as well. It is for the
   next struct specifier to end, unless the attribute arrives after all: then that was a definition,
   and the specifier was one of its members'. */
#include "adapter.h"

struct announcement {
    written_annotation annotation;
    tree type;
};

static vec<announcement> announced;

static void finish_type(void *event, void *)
{
    tree type = (tree)event;
    if (!announced.is_empty() && !announced.last().type && type && RECORD_OR_UNION_TYPE_P(type))
        announced.last().type = type;
}

static long count_commas(const char *text)
{
    long count = 0;
    for (; *text; text++)
        count += *text == ',';
    return count;
}

static void attach(tree type, const written_annotation &annotation)
{
    const ir_annotation *known = read_attributes(TYPE_ATTRIBUTES(type), -1);
    while (known && known->kind != annotation.kind)
        known = known->next;
    if (!known)
        annotate_type(type, annotation);
    else if (count_commas(known->text) != count_commas(annotation.text))
        refuse_annotation(
            annotation.location,
            text_format("this struct is also declared with 'RT_LOCK_PARAMS(%s)'", known->text));
}

void attach_type_annotations()
{
    for (const announcement &each : announced)
        if (each.type)
            attach(each.type, each.annotation);
    announced.truncate(0);
}

/* Any other declaration is outside of all struct definitions. */
static void finish_declaration(void *event, void *)
{
    tree decl = (tree)event;
    if (!announced.is_empty() && announced.last().type && TREE_CODE(decl) != FIELD_DECL &&
        TREE_CODE(decl) != PARM_DECL)
        attach_type_annotations();
}

static void finish_function(void *, void *)
{
    attach_type_annotations();
}

void announce_type_annotation(const written_annotation &annotation)
{
    static bool is_listening;
    if (!is_listening) {
        register_callback("racetype", PLUGIN_FINISH_TYPE, finish_type, nullptr);
        register_callback("racetype", PLUGIN_FINISH_DECL, finish_declaration, nullptr);
        register_callback("racetype", PLUGIN_FINISH_PARSE_FUNCTION, finish_function, nullptr);
    }
    is_listening = true;
    announced.safe_push({annotation, NULL_TREE});
}

bool is_type_annotation_waiting()
{
    return !announced.is_empty();
}

void withdraw_type_annotation(annotation_kind kind)
{
    for (unsigned i = announced.length(); i-- > 0;)
        if (announced[i].annotation.kind == kind)
            return announced.ordered_remove(i);
}
