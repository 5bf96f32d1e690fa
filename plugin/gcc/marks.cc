/* Where RT_UNCHECKED and RT_REBIND stand. They leave the expression alone, so it is found by its
   location: one that came out of that macro, or in preprocessed text one between the two pragmas.
   A bare variable has no location in C, and an argument is given that of its call; those are found
   by name and line. */
#include "adapter.h"

struct mark {
    mark_kind kind;
    const char *text;
    location_t begin, end;
};

static const char *const macro_names[] = {"RT_UNCHECKED", "RT_REBIND"};
static vec<mark> marks; /* In the order of the file. */
static vec<unsigned> open_marks;

void open_mark(mark_kind kind, const char *text, location_t location)
{
    open_marks.safe_push(marks.length());
    marks.safe_push({kind, text, location, location});
}

void close_mark(location_t location)
{
    if (!open_marks.is_empty())
        marks[open_marks.pop()].end = location;
}

enum saved_slot { SAVED_KIND, SAVED_TEXT, SAVED_BEGIN, SAVED_END, SAVED_SLOTS };

tree save_marks()
{
    tree saved = make_tree_vec(marks.length() * SAVED_SLOTS);
    for (unsigned i = 0; i < marks.length(); i++) {
        tree *slots = &TREE_VEC_ELT(saved, i * SAVED_SLOTS);
        slots[SAVED_KIND] = size_int(marks[i].kind);
        slots[SAVED_TEXT] = get_identifier(marks[i].text);
        slots[SAVED_BEGIN] = build_int_cstu(long_long_unsigned_type_node, marks[i].begin);
        slots[SAVED_END] = build_int_cstu(long_long_unsigned_type_node, marks[i].end);
    }
    return saved;
}

void restore_marks(tree saved)
{
    for (int i = 0; i < TREE_VEC_LENGTH(saved); i += SAVED_SLOTS) {
        const tree *slots = &TREE_VEC_ELT(saved, i);
        open_mark((mark_kind)tree_to_uhwi(slots[SAVED_KIND]), IDENTIFIER_POINTER(slots[SAVED_TEXT]),
                  tree_to_uhwi(slots[SAVED_BEGIN]));
        close_mark(tree_to_uhwi(slots[SAVED_END]));
    }
}

static unsigned first_mark_after(location_t location)
{
    unsigned low = 0, high = marks.length();
    while (low < high) {
        unsigned middle = (low + high) / 2;
        if (marks[middle].begin > location)
            high = middle;
        else
            low = middle + 1;
    }
    return low;
}

bool is_marked(mark_kind kind, location_t location)
{
    enum { DEEPEST_NESTING = 4 };
    if (marks.is_empty())
        return false;
    location = get_pure_location(location);
    while (linemap_location_from_macro_expansion_p(line_table, location)) {
        const line_map_macro *map = linemap_check_macro(linemap_lookup(line_table, location));
        if (strcmp(linemap_map_get_macro_name(map), macro_names[kind]) == 0)
            return true;
        location = get_pure_location(
            linemap_macro_map_loc_unwind_toward_spelling(line_table, map, location));
    }
    unsigned after = first_mark_after(location);
    for (unsigned i = after; i-- > 0 && after - i <= DEEPEST_NESTING;)
        if (marks[i].kind == kind && location < marks[i].end &&
            cpp_get_options(parse_in)->preprocessed)
            return true;
    return false;
}

static int line_of(location_t location)
{
    return expand_location(location).line;
}

enum { ONE_LINE_OFF = 3 };

/* How badly INSN fits as the use of a variable that MARK wraps; smaller is better. */
static int misfit(const ir_insn &insn, const mark &wrapping)
{
    int line = line_of(wrapping.begin), start = line_of(get_start(insn.site)),
        finish = line_of(get_finish(insn.site));
    if (start > line)
        return INT_MAX;
    bool is_spelt_alike =
        insn.address->kind == TERM_GLOBAL || strstr(wrapping.text, spell_object(insn.address));
    return ONE_LINE_OFF * (finish >= line ? 0 : line - finish) + !insn.is_unchecked +
           !is_spelt_alike;
}

