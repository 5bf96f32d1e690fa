/* Finds where in a file's text an annotation goes: just after the declarator whose name the
   compiler pointed at. Text is only ever inserted. Where the text is not plainly a declarator, as
   inside a macro's arguments, nothing is guessed. */
#include "patch.h"
#include "checker.h"
#include "sites.h"

#include <string.h>

#define BY_MACRO "its declaration is made by a macro"
#define IS_STALE "the file has changed since it was compiled"

struct declarator {
    uint32_t last;   /* Its last token. */
    uint32_t params; /* The parenthesis that opens its parameters, or 0. */
};

static char sign_at(const struct patched_file *file, uint32_t index)
{
    return index < file->tokens.count ? file->tokens.at[index].sign : '\0';
}

static bool is_one_of(char sign, const char *signs)
{
    return sign && strchr(signs, sign);
}

static bool is_word_of(const struct patched_file *file, uint32_t index, const char *words)
{
    return sign_at(file, index) == 'w' &&
           strstr(words, text_format(" %s ", token_text(file, index)));
}

static bool is_qualifier(const struct patched_file *file, uint32_t index)
{
    return is_word_of(file, index,
                      " const volatile restrict __restrict __restrict__ _Atomic register ");
}

/* The first of SIGNS from INDEX on that is outside of brackets, or the bracket that closes them. */
static uint32_t find_sign(const struct patched_file *file, uint32_t index, const char *signs)
{
    for (uint32_t depth = 0; index < file->tokens.count; index++) {
        char sign = sign_at(file, index);
        if (!depth && (is_one_of(sign, signs) || is_one_of(sign, ")]}")))
            break;
        depth += is_one_of(sign, "([{") - is_one_of(sign, ")]}");
    }
    return index;
}

static uint32_t closing(const struct patched_file *file, uint32_t opening)
{
    return find_sign(file, opening + 1, "");
}

/* Whether the tokens before FIRST leave a parenthesis open since the last statement. */
static bool is_in_arguments(const struct patched_file *file, uint32_t first)
{
    for (int depth = 0; first-- > 0 && !is_one_of(sign_at(file, first), ";{}");)
        if ((depth += (sign_at(file, first) == ')') - (sign_at(file, first) == '(')) < 0)
            return true;
    return false;
}

/* A function that was never declared is "declared" by its first call. */
static bool follows_type(const struct patched_file *file, uint32_t first)
{
    uint32_t before = first - 1;
    if (sign_at(file, before) != ')')
        return is_one_of(sign_at(file, before), "w*,") &&
               !is_word_of(file, before, " return else do ");
    for (int depth = 1; depth && before > 0;) {
        before--;
        depth += (sign_at(file, before) == ')') - (sign_at(file, before) == '(');
    }
    return sign_at(file, before - 1) == 'w' &&
           !is_word_of(file, before - 1, " if while for switch return ");
}

/* Grows from the name over `[n]`, `(params)` and `(*...)`. Yields the first token reached. */
static uint32_t grow_declarator(const struct patched_file *file, uint32_t name,
                                struct declarator *declarator)
{
    uint32_t first = name;
    *declarator = (struct declarator){name, 0};
    for (;;) {
        uint32_t next = declarator->last + 1, before = first - 1;
        if (is_one_of(sign_at(file, next), "[(")) {
            if (sign_at(file, next) == '(' && !declarator->params)
                declarator->params = next;
            declarator->last = closing(file, next);
            continue;
        }
        while (sign_at(file, before) == '*' || is_qualifier(file, before))
            before--;
        bool is_pointer = sign_at(file, before + 1) == '*';
        if (sign_at(file, next) != ')' || sign_at(file, before) != '(' || !is_pointer ||
            !is_one_of(sign_at(file, next + 1), "[("))
            return first;
        first = before;
        declarator->last = next;
    }
}

static const char *find_name(const struct patched_file *file, const struct proposal *proposal,
                             uint32_t *name)
{
    struct place place = locate(proposal->site);
    const struct source *source = file->source;
    if (!place.line || !place.column)
        return "its line is too long for the compiler to count the columns";
    *name = place.line < source->lines.count
                ? token_at(file, source->lines.at[place.line - 1] + place.column - 1)
                : file->tokens.count;
    if (sign_at(file, *name) != 'w')
        return IS_STALE;
    if (strcmp(token_text(file, *name), proposal->decl->name) == 0)
        return NULL;
    return sign_at(file, *name + 1) == '(' ? BY_MACRO : BY_MACRO ", or " IS_STALE;
}

