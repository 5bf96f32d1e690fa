/* Library functions that move pointers or order threads. What they read and write is the checker's
   business, and is in the steps already. */
#include "library.h"
#include "../../plugin/annotations/known.h"

#include <fnmatch.h>
#include <string.h>

/* The first pattern that fits decides. */
static const struct {
    const char *pattern;
    enum library_role role;
} roles[] = {
    {"@(malloc|calloc|aligned_alloc|alloca*|memalign|valloc|mmap?(64)|str?(n)dup)",
     LIBRARY_ALLOCATE},
    {"posix_memalign", LIBRARY_ALLOCATE_INTO},
    {"?(g_)realloc?(array)", LIBRARY_REALLOCATE},
    {"?(g_)free", LIBRARY_FREE},
    {"?(__)mem@(cpy|move)?(_chk)", LIBRARY_COPY},
    {"?(__)@(memset|st[rp]?(n)cpy|str?(n)cat|fgets)?(_chk)", LIBRARY_FIRST_ARGUMENT},
    {"@(str?(r)chr|mem?(r)chr|strstr|strpbrk|assume_aligned|expect)", LIBRARY_FIRST_ARGUMENT},
    {"@(strtok|localtime|gmtime|ctime|asctime|gethostbyname|gethostbyaddr|getpwnam|getpwuid|"
     "getgrnam|getgrgid|?([dlm])rand48|hsearch|getopt|ttyname)",
     LIBRARY_HIDDEN_STATE},
    {"@(pthread_setspecific|tss_set)", LIBRARY_SET_SPECIFIC},
    {"@(pthread_getspecific|tss_get)", LIBRARY_GET_SPECIFIC},
    {"__atomic_load*", LIBRARY_ATOMIC_LOAD},
    {"@(__atomic_store|__atomic_clear|__sync_lock_release)*", LIBRARY_ATOMIC_STORE},
    {"@(__atomic_exchange|__atomic_test_and_set|__sync_lock_test_and_set)*",
     LIBRARY_ATOMIC_EXCHANGE},
    {"@(__atomic_compare_exchange|__sync_*_compare_and_swap)*", LIBRARY_ATOMIC_COMPARE},
    {"__@(atomic|sync)_*sub*", LIBRARY_ATOMIC_SUBTRACT},
    {"__@(atomic|sync)_*fetch*", LIBRARY_ATOMIC_UPDATE},
    {"@(pthread_mutex|pthread_spin|mtx|g_mutex|uv_mutex)_lock", LIBRARY_LOCK},
    {"@(pthread_mutex|pthread_spin|mtx|g_mutex|uv_mutex)_unlock", LIBRARY_UNLOCK},
    {"?(uv_)sem_init", LIBRARY_SEMAPHORE_INIT},
    {"?(uv_)sem_?(timed|try|clock)wait", LIBRARY_SEMAPHORE_WAIT},
    {"?(uv_)sem_post", LIBRARY_SEMAPHORE_POST},
    {"@(pthread|uv)_barrier_wait", LIBRARY_BARRIER},
    {"@(pthread_cond|cnd|g_cond|uv_cond)_*wait*", LIBRARY_CONDITION_WAIT},
};

static enum library_role role_by_name(const char *name)
{
    name = without_start(name, "__builtin_");
    for (size_t i = 0; i < COUNT_OF(roles); i++)
        if (fnmatch(roles[i].pattern, name, FNM_EXTMATCH) == 0)
            return roles[i].role;
    return LIBRARY_OTHER;
}

const struct ir_function *callee_of(const struct ir_insn *insn)
{
    return insn && insn->opcode == IR_CALL ? term_function(insn->address) : NULL;
}

bool calls_library(const struct ir_insn *insn)
{
    const struct ir_function *callee = callee_of(insn);
    return callee && !is_in_view(callee);
}

enum library_role library_role(const struct ir_insn *insn)
{
    static struct map *known;
    const struct ir_function *callee = callee_of(insn);
    if (!callee || (callee->body && !callee->decl->in_system_header))
        return LIBRARY_OTHER;
    if (!known)
        known = map_new(lasting());
    void **slot = map_slot(known, callee);
    if (!*slot)
        *slot = arena_copy(lasting(), &(enum library_role){role_by_name(callee->decl->name)},
                           sizeof(enum library_role));
    return *(enum library_role *)*slot;
}

bool is_allocation(const struct ir_insn *insn)
{
    const struct ir_function *callee = callee_of(insn);
    enum library_role role = library_role(insn);
    return callee && (callee->allocates || role == LIBRARY_ALLOCATE || role == LIBRARY_REALLOCATE);
}

term call_argument(const struct ir_insn *insn, uint32_t index)
{
    return index < insn->arguments.count ? insn->arguments.at[index] : NULL;
}

term spawn_argument(const struct ir_insn *insn)
{
    const struct ir_function *callee = callee_of(insn);
    return callee && callee->known ? known_argument(callee->known, insn->arguments, 'x') : NULL;
}
