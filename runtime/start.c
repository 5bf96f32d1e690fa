/* Starting up: finds the real functions and the trace, at the first hook or at our constructor,
   whichever comes first. That is before any second thread, since creating one is a hook too. */
#include "runtime.h"

#include <dlfcn.h>
#include <gnu/libc-version.h>
#include <sys/prctl.h>

struct real_functions real;
thread_name process_name;
bool is_next_to_glibc;

static uint64_t birth_ns;

uint64_t process_age_ns(void)
{
    return trace_clock_ns(CLOCK_MONOTONIC) - birth_ns;
}

static bool is_in_glibc(void *function)
{
    struct dl_find_object a, b;
    return !_dl_find_object(function, &a) && !_dl_find_object((void *)gnu_get_libc_version, &b) &&
           a.dlfo_link_map == b.dlfo_link_map;
}

static void find_real_functions(void)
{
#define FIND(name) real.name = (__typeof__(real.name))dlsym(RTLD_NEXT, #name);
    EACH_REAL_FUNCTION(FIND)
#undef FIND
#if !__GLIBC_PREREQ(2, 36) && defined __x86_64__
    /* Until then RTLD_NEXT found the oldest version, which is for another pthread_cond_t. */
    real.pthread_cond_wait = dlvsym(RTLD_NEXT, "pthread_cond_wait", "GLIBC_2.3.2");
    real.pthread_cond_timedwait = dlvsym(RTLD_NEXT, "pthread_cond_timedwait", "GLIBC_2.3.2");
#endif
    is_next_to_glibc =
        is_in_glibc((void *)real.pthread_mutex_lock) && is_in_glibc((void *)real.pthread_spin_lock);
}

static void join_run(void)
{
    uint64_t program = find_program();
    process_name = trace_mix(program, trace->starts[program % TRACE_PROGRAMS]++);
    plan = trace->plan ? trace_at(trace->plan) : NULL;
    if (is_next_to_glibc)
        study_spinlocks();
    if (trace->counts_events)
        birth_ns = trace_clock_ns(CLOCK_MONOTONIC);
    if (trace->stops)
        prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY);
}

void start_library(void)
{
    static bool has_looked;
    KEEP_ERRNO;
    if (!real.pthread_mutex_lock)
        find_real_functions();
    /* A sanitizer starts even before the C library has the environment. */
    if (has_looked || !environ)
        return;
    has_looked = true;
    open_trace();
    if (trace)
        join_run();
}

__attribute__((constructor)) static void construct(void)
{
    if (watched_thread())
        follow_forks();
}
