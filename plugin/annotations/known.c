/* The table of lock, thread and library functions, and of lock types. Adding an API is adding
   rows; contract.c and call.c give the roles their meaning. */
#include "known.h"
#include "annotation.h"
#include "../solver/effects.h"

#include <errno.h>
#include <libiberty/safe-ctype.h>
#include <string.h>
#include <strings.h>
#include <threads.h>

static const struct known_function functions[] = {
    /* POSIX */
    {"pthread_mutex_lock", KNOWN_LOCK_0, "l", MODE_EXCLUSIVE},
    {"pthread_spin_lock", KNOWN_LOCK_0, "l", MODE_EXCLUSIVE},
    {"pthread_rwlock_wrlock", KNOWN_LOCK_0, "l", MODE_EXCLUSIVE},
    {"pthread_rwlock_rdlock", KNOWN_LOCK_0, "l", MODE_SHARED},
    {"pthread_mutex_trylock", KNOWN_TRY_0, "l", MODE_EXCLUSIVE},
    {"pthread_spin_trylock", KNOWN_TRY_0, "l", MODE_EXCLUSIVE},
    {"pthread_rwlock_trywrlock", KNOWN_TRY_0, "l", MODE_EXCLUSIVE},
    {"pthread_rwlock_tryrdlock", KNOWN_TRY_0, "l", MODE_SHARED},
    {"pthread_mutex_timedlock", KNOWN_TIMED_0, "lr", MODE_EXCLUSIVE},
    {"pthread_mutex_clocklock", KNOWN_TIMED_0, "lr", MODE_EXCLUSIVE},
    {"pthread_rwlock_timedwrlock", KNOWN_TIMED_0, "lr", MODE_EXCLUSIVE},
    {"pthread_rwlock_clockwrlock", KNOWN_TIMED_0, "lr", MODE_EXCLUSIVE},
    {"pthread_rwlock_timedrdlock", KNOWN_TIMED_0, "lr", MODE_SHARED},
    {"pthread_rwlock_clockrdlock", KNOWN_TIMED_0, "lr", MODE_SHARED},
    {"pthread_mutex_unlock", KNOWN_UNLOCK, "l", MODE_EITHER},
    {"pthread_spin_unlock", KNOWN_UNLOCK, "l", MODE_EITHER},
    {"pthread_rwlock_unlock", KNOWN_UNLOCK, "l", MODE_EITHER},
    {"pthread_cond_wait", KNOWN_WAIT, "-lr", MODE_EXCLUSIVE},
    {"pthread_cond_timedwait", KNOWN_WAIT, "-lr", MODE_EXCLUSIVE},
    {"pthread_cond_clockwait", KNOWN_WAIT, "-lr", MODE_EXCLUSIVE},
    {"pthread_mutex_init", KNOWN_INIT, "lk", 0},
    {"pthread_rwlock_init", KNOWN_INIT, "lk", 0},
    {"pthread_spin_init", KNOWN_INIT, "l-", 0},
    {"pthread_mutex_destroy", KNOWN_DESTROY, "l", 0},
    {"pthread_rwlock_destroy", KNOWN_DESTROY, "l", 0},
    {"pthread_spin_destroy", KNOWN_DESTROY, "l", 0},
    {"pthread_mutexattr_settype", KNOWN_SET_MUTEX_TYPE, "lk", 0},
    {"pthread_rwlockattr_setkind_np", KNOWN_SET_RWLOCK_KIND, "lk", 0},
    {"pthread_create", KNOWN_SPAWN, "trex", 0},
    {"pthread_join", KNOWN_JOIN, "tw", 0},
    {"pthread_exit", KNOWN_END_THREAD, "-", 0},
    {"pthread_once", KNOWN_ONCE, "fc", 0},
    {"pthread_atfork", KNOWN_AROUND_FORK, "-", 0},
    {"pthread_barrier_wait", KNOWN_SYNCHRONIZE, "-", 0},
    {"sem_wait", KNOWN_SYNCHRONIZE, "-", 0},
    {"sem_timedwait", KNOWN_SYNCHRONIZE, "-", 0},
    {"sem_trywait", KNOWN_SYNCHRONIZE, "-", 0},
    {"sem_post", KNOWN_SYNCHRONIZE, "-", 0},
    {"__sigsetjmp_cancel", KNOWN_ZERO, "-", 0},
    {"__pthread_cleanup_routine", KNOWN_CLEANUP_FRAME, "-", 0},
    /* C11 */
    {"mtx_lock", KNOWN_LOCK_0, "l", MODE_EXCLUSIVE},
    {"mtx_trylock", KNOWN_TRY_0, "l", MODE_EXCLUSIVE},
    {"mtx_timedlock", KNOWN_TIMED_0, "lr", MODE_EXCLUSIVE},
    {"mtx_unlock", KNOWN_UNLOCK, "l", MODE_EITHER},
    {"cnd_wait", KNOWN_WAIT, "-lr", MODE_EXCLUSIVE},
    {"cnd_timedwait", KNOWN_WAIT, "-lr", MODE_EXCLUSIVE},
    {"mtx_init", KNOWN_INIT, "lk", 0},
    {"mtx_destroy", KNOWN_DESTROY, "l", 0},
    {"thrd_create", KNOWN_SPAWN, "tex", 0},
    {"thrd_exit", KNOWN_END_THREAD, "-", 0},
    {"thrd_join", KNOWN_JOIN, "tw", 0},
    {"call_once", KNOWN_ONCE, "fc", 0},
    /* OpenMP */
    {"omp_set_lock", KNOWN_LOCK, "l", MODE_EXCLUSIVE},
    {"omp_set_nest_lock", KNOWN_LOCK, "l", MODE_EXCLUSIVE},
    {"omp_test_lock", KNOWN_TRY_TRUE, "l", MODE_EXCLUSIVE},
    {"omp_test_nest_lock", KNOWN_TRY_TRUE, "l", MODE_EXCLUSIVE},
    {"omp_unset_lock", KNOWN_UNLOCK, "l", MODE_EITHER},
    {"omp_unset_nest_lock", KNOWN_UNLOCK, "l", MODE_EITHER},
    {"omp_init_lock", KNOWN_INIT, "l-", 0},
    {"omp_init_lock_with_hint", KNOWN_INIT, "l-", 0},
    {"omp_init_nest_lock", KNOWN_INIT, "l-", 0},
    {"omp_init_nest_lock_with_hint", KNOWN_INIT, "l-", 0},
    {"omp_destroy_lock", KNOWN_DESTROY, "l", 0},
    {"omp_destroy_nest_lock", KNOWN_DESTROY, "l", 0},
    /* GLib */
    {"g_mutex_lock", KNOWN_LOCK, "l", MODE_EXCLUSIVE},
    {"g_rec_mutex_lock", KNOWN_LOCK, "l", MODE_EXCLUSIVE},
    {"g_rw_lock_writer_lock", KNOWN_LOCK, "l", MODE_EXCLUSIVE},
    {"g_rw_lock_reader_lock", KNOWN_LOCK, "l", MODE_SHARED},
    {"g_mutex_trylock", KNOWN_TRY_TRUE, "l", MODE_EXCLUSIVE},
    {"g_rec_mutex_trylock", KNOWN_TRY_TRUE, "l", MODE_EXCLUSIVE},
    {"g_rw_lock_writer_trylock", KNOWN_TRY_TRUE, "l", MODE_EXCLUSIVE},
    {"g_rw_lock_reader_trylock", KNOWN_TRY_TRUE, "l", MODE_SHARED},
    {"g_mutex_unlock", KNOWN_UNLOCK, "l", MODE_EITHER},
    {"g_rec_mutex_unlock", KNOWN_UNLOCK, "l", MODE_EITHER},
    {"g_rw_lock_writer_unlock", KNOWN_UNLOCK, "l", MODE_EXCLUSIVE},
    {"g_rw_lock_reader_unlock", KNOWN_UNLOCK, "l", MODE_SHARED},
    {"g_cond_wait", KNOWN_WAIT, "-l-", MODE_EXCLUSIVE},
    {"g_cond_wait_until", KNOWN_WAIT, "-l-", MODE_EXCLUSIVE},
    {"g_mutex_init", KNOWN_INIT, "l", 0},
    {"g_rec_mutex_init", KNOWN_INIT, "l", 0},
    {"g_rw_lock_init", KNOWN_INIT, "l", 0},
    {"g_mutex_clear", KNOWN_DESTROY, "l", 0},
    {"g_rec_mutex_clear", KNOWN_DESTROY, "l", 0},
    {"g_rw_lock_clear", KNOWN_DESTROY, "l", 0},
    {"g_thread_new", KNOWN_SPAWN, "rex-", 0},
    {"g_thread_try_new", KNOWN_SPAWN, "rex-", 0},
    {"g_thread_join", KNOWN_JOIN, "t", 0},
    {"g_free", KNOWN_FREE, "w", 0},
    /* libuv */
    {"uv_mutex_lock", KNOWN_LOCK, "l", MODE_EXCLUSIVE},
    {"uv_rwlock_wrlock", KNOWN_LOCK, "l", MODE_EXCLUSIVE},
    {"uv_rwlock_rdlock", KNOWN_LOCK, "l", MODE_SHARED},
    {"uv_mutex_trylock", KNOWN_TRY_0, "l", MODE_EXCLUSIVE},
    {"uv_rwlock_trywrlock", KNOWN_TRY_0, "l", MODE_EXCLUSIVE},
    {"uv_rwlock_tryrdlock", KNOWN_TRY_0, "l", MODE_SHARED},
    {"uv_mutex_unlock", KNOWN_UNLOCK, "l", MODE_EITHER},
    {"uv_rwlock_wrunlock", KNOWN_UNLOCK, "l", MODE_EXCLUSIVE},
    {"uv_rwlock_rdunlock", KNOWN_UNLOCK, "l", MODE_SHARED},
    {"uv_cond_wait", KNOWN_WAIT, "-l-", MODE_EXCLUSIVE},
    {"uv_cond_timedwait", KNOWN_WAIT, "-l-", MODE_EXCLUSIVE},
    {"uv_mutex_init", KNOWN_INIT, "l", 0},
    {"uv_rwlock_init", KNOWN_INIT, "l", 0},
    {"uv_mutex_init_recursive", KNOWN_INIT_RECURSIVE, "l", 0},
    {"uv_mutex_destroy", KNOWN_DESTROY, "l", 0},
    {"uv_rwlock_destroy", KNOWN_DESTROY, "l", 0},
    {"uv_thread_create", KNOWN_SPAWN, "tex", 0},
    {"uv_thread_create_ex", KNOWN_SPAWN, "trex", 0},
    {"uv_thread_join", KNOWN_JOIN, "r", 0},
    {"uv_once", KNOWN_ONCE, "fc", 0},
    /* Win32 */
    {"EnterCriticalSection", KNOWN_LOCK, "l", MODE_EXCLUSIVE},
    {"AcquireSRWLockExclusive", KNOWN_LOCK, "l", MODE_EXCLUSIVE},
    {"AcquireSRWLockShared", KNOWN_LOCK, "l", MODE_SHARED},
    {"TryEnterCriticalSection", KNOWN_TRY_TRUE, "l", MODE_EXCLUSIVE},
    {"TryAcquireSRWLockExclusive", KNOWN_TRY_TRUE, "l", MODE_EXCLUSIVE},
    {"TryAcquireSRWLockShared", KNOWN_TRY_TRUE, "l", MODE_SHARED},
    {"LeaveCriticalSection", KNOWN_UNLOCK, "l", MODE_EITHER},
    {"ReleaseSRWLockExclusive", KNOWN_UNLOCK, "l", MODE_EXCLUSIVE},
    {"ReleaseSRWLockShared", KNOWN_UNLOCK, "l", MODE_SHARED},
    {"SleepConditionVariableCS", KNOWN_WAIT, "-l-", MODE_EXCLUSIVE},
    {"SleepConditionVariableSRW", KNOWN_WAIT, "-l-", MODE_SHARED},
    {"InitializeCriticalSection", KNOWN_INIT, "l", 0},
    {"InitializeCriticalSectionAndSpinCount", KNOWN_INIT, "l-", 0},
    {"InitializeCriticalSectionEx", KNOWN_INIT, "l-", 0},
    {"InitializeSRWLock", KNOWN_INIT, "l", 0},
    {"DeleteCriticalSection", KNOWN_DESTROY, "l", 0},
    {"CreateThread", KNOWN_SPAWN, "r-ex-w", 0},
    {"_beginthreadex", KNOWN_SPAWN, "r-ex-w", 0},
    {"WaitForSingleObject", KNOWN_JOIN, "t-", 0},
    /* Zephyr */
    {"k_mutex_lock", KNOWN_LOCK_0, "l-", MODE_EXCLUSIVE},
    {"k_spin_lock", KNOWN_LOCK, "l", MODE_EXCLUSIVE},
    {"k_spin_trylock", KNOWN_TRY_0, "lw", MODE_EXCLUSIVE},
    {"k_mutex_unlock", KNOWN_UNLOCK, "l", MODE_EITHER},
    {"k_spin_unlock", KNOWN_UNLOCK, "l-", MODE_EITHER},
    {"k_spin_release", KNOWN_UNLOCK, "l", MODE_EITHER},
    {"k_condvar_wait", KNOWN_WAIT, "-l-", MODE_EXCLUSIVE},
    {"k_mutex_init", KNOWN_INIT, "l", 0},
    /* FreeRTOS, by the names that locks/freertos.h gives to its takes */
    {"rt_freertos_take", KNOWN_LOCK_TRUE, "l-", MODE_EXCLUSIVE},
    {"rt_freertos_take_in_time", KNOWN_TIMED_TRUE, "l-", MODE_EXCLUSIVE},
    {"rt_freertos_take_at_once", KNOWN_TRY_TRUE, "l-", MODE_EXCLUSIVE},
    {"rt_freertos_retake", KNOWN_LOCK_TRUE, "l-", MODE_EXCLUSIVE},
    {"rt_freertos_retake_in_time", KNOWN_TIMED_TRUE, "l-", MODE_EXCLUSIVE},
    {"rt_freertos_retake_at_once", KNOWN_TRY_TRUE, "l-", MODE_EXCLUSIVE},
    /* The C library */
    {"malloc", KNOWN_ALLOCATE, "-", 0},
    {"calloc", KNOWN_ALLOCATE, "-", 0},
    {"realloc", KNOWN_ALLOCATE, "w-", 0},
    {"reallocarray", KNOWN_ALLOCATE, "w-", 0},
    {"aligned_alloc", KNOWN_ALLOCATE, "-", 0},
    {"posix_memalign", KNOWN_ALLOCATE_INTO, "w-", 0},
    {"alloca", KNOWN_ALLOCATE, "-", 0},
    {"alloca_with_align", KNOWN_ALLOCATE, "-", 0},
    {"free", KNOWN_FREE, "w", 0},
    {"memset", KNOWN_FIRST_ARGUMENT, "W-n-", 0},
    {"memcpy", KNOWN_FIRST_ARGUMENT, "WRn-", 0},
    {"memmove", KNOWN_FIRST_ARGUMENT, "WRn-", 0},
    {"bzero", KNOWN_PLAIN, "Wn-", 0},
    {"explicit_bzero", KNOWN_PLAIN, "Wn-", 0},
    {"memcmp", KNOWN_PLAIN, "RRn", 0},
    {"read", KNOWN_PLAIN, "-Wn-", 0},
    {"pread", KNOWN_PLAIN, "-Wn-", 0},
    {"recv", KNOWN_PLAIN, "-Wn-", 0},
    {"write", KNOWN_PLAIN, "-Rn-", 0},
    {"pwrite", KNOWN_PLAIN, "-Rn-", 0},
    {"send", KNOWN_PLAIN, "-Rn-", 0},
    {"fread", KNOWN_PLAIN, "W-", 0},
    {"fwrite", KNOWN_PLAIN, "R-", 0},
    {"strchr", KNOWN_SEARCH, "r", 0},
    {"strrchr", KNOWN_SEARCH, "r", 0},
    {"strstr", KNOWN_SEARCH, "r", 0},
    {"strpbrk", KNOWN_SEARCH, "r", 0},
    {"memchr", KNOWN_SEARCH, "r", 0},
    {"scanf", KNOWN_PLAIN, "rw", 0},
    {"sscanf", KNOWN_PLAIN, "rrw", 0},
    {"fscanf", KNOWN_PLAIN, "-rw", 0},
    {"qsort", KNOWN_PLAIN, "W--c-", 0},
    {"qsort_r", KNOWN_PLAIN, "W--c-", 0},
    {"bsearch", KNOWN_PLAIN, "rR--c", 0},
    {"tsearch", KNOWN_PLAIN, "rwc", 0},
    {"tdelete", KNOWN_PLAIN, "rwc", 0},
    {"tfind", KNOWN_PLAIN, "rrc", 0},
    {"twalk", KNOWN_PLAIN, "rc", 0},
    {"tdestroy", KNOWN_PLAIN, "wc", 0},
    {"ftw", KNOWN_PLAIN, "rc-", 0},
    {"nftw", KNOWN_PLAIN, "rc-", 0},
    {"scandir", KNOWN_PLAIN, "rwc", 0},
    /* GCC's own */
    {"expect", KNOWN_FIRST_ARGUMENT, "-", 0},
    {"expect_with_probability", KNOWN_FIRST_ARGUMENT, "-", 0},
    {"assume_aligned", KNOWN_FIRST_ARGUMENT, "-", 0},
    {"prefetch", KNOWN_PLAIN, "-", 0},
    {"object_size", KNOWN_PLAIN, "-", 0},
    {"dynamic_object_size", KNOWN_PLAIN, "-", 0},
    {"constant_p", KNOWN_PLAIN, "-", 0},
    {"__atomic_load", KNOWN_PLAIN, "aw", 0},
    {"__atomic_store", KNOWN_PLAIN, "Av", 0},
    {"__atomic_exchange", KNOWN_PLAIN, "Av", 0},
    {"__atomic_compare_exchange", KNOWN_PLAIN, "Awv-", 0},
};