static const char *find_declarator(const struct patched_file *file, const struct proposal *proposal,
                                   struct declarator *declarator)
{
    uint32_t name;
    const char *reason = find_name(file, proposal, &name);
    if (reason)
        return reason;
    uint32_t first = grow_declarator(file, name, declarator);
    if (proposal->decl->is_bit_field)
        declarator->last = find_sign(file, declarator->last + 1, ",;") - 1;
    uint32_t end = find_sign(file, declarator->last + 1, ",;={");
    bool is_routine = proposal->decl->kind == IR_ROUTINE;
    if (is_routine && declarator->params && !follows_type(file, first))
        return "it is called without a declaration";
    if (!is_one_of(sign_at(file, end), ",;={") ||
        (is_one_of(sign_at(file, end), ",=") && is_in_arguments(file, first)) ||
        (is_routine && !declarator->params && sign_at(file, end) != ';'))
        return BY_MACRO;
    for (uint32_t i = name + 1; i <= declarator->last; i++)
        if (file->tokens.at[i].after_directive)
            return "a directive stands inside its declaration";
    /* The objects are from before this very patch. */
    if (declarator->last + 1 < end && !proposal->decl->contract &&
        strcmp(token_text(file, declarator->last + 1), proposal->macro) == 0)
        return IS_STALE;
    return NULL;
}

/* The name in the parameter from FIRST to below END; else the token before which one would go. */
static uint32_t find_param_name(const struct patched_file *file, uint32_t first, uint32_t end)
{
    bool has_type = false;
    for (uint32_t i = first; i < end; i++)
        if (sign_at(file, i) == '*') {
            first = i + 1;
            has_type = true;
        }
    for (uint32_t i = first; i < end; i++) {
        bool is_tag = is_word_of(file, i, " struct union enum ");
        if (sign_at(file, i) != 'w')
            return i;
        if (is_qualifier(file, i))
            continue;
        if (has_type && !is_word_of(file, i, " char short int long signed unsigned "))
            return i;
        has_type = true;
        i += is_tag;
    }
    return end;
}

static void insert(struct patched_file *file, uint32_t after, const char *text)
{
    list_push(lasting(), &file->insertions, {file->tokens.at[after].end, text});
}

/* A prototype that leaves a parameter unnamed is given the definition's name for it. */
static const char *name_param(struct patched_file *file, uint32_t first, uint32_t end,
                              const char *wanted, bool is_meant)
{
    uint32_t name = find_param_name(file, first, find_sign(file, first, ",["));
    if (first >= end || find_sign(file, first, ",(") < find_sign(file, first, ",*"))
        return NULL;
    if (name < end && sign_at(file, name) == 'w')
        return token_text(file, name);
    void **slot = map_slot(file->given_names, &file->tokens.at[name]);
    if (!*slot && is_meant && wanted) {
        insert(file, name - 1,
               sign_at(file, name - 1) == '*' ? wanted : text_format(" %s", wanted));
        *slot = (void *)wanted;
    }
    return *slot ? *slot : wanted;
}

static bool name_params(struct patched_file *file, const struct proposal *proposal,
                        uint32_t opening, const char **names, bool is_meant)
{
    decl_list params = type_members(proposal->signature);
    uint32_t first = opening + 1, last = opening ? closing(file, opening) : 0;
    for (uint32_t i = 0; i < params.count; i++) {
        uint32_t end = first < last ? find_sign(file, first, ",") : first;
        if (proposal_names_param(proposal, i) &&
            !(names[i] = name_param(file, first, end, params.at[i]->name, is_meant)))
            return false;
        first = end + 1;
    }
    return true;
}

/* Narrows a function's DECLARATOR to that of its parameter NUMBER, which is `(*name)(...)`. */
static bool enter_param(const struct patched_file *file, struct declarator *declarator,
                        int64_t number)
{
    uint32_t at = declarator->params;
    for (; at && number && sign_at(file, at = find_sign(file, at + 1, ",")) == ','; number--)
        continue;
    at = at && !number ? find_sign(file, at + 1, ",(") : 0;
    if (!at || sign_at(file, at) != '(' || sign_at(file, at + 1) != '*' ||
        sign_at(file, closing(file, at) + 1) != '(')
        return false;
    declarator->params = closing(file, at) + 1;
    declarator->last = closing(file, declarator->params);
    return true;
}

/* A second lock joins the annotation before it, if that is of the same kind. */
static void insert_annotation(struct patched_file *file, uint32_t after,
                              const struct proposal *proposal, const char *text)
{
    enum { LOOK_BACK = 8 };
    size_t opening = strlen(proposal->macro) + 1;
    bool takes_list = proposal->signature && !proposal->clause.tested;
    for (uint32_t i = file->insertions.count;
         takes_list && i-- > 0 && file->insertions.count - i <= LOOK_BACK;) {
        struct insertion *other = &file->insertions.at[i];
        if (other->offset == file->tokens.at[after].end &&
            strncmp(other->text + 1, text, opening) == 0) {
            other->text =
                text_format("%.*s, %s", (int)strlen(other->text) - 1, other->text, text + opening);
            return;
        }
    }
    insert(file, after, text_format(" %s", text));
}

