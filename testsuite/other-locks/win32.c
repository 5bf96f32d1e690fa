#include <racetype/annotations.h>
#include <windows.h>

struct cache {
    CRITICAL_SECTION section;
    SRWLOCK lock;
    CONDITION_VARIABLE changed;
    int hits RT_GUARDED_BY(section);
    int size RT_GUARDED_BY(lock);
};

void good_nested(struct cache *c)
{
    EnterCriticalSection(&c->section);
    if (TryEnterCriticalSection(&c->section))
        LeaveCriticalSection(&c->section);
    c->hits++;
    LeaveCriticalSection(&c->section);
}

void good_waits(struct cache *c)
{
    AcquireSRWLockShared(&c->lock);
    while (!c->size)
        SleepConditionVariableSRW(&c->changed, &c->lock, INFINITE, CONDITION_VARIABLE_LOCKMODE_SHARED);
    ReleaseSRWLockShared(&c->lock);
    AcquireSRWLockExclusive(&c->lock);
    while (!c->size)
        SleepConditionVariableSRW(&c->changed, &c->lock, INFINITE, 0);
    c->size--;
    ReleaseSRWLockExclusive(&c->lock);
}

void bad_write_as_reader(struct cache *c)
{
    AcquireSRWLockShared(&c->lock);
    c->size++; /* { dg-error "held only for reading" } */
    ReleaseSRWLockShared(&c->lock);
}

void bad_release(struct cache *c)
{
    AcquireSRWLockShared(&c->lock);
    ReleaseSRWLockExclusive(&c->lock); /* { dg-error "racetype-not-held" } */
}

static DWORD WINAPI count(void *cache)
{
    good_nested(cache);
    return 0;
}

int bad_before_join(void)
{
    struct cache c;
    InitializeCriticalSection(&c.section);
    c.hits = 0;
    HANDLE thread = CreateThread(0, 0, count, &c, 0, 0);
    c.hits++; /* { dg-error "without holding 'c.section'" } */
    WaitForSingleObject(thread, INFINITE);
    DeleteCriticalSection(&c.section);
    return c.hits;
}
