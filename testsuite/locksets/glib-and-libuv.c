/* Rule 3: GLib and libuv, declared as their headers do. */
#include "common.h"

typedef union _GMutex {
    void *p;
} GMutex;

typedef struct _GRecMutex {
    void *p;
} GRecMutex;

typedef struct _GRWLock {
    void *p;
} GRWLock;

typedef struct _GCond {
    void *p;
} GCond;

void g_mutex_lock(GMutex *), g_mutex_unlock(GMutex *), g_cond_wait(GCond *, GMutex *),
    g_mutex_init(GMutex *);
int g_mutex_trylock(GMutex *);
void g_rec_mutex_lock(GRecMutex *), g_rec_mutex_unlock(GRecMutex *),
    g_rw_lock_reader_lock(GRWLock *), g_rw_lock_reader_unlock(GRWLock *),
    g_rw_lock_writer_lock(GRWLock *), g_rw_lock_writer_unlock(GRWLock *);
void *g_thread_new(const char *, void *(*)(void *), void *);

struct glib {
    GMutex mu;
    GRecMutex again;
    GRWLock rw;
    GCond changed;
    int n RT_GUARDED_BY(mu);
    int m RT_GUARDED_BY(rw);
};

void glib_mutex(struct glib *g)
{
    if (!g_mutex_trylock(&g->mu))
        g_mutex_lock(&g->mu);
    while (!g->n)
        g_cond_wait(&g->changed, &g->mu);
    g_mutex_unlock(&g->mu);
    g->n++; /* { dg-error "racetype-unguarded" } */
}

void glib_recursive(struct glib *g)
{
    g_rec_mutex_lock(&g->again);
    g_rec_mutex_lock(&g->again);
    g_rec_mutex_unlock(&g->again);
    g_rec_mutex_unlock(&g->again);
}

void glib_modes(struct glib *g)
{
    g_rw_lock_writer_lock(&g->rw);
    g->m++;
    g_rw_lock_writer_unlock(&g->rw);
    g_rw_lock_reader_lock(&g->rw);
    g_rw_lock_writer_unlock(&g->rw); /* { dg-error "held for reading.*racetype-not-held" } */
}

static void *glib_entry(void *p)
{
    ((struct glib *)p)->n++; /* { dg-error "racetype-unguarded" } */
    return p;
}

void glib_thread(struct glib *g)
{
    g_mutex_init(&g->mu);
    g->n = 0;
    g_thread_new("worker", glib_entry, g);
    g->n = 1; /* { dg-error "racetype-unguarded" } */
}

typedef void GMutexLocker;

static inline GMutexLocker *g_mutex_locker_new(GMutex *m)
{
    g_mutex_lock(m);
    return (GMutexLocker *)m;
}

static inline void g_mutex_locker_free(GMutexLocker *l)
{
    g_mutex_unlock((GMutex *)l);
}

static inline void glib_autoptr_clear(GMutexLocker *l)
{
    if (l)
        g_mutex_locker_free(l);
}

static inline void glib_autoptr_cleanup(GMutexLocker **l)
{
    glib_autoptr_clear(*l);
}

int glib_locker(struct glib *g)
{
    __attribute__((cleanup(glib_autoptr_cleanup))) GMutexLocker *locker =
        g_mutex_locker_new(&g->mu);
    return g->n++;
}

typedef pthread_mutex_t uv_mutex_t;
typedef pthread_rwlock_t uv_rwlock_t;
typedef pthread_cond_t uv_cond_t;
void uv_mutex_lock(uv_mutex_t *), uv_mutex_unlock(uv_mutex_t *),
    uv_cond_wait(uv_cond_t *, uv_mutex_t *), uv_rwlock_rdlock(uv_rwlock_t *),
    uv_rwlock_rdunlock(uv_rwlock_t *), uv_rwlock_wrunlock(uv_rwlock_t *);
int uv_mutex_trylock(uv_mutex_t *), uv_rwlock_trywrlock(uv_rwlock_t *),
    uv_mutex_init_recursive(uv_mutex_t *);

struct uv {
    uv_mutex_t mu, again;
    uv_rwlock_t rw;
    uv_cond_t changed;
    int n RT_GUARDED_BY(mu);
    int m RT_GUARDED_BY(rw);
};

void uv_plain(struct uv *u)
{
    if (uv_mutex_trylock(&u->mu) < 0)
        uv_mutex_lock(&u->mu);
    while (!u->n)
        uv_cond_wait(&u->changed, &u->mu);
    uv_mutex_unlock(&u->mu);
    u->n++; /* { dg-error "racetype-unguarded" } */
}

void uv_modes(struct uv *u)
{
    if (uv_rwlock_trywrlock(&u->rw) == 0) {
        u->m++;
        uv_rwlock_wrunlock(&u->rw);
    }
    uv_rwlock_rdlock(&u->rw);
    u->m++; /* { dg-error "racetype-unguarded" } */
    uv_rwlock_rdunlock(&u->rw);
}

void uv_recursive(struct uv *u)
{
    uv_mutex_init_recursive(&u->again);
    uv_mutex_lock(&u->again);
    uv_mutex_lock(&u->again);
    uv_mutex_unlock(&u->again);
    uv_mutex_unlock(&u->again);
}