const char *place_proposal(struct patched_file *file, const struct proposal *proposal,
                           bool is_meant)
{
    struct declarator declarator;
    const char *reason = find_declarator(file, proposal, &declarator);
    const char **names = NULL;
    if (!reason && proposal->param && !enter_param(file, &declarator, proposal->param->number))
        reason = "the type of its callback is not spelt out";
    if (!reason && proposal->signature) {
        names = NEW_ARRAY(lasting(), const char *, type_members(proposal->signature).count);
        if (!name_params(file, proposal, declarator.params, names, false))
            reason = "its declaration does not spell out the parameters";
        else
            name_params(file, proposal, declarator.params, names, is_meant);
    }
    if (!reason && is_meant)
        insert_annotation(file, declarator.last, proposal, spell_proposal(proposal, names));
    return reason;
}

/* ---- The #include ---- */

static bool is_directive(const struct directive *directive, const char *name)
{
    return starts_with(directive->text, name);
}

/* How many directives open the file with a guard against a second inclusion. */
static uint32_t guard_length(const struct patched_file *file)
{
    const struct directive *first = file->directives.at;
    if (file->directives.count && !first->next_token && is_directive(first, "pragma once"))
        return 1;
    if (file->directives.count < 3 || first[1].next_token || !is_directive(first, "if") ||
        !is_directive(first + 1, "define"))
        return 0;
    /* `#ifndef _GNU_SOURCE` starts the same way, but ends before the code does. */
    int depth = 0;
    list_each (directive, file->directives) {
        depth += is_directive(directive, "if") - is_directive(directive, "endif");
        if (!depth || (depth == 1 && is_directive(directive, "el")))
            return directive->next_token == file->tokens.count ? 2 : 0;
    }
    return 0;
}

static bool includes_annotations(const struct patched_file *file, const struct directive *directive)
{
    const char *end = file->source->text + directive->end;
    const char *name = memmem(directive->text, end - directive->text, "annotations.h", 13);
    return name && is_one_of(name[-1], "\"</");
}

static const char *line_end_of(const struct source *source)
{
    const char *end = strpbrk(source->text, "\r\n");
    return !end || *end == '\n' ? "\n" : end[1] == '\n' ? "\r\n" : "\r";
}

/* The start of the line on which the code begins, or of the comment that leads up to it. */
static size_t start_of_code(const struct patched_file *file)
{
    const struct source *source = file->source;
    size_t first = file->tokens.at[0].start, start = source->lines.at[0];
    if (file->directives.count && file->directives.at[0].start < first)
        first = file->directives.at[0].start;
    const char *text = source->text + start;
    const char *close = strncmp(text, "/*", 2) == 0 ? strstr(text, "*/") : NULL;
    if (!close || close[2 + strspn(close + 2, " \t")] > '\r')
        return start;
    /* After the comment that heads the file. */
    list_each (line, source->lines)
        if (*line > (size_t)(close - source->text) && *line <= first)
            return *line;
    return start;
}

/* A file that uses a macro, with no #include or #if amid its code, has them throughout. */
static bool uses_annotations(const struct patched_file *file)
{
    list_each (directive, file->directives)
        if (directive->next_token &&
            (is_directive(directive, "include") || is_directive(directive, "if")))
            return false;
    for (uint32_t i = 0; i < file->tokens.count; i++) {
        if (!starts_with(file->source->text + file->tokens.at[i].start, "RT_"))
            continue;
        for (int kind = 0; kind < AN_COUNT; kind++)
            if (strcmp(token_text(file, i), annotation_forms[kind].macro) == 0)
                return true;
    }
    return false;
}

void place_include(struct patched_file *file, const char *header)
{
    if (uses_annotations(file))
        return;
    uint32_t guard = guard_length(file);
    const struct directive *last = guard ? &file->directives.at[guard - 1] : NULL;
    int depth = 0;
    for (uint32_t i = guard; i < file->directives.count; i++) {
        const struct directive *directive = &file->directives.at[i];
        depth += is_directive(directive, "if") - is_directive(directive, "endif");
        if (!depth && is_directive(directive, "include") && includes_annotations(file, directive) &&
            !directive->next_token)
            return;
        if (!depth && is_directive(directive, "include") && !directive->next_token)
            last = directive;
    }
    const char *end = line_end_of(file->source);
    const char *gap = last && is_directive(last, "include") ? "" : end;
    size_t offset = last ? last->end : start_of_code(file);
    bool is_at_top = offset == file->source->lines.at[0];
    list_push(lasting(), &file->insertions,
              {offset, text_format("%s#include %s%s%s", is_at_top ? "" : gap, header, end,
                                   is_at_top ? gap : "")});
}
