typedef unsigned DWORD;
typedef int BOOL;
typedef void *HANDLE;
typedef struct _RTL_CRITICAL_SECTION { void *opaque[5]; } CRITICAL_SECTION;
typedef struct _RTL_SRWLOCK { void *Ptr; } SRWLOCK;
typedef struct _RTL_CONDITION_VARIABLE { void *Ptr; } CONDITION_VARIABLE;
#define WINAPI
#define INFINITE 0xffffffff
#define CONDITION_VARIABLE_LOCKMODE_SHARED 1

void InitializeCriticalSection(CRITICAL_SECTION *), DeleteCriticalSection(CRITICAL_SECTION *);
void EnterCriticalSection(CRITICAL_SECTION *), LeaveCriticalSection(CRITICAL_SECTION *);
BOOL TryEnterCriticalSection(CRITICAL_SECTION *);
void AcquireSRWLockExclusive(SRWLOCK *), ReleaseSRWLockExclusive(SRWLOCK *);
void AcquireSRWLockShared(SRWLOCK *), ReleaseSRWLockShared(SRWLOCK *);
BOOL SleepConditionVariableSRW(CONDITION_VARIABLE *, SRWLOCK *, DWORD, DWORD);
HANDLE CreateThread(void *, unsigned long, DWORD (*)(void *), void *, DWORD, DWORD *);
DWORD WaitForSingleObject(HANDLE, DWORD);