static void claim_use(const vec<ir_insn *> &uses, hash_set<ir_insn *> *claimed,
                      const mark &wrapping, const char *name, size_t length, bool is_member)
{

    ir_insn *best = nullptr;
    for (ir_insn *use : uses) {
        const ir_decl *used = term_decl(use->address);
        if ((used->kind == IR_FIELD) == is_member && strncmp(used->name, name, length) == 0 &&
            !used->name[length] && !claimed->contains(use) &&
            misfit(*use, wrapping) < (best ? misfit(*best, wrapping) : 2 * ONE_LINE_OFF))
            best = use;
    }
    /* In `RT_UNCHECKED (n)++`, one mention is a read and a write. */
    for (ir_insn *use : uses)
        if (best && (use == best || (use->opcode == IR_WRITE && use->site == best->site &&
                                     term_same(use->address, best->address)))) {
            use->is_unchecked = true;
            claimed->add(use);
        }
}

/* In `f (RT_UNCHECKED (s->text))` the access is F's, so the pointer is made one of unknown origin.
 */
static void hide_argument(const vec<ir_insn *> &uses, const mark &wrapping)
{
    const char *text = wrapping.text + (*wrapping.text == '&');
    for (ir_insn *use : uses)
        for (uint32_t i = 0; use->opcode == IR_CALL && i < use->arguments.count; i++) {
            term &argument = use->arguments.at[i];
            if (argument && term_decl(argument) && misfit(*use, wrapping) < ONE_LINE_OFF &&
                strcmp(spell_object(argument), text) == 0) {
                argument = term_var(use->var, term_constant(i + 1));
                return;
            }
        }
}

static location_t in_file(location_t location)
{
    return get_pure_location(outermost_use(location));
}

/* The marks from FIRST to below LAST are those in FUNCTION. */
static void find_range(tree function, unsigned *first, unsigned *last)
{
    /* A pragma's location is the start of its line. */
    location_t start = in_file(DECL_SOURCE_LOCATION(function));
    *first = first_mark_after(start);
    *last = first_mark_after(in_file(DECL_STRUCT_FUNCTION(function)->function_end_locus));
    while (*first && line_of(marks[*first - 1].begin) == line_of(start))
        --*first;
}

void find_marks(mark_kind kind, function *fn, vec<marked_text> *found)
{
    unsigned first = 0, last = 0;
    if (!marks.is_empty())
        find_range(fn->decl, &first, &last);
    for (unsigned i = first; i < last; i++)
        if (marks[i].kind == kind)
            found->safe_push({marks[i].text, line_of(marks[i].begin)});
}

bool has_marks(mark_kind kind, function *fn)
{
    auto_vec<marked_text> found;
    find_marks(kind, fn, &found);
    return !found.is_empty();
}

/* For each line that has a mark, the uses that are near enough to fit it. */
typedef hash_map<int_hash<int, -1, -2>, auto_vec<ir_insn *>> uses_by_line;

static void note_use(uses_by_line *nearby, ir_insn *use)
{
    enum { LONGEST_EXPRESSION = 1000 };
    int start = line_of(get_start(use->site)), finish = line_of(get_finish(use->site));
    for (int line = start; line <= MIN(MAX(start, finish), start + LONGEST_EXPRESSION) + 1; line++)
        if (auto_vec<ir_insn *> *uses = nearby->get(line))
            uses->safe_push(use);
}

void mark_bare_variables(tree function, ir_body *body)
{
    if (marks.is_empty())
        return;
    unsigned first, last;
    find_range(function, &first, &last);
    if (first == last)
        return;
    uses_by_line nearby;
    hash_set<ir_insn *> claimed;
    for (unsigned i = first; i < last; i++)
        nearby.get_or_insert(line_of(marks[i].begin));
    list_each (block, body->blocks)
        list_each (insn, block->insns)
            if (insn->opcode <= IR_CALL && term_decl(insn->address) &&
                term_decl(insn->address)->name)
                note_use(&nearby, insn);
    for (unsigned i = first; i < last; i++) {
        if (marks[i].kind != MARK_UNCHECKED)
            continue;
        const vec<ir_insn *> &uses = *nearby.get(line_of(marks[i].begin));
        hide_argument(uses, marks[i]);
        for (const char *at = marks[i].text; *at;) {
            size_t length = identifier_length(at);
            bool is_member =
                at > marks[i].text &&
                (at[-1] == '.' || (at[-1] == '>' && at - 1 > marks[i].text && at[-2] == '-'));
            if (length)
                claim_use(uses, &claimed, marks[i], at, length, is_member);
            at += length ? length : 1;
        }
    }
}