static const struct known_function any_atomic = {"__atomic", KNOWN_PLAIN, "Av", 0},
                                   any_init = {"init", KNOWN_INIT, "l-", 0},
                                   any_recursive_init = {"init", KNOWN_INIT_RECURSIVE, "l-", 0},
                                   any_destroy = {"destroy", KNOWN_DESTROY, "l-", 0};

static const struct {
    const char *name;
    enum lock_kind kind;
} types[] = {
    {"pthread_mutex_t", LOCK_MUTEX},
    {"pthread_spinlock_t", LOCK_MUTEX},
    {"mtx_t", LOCK_MUTEX},
    {"omp_lock_t", LOCK_MUTEX},
    {"_GMutex", LOCK_MUTEX},
    {"omp_nest_lock_t", LOCK_RECURSIVE},
    {"_GRecMutex", LOCK_RECURSIVE},
    {"pthread_rwlock_t", LOCK_RWLOCK},
    {"_GRWLock", LOCK_RWLOCK},
    {"_RTL_CRITICAL_SECTION", LOCK_RECURSIVE},
    {"_RTL_SRWLOCK", LOCK_RWLOCK},
    {"k_mutex", LOCK_RECURSIVE},
    {"k_spinlock", LOCK_MUTEX},
    {"_RTL_CONDITION_VARIABLE", LOCK_OTHER_SYNC},
    {"k_condvar", LOCK_OTHER_SYNC},
    {"k_sem", LOCK_OTHER_SYNC},
    {"pthread_cond_t", LOCK_OTHER_SYNC},
    {"pthread_barrier_t", LOCK_OTHER_SYNC},
    {"pthread_once_t", LOCK_OTHER_SYNC},
    {"sem_t", LOCK_OTHER_SYNC},
    {"cnd_t", LOCK_OTHER_SYNC},
    {"once_flag", LOCK_OTHER_SYNC},
    {"atomic_flag", LOCK_OTHER_SYNC},
    {"_GCond", LOCK_OTHER_SYNC},
    {"__pthread_cleanup_frame", LOCK_OTHER_SYNC},
};

