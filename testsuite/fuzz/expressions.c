/* Fuzzes the parser of lock expressions: expressions SEED COUNT.

   Each round writes a valid lock of `struct node *f(struct node *p, long i)`. It must parse, and so
   must its spelling, to the same lock. The text is then damaged, and must only be read safely. */
#include "../../plugin/annotations/expression.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static struct ir_type number = {.kind = IR_SCALAR, .name = "long", .size = 8};
static struct ir_type mutex = {.kind = IR_UNION, .lock = LOCK_MUTEX, .name = "mutex", .size = 40};
static struct ir_type stripes = {.kind = IR_ARRAY, .target = &mutex, .size = 160};
static struct ir_type node = {.kind = IR_STRUCT, .name = "node", .is_tagged = true, .size = 216};
static struct ir_type pointer = {.kind = IR_POINTER, .target = &node, .size = 8};
static struct ir_type signature = {.kind = IR_FUNCTION, .target = &pointer};
static struct ir_type lock_pointer = {.kind = IR_POINTER, .target = &mutex, .size = 8};
static struct ir_type getter = {.kind = IR_FUNCTION, .target = &lock_pointer};
static struct ir_annotation annotation;

static struct ir_decl *declare(decl_list *list, enum ir_decl_kind kind, const char *name,
                               struct ir_type *type)
{
    struct ir_decl decl = {.kind = kind, .name = name, .type = type, .number = list->count};
    list_push(lasting(), list, arena_copy(lasting(), &decl, sizeof decl));
    return list->at[list->count - 1];
}

static void declare_field(const char *name, struct ir_type *type, int64_t offset)
{
    struct ir_decl *field = declare(&node.members, IR_FIELD, name, type);
    field->parent = &node;
    field->bit_offset = 8 * offset;
    field->bit_size = 8 * type->size;
}

static void declare_all(void)
{
    declare_field("key", &number, 0);
    declare_field("next", &pointer, 8);
    declare_field("mu", &mutex, 16);
    declare_field("stripes", &stripes, 56);
    declare(&signature.members, IR_PARAM, "p", &pointer);
    declare(&signature.members, IR_PARAM, "i", &number);
    list_push(lasting(), &annotation.params, "p");
    list_push(lasting(), &annotation.params, "i");
    declare(&annotation.visible, IR_GLOBAL, "root", &node);
    declare(&annotation.visible, IR_ENUMERATOR, "ONE", &number);
    declare(&annotation.visible, IR_TYPEDEF, "node_t", &node);
    declare(&annotation.visible, IR_ROUTINE, "getter", &getter);
}

static term returned_lock(struct ir_decl *routine)
{
    (void)routine;
    return term_field(term_param(0), node.members.at[2]);
}

/* In a rule, P stands for a pointer to a node, and I for an integer. The first rules are leaves. */
static const char *const locks[] = {"P->mu",        "&P->mu", "(*P).stripes[I]", "P->stripes + (I)",
                                    "getter(P, I)", "P[I].mu"};
static const char *const pointers[] = {"p",       "(&root)",       "return",
                                       "P->next", "((node_t *)P)", "((const struct node *)P)",
                                       "(&*P)",   "(P + (I))"};
static const char *const integers[] = {"i",         "3u",       "ONE",   "P->key",
                                       "(I) % 4",   "I + I",    "I - I", "(I) * 3",
                                       "(I) & 0x7", "(I) >> 1", "-(I)",  "sizeof *P"};
enum { LEAVES = 3 };

static const char *expand(const char *rule, int depth)
{
    const char *text = "";
    for (; *rule; rule++) {
        size_t choices = !depth ? LEAVES : *rule == 'P' ? COUNT_OF(pointers) : COUNT_OF(integers);
        if (*rule == 'P' || *rule == 'I')
            text = text_format(
                "%s%s", text,
                expand((*rule == 'P' ? pointers : integers)[rand() % choices], depth - 1));
        else
            text = text_format("%s%c", text, *rule);
    }
    return text;
}

static const char *damage(const char *text)
{
    static const char *const scraps[] = {"(",
                                         ")",
                                         "[",
                                         "]",
                                         "->",
                                         ".",
                                         "*",
                                         "&",
                                         ",",
                                         "-",
                                         "!",
                                         " ",
                                         "/ 0",
                                         "% -1",
                                         "<< 64",
                                         "<< -1",
                                         "== 1",
                                         "&&",
                                         "9223372036854775808",
                                         "99999999999999999999999",
                                         "0x",
                                         "struct ",
                                         "void ",
                                         "sizeof ",
                                         "__builtin_offsetof(node_t, ",
                                         "getter(",
                                         "\xc3\xa9",
                                         "\xff",
                                         "\\u00e9",
                                         "\"",
                                         "mux"};
    int length = (int)strlen(text), at = rand() % (length + 1), cut = rand() % 4 ? 0 : rand() % 6;
    const char *scrap = scraps[rand() % COUNT_OF(scraps)];
    for (int doublings = rand() % 50 ? 0 : 10; doublings--;)
        scrap = text_format("%s%s", scrap, scrap);
    return text_format("%.*s%s%s", at, text, scrap, at + cut < length ? text + at + cut : "");
}

/* The text gets an allocation of its own, so that ASan sees a read past its end. */
static term parse(const char *text)
{
    struct scope scope = {
        .annotation = &annotation, .signature = &signature, .returned_lock = returned_lock};
    operand_list operands = {0};
    char *copy = strdup(text);
    annotation.text = copy;
    term lock = parse_operands(&scope, &operands) ? NULL : operand_lock(operands.at[0]);
    free(copy);
    return lock;
}

static const char *spell(term lock)
{
    term names[] = {term_named(term_param(0), signature.members.at[0]),
                    term_named(term_param(1), signature.members.at[1])};
    return spell_lock(term_substitute(lock, names, COUNT_OF(names)));
}

int main(int argc, char **argv)
{
    int count = argc == 3 ? atoi(argv[2]) : 0, accepted = 0;
    srand(count ? atoi(argv[1]) : 0);
    declare_all();
    for (int round = 0; round < count; round++) {
        const char *text = expand(locks[rand() % COUNT_OF(locks)], 2);
        term lock = parse(text), again = lock ? parse(spell(lock)) : NULL;
        if (!again || !term_same(lock, again)) {
            printf("'%s' is read as '%s'\n", text, lock ? spell(lock) : "nothing");
            return 1;
        }
        for (int times = 1 + rand() % 3; times--;)
            text = damage(text);
        lock = parse(text);
        accepted += lock && *spell(lock);
    }
    printf("%d valid; of the damaged, %d accepted and %d refused\n", count, accepted,
           count - accepted);
    return 0;
}