void type_learn_name(struct ir_type *type, const char *name)
{
#pragma GCC unroll 32
    for (size_t i = 0; i < COUNT_OF(types); i++)
        if (name[0] == types[i].name[0] && name[1] == types[i].name[1] &&
            strcmp(name, types[i].name) == 0)
            type->lock = types[i].kind;
}

static uint8_t chain_of(const char *name)
{
    size_t length = strlen(name);
    return *name + 8 * length + name[length / 2];
}

/* Filling a map with the table would cost more than all the searches in most files. */
static const struct known_function *find_exactly(const char *name)
{
    static uint8_t first[256], next[COUNT_OF(functions) + 1]; /* Chains of rows, counted from 1. */
    static bool is_chained;
    _Static_assert(COUNT_OF(functions) < UINT8_MAX, "a row's number fits in a byte");
    for (size_t row = 1; !is_chained && row <= COUNT_OF(functions); row++) {
        uint8_t *head = &first[chain_of(functions[row - 1].name)];
        next[row] = *head;
        *head = row;
    }
    is_chained = true;
    for (uint8_t row = *name ? first[chain_of(name)] : 0; row; row = next[row])
        if (*name == *functions[row - 1].name && strcmp(name, functions[row - 1].name) == 0)
            return &functions[row - 1];
    return NULL;
}

/* Sees through __builtin_memcpy, __builtin___memcpy_chk and __atomic_load_4. */
static const struct known_function *find_by_name(const char *name)
{
    name = without_start(name, "__builtin_");
    const struct known_function *known = find_exactly(name);
    if (known || !starts_with(name, "__"))
        return known;
    const char *last_word = strrchr(name, '_');
    if (starts_with(name, "__atomic_") || starts_with(name, "__sync_")) {
        known = find_exactly(arena_text(lasting(), name, last_word - name));
        return known ? known : &any_atomic;
    }
    bool is_fortified = last_word > name + 2 && strcmp(last_word, "_chk") == 0;
    return is_fortified ? find_exactly(arena_text(lasting(), name + 2, last_word - name - 2))
                        : NULL;
}

bool name_has_word(const char *name, const char *const *words)
{
    for (const char *at = name; *at; at++) {
        if (at != name && at[-1] != '_' && !(ISUPPER(*at) && ISLOWER(at[-1])))
            continue;
        for (const char *const *word = words; *word; word++)
            if (TOLOWER(*at) == **word && strncasecmp(at, *word, strlen(*word)) == 0 &&
                !ISLOWER(at[strlen(*word)]))
                return true;
    }
    return false;
}

bool is_named_as_initializer(const struct ir_decl *routine)
{
    static const char *const words[] = {"init", "initialize", "initialise", NULL};
    return (strstr(routine->name, "nit") || strstr(routine->name, "NIT")) &&
           name_has_word(routine->name, words);
}

/* Few projects annotate the constructor and destructor of their lock type, but all name them. */
static const struct known_function *find_by_convention(struct ir_decl *routine)
{
    static const char *const destroying[] = {"destroy", "deinit", "fini", "uninit", NULL};
    static const char *const recursive[] = {"recursive", NULL};
    decl_list params = type_members(routine->type);
    if (!params.count || params.at[0]->type->kind != IR_POINTER ||
        type_target(params.at[0]->type)->lock != LOCK_DECLARED)
        return NULL;
    if (is_named_as_initializer(routine))
        return name_has_word(routine->name, recursive) ? &any_recursive_init : &any_init;
    return name_has_word(routine->name, destroying) ? &any_destroy : NULL;
}

const struct known_function *find_known(struct ir_decl *routine)
{
    /* A file's own `read` is not the library's. Zephyr's calls are static, in its headers. */
    bool is_foreign =
        routine->is_public || routine->in_system_header || starts_with(routine->name, "k_");
    const struct known_function *known = is_foreign ? find_by_name(routine->name) : NULL;
    /* The user may know better, and make a lock of a semaphore. */
    if (known && !strchr(known->arguments, 'l') && contract_is_complete(contract_of(routine)))
        return NULL;
    return known || routine->annotations || routine->contract ? known : find_by_convention(routine);
}

int64_t known_usual_failure(const char *name, const struct known_function *known)
{
    if (known->role == KNOWN_LOCK_0)
        return 0;
    if (starts_with(name, "mtx_"))
        return known->role == KNOWN_TRY_0 ? thrd_busy : thrd_timedout;
    return known->role == KNOWN_TIMED_0 ? ETIMEDOUT : starts_with(name, "uv_") ? -EBUSY : EBUSY;
}

char known_letter(const struct known_function *known, uint32_t index)
{
    size_t last = strlen(known->arguments) - 1;
    return known->arguments[index < last ? index : last];
}

term known_argument(const struct known_function *known, term_list arguments, char letter)
{
    const char *at = strchr(known->arguments, letter);
    return at && at - known->arguments < arguments.count ? arguments.at[at - known->arguments]
                                                         : NULL;
}
