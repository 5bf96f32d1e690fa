/* racetype's annotations: which lock guards what, and which locks a function needs.

   SPDX-License-Identifier: 0BSD
   Copy this file into your project if you like. Without the plugin, the macros change nothing. */
#ifndef RACETYPE_ANNOTATIONS_H
#define RACETYPE_ANNOTATIONS_H

/* Variadic macros would draw a warning from -std=c89 -pedantic. */
#if defined __GNUC__ && __INCLUDE_LEVEL__ > 0
#pragma GCC system_header
#endif

#ifdef __RACETYPE__

/* GCC takes no attribute after the declarator of a definition, so what may stand there is a
   pragma, which the parser never sees. The plugin stores it as the plain attribute. */
#define RT_TEXT_(...) #__VA_ARGS__
#define RT_PRAGMA_(...) _Pragma(#__VA_ARGS__)

#define RT_GUARDED_BY(...) __attribute__((__guarded_by__(RT_TEXT_(__VA_ARGS__))))
#define RT_GUARDED __attribute__((__guarded__))
#define RT_READONLY __attribute__((__readonly__))
#define RT_PT_GUARDED_BY(...) __attribute__((__pt_guarded_by__(RT_TEXT_(__VA_ARGS__))))

#define RT_REQUIRES(...) RT_PRAGMA_(racetype "requires" __VA_ARGS__)
#define RT_REQUIRES_SHARED(...) RT_PRAGMA_(racetype "requires_shared" __VA_ARGS__)
#define RT_ACQUIRES(...) RT_PRAGMA_(racetype "acquires" __VA_ARGS__)
#define RT_ACQUIRES_SHARED(...) RT_PRAGMA_(racetype "acquires_shared" __VA_ARGS__)
#define RT_RELEASES(...) RT_PRAGMA_(racetype "releases" __VA_ARGS__)
#define RT_RELEASES_SHARED(...) RT_PRAGMA_(racetype "releases_shared" __VA_ARGS__)
#define RT_TRY_ACQUIRES(...) RT_PRAGMA_(racetype "try_acquires" __VA_ARGS__)
#define RT_TRY_ACQUIRES_SHARED(...) RT_PRAGMA_(racetype "try_acquires_shared" __VA_ARGS__)
#define RT_REQUIRES_IF(...) RT_PRAGMA_(racetype "requires_if" __VA_ARGS__)
#define RT_ACQUIRES_IF(...) RT_PRAGMA_(racetype "acquires_if" __VA_ARGS__)
#define RT_RELEASES_IF(...) RT_PRAGMA_(racetype "releases_if" __VA_ARGS__)
#define RT_EXCLUDES(...) RT_PRAGMA_(racetype "excludes" __VA_ARGS__)
#define RT_ASSERTS(...) RT_PRAGMA_(racetype "asserts" __VA_ARGS__)
#define RT_ASSERTS_SHARED(...) RT_PRAGMA_(racetype "asserts_shared" __VA_ARGS__)
#define RT_RETURNS_LOCK(...) RT_PRAGMA_(racetype "returns_lock" __VA_ARGS__)
#define RT_UNSHARED(...) RT_PRAGMA_(racetype "unshared" __VA_ARGS__)
#define RT_INITIALIZES(...) RT_PRAGMA_(racetype "initializes" __VA_ARGS__)
#define RT_DESTROYS(...) RT_PRAGMA_(racetype "destroys" __VA_ARGS__)
#define RT_NO_ANALYSIS _Pragma("racetype \"no_analysis\"")

#define RT_LOCKABLE __attribute__((__lockable__))
#define RT_REENTRANT __attribute__((__reentrant__))
#define RT_ORDERED __attribute__((__lock_ordered__))
#define RT_ACQUIRED_BEFORE(...) __attribute__((__acquired_before__(RT_TEXT_(__VA_ARGS__))))
#define RT_ACQUIRED_AFTER(...) __attribute__((__acquired_after__(RT_TEXT_(__VA_ARGS__))))

/* GCC ignores the attribute on a struct that is not being defined; the pragma is for that. */
#define RT_LOCK_PARAMS(...)                                                                        \
    RT_PRAGMA_(racetype "lock_params" __VA_ARGS__)                                                 \
    __attribute__((__lock_params__(RT_TEXT_(__VA_ARGS__))))
#define RT_BIND(...) RT_PRAGMA_(racetype "bind" __VA_ARGS__)
#define RT_SHARED _Pragma("racetype \"thread_shared\"") __attribute__((__thread_shared__))
#define RT_CONFINED _Pragma("racetype \"thread_confined\"") __attribute__((__thread_confined__))

/* The expression stays as it is, and so does its code; the pragmas only say where it stands. */
#define RT_UNCHECKED(...) (RT_PRAGMA_(racetype "unchecked" __VA_ARGS__) __VA_ARGS__ RT_END_)
#define RT_REBIND(...) (RT_PRAGMA_(racetype "rebind" __VA_ARGS__) __VA_ARGS__ RT_END_)
#define RT_END_ _Pragma("racetype \"end\"")

#else

/* If this text is preprocessed now and compiled with the plugin later, the plugin finds this name,
   and knows what it is missing. It is pasted together so that it does not exist otherwise. */
#define RT_PASTE_(a, b) a##b
#if defined __GNUC__ && !defined __clang__ && !defined __cplusplus && !defined __ASSEMBLER__
struct RT_PASTE_(racetype_annotations, _have_vanished_);
#endif

/* Clang's -Wthread-safety gets the annotations that it has. Those that name a lock are errors in
   Clang unless it can resolve the name, and it cannot resolve all that racetype can. So they are
   passed on only if RT_CLANG_ANALYSIS is defined. */
#ifdef __clang__
#define RT_CLANG_(...) __attribute__((__VA_ARGS__))
#else
#define RT_CLANG_(...)
#endif
#ifdef RT_CLANG_ANALYSIS
#define RT_ASKED_(...) RT_CLANG_(__VA_ARGS__)
#else
#define RT_ASKED_(...)
#endif

#define RT_GUARDED_BY(...) RT_ASKED_(guarded_by(__VA_ARGS__))
#define RT_GUARDED RT_ASKED_(guarded_var)
#define RT_READONLY
#define RT_PT_GUARDED_BY(...) RT_ASKED_(pt_guarded_by(__VA_ARGS__))

#define RT_REQUIRES(...) RT_ASKED_(requires_capability(__VA_ARGS__))
#define RT_REQUIRES_SHARED(...) RT_ASKED_(requires_shared_capability(__VA_ARGS__))
#define RT_ACQUIRES(...) RT_ASKED_(acquire_capability(__VA_ARGS__))
#define RT_ACQUIRES_SHARED(...) RT_ASKED_(acquire_shared_capability(__VA_ARGS__))
#define RT_RELEASES(...) RT_ASKED_(release_generic_capability(__VA_ARGS__))
#define RT_RELEASES_SHARED(...) RT_ASKED_(release_shared_capability(__VA_ARGS__))
#define RT_TRY_ACQUIRES(...) RT_ASKED_(try_acquire_capability(__VA_ARGS__))
#define RT_TRY_ACQUIRES_SHARED(...) RT_ASKED_(try_acquire_shared_capability(__VA_ARGS__))
#define RT_REQUIRES_IF(...)
#define RT_ACQUIRES_IF(...)
#define RT_RELEASES_IF(...)
#define RT_EXCLUDES(...) RT_ASKED_(locks_excluded(__VA_ARGS__))
#define RT_ASSERTS(...) RT_ASKED_(assert_capability(__VA_ARGS__))
#define RT_ASSERTS_SHARED(...) RT_ASKED_(assert_shared_capability(__VA_ARGS__))
#define RT_RETURNS_LOCK(...) RT_ASKED_(lock_returned(__VA_ARGS__))
#define RT_UNSHARED(...) RT_ASKED_(no_thread_safety_analysis)
#define RT_INITIALIZES(...) RT_ASKED_(no_thread_safety_analysis)
#define RT_DESTROYS(...) RT_ASKED_(no_thread_safety_analysis)
#define RT_NO_ANALYSIS RT_CLANG_(__no_thread_safety_analysis__)

#define RT_LOCKABLE RT_CLANG_(__capability__("mutex"))
#define RT_REENTRANT
#define RT_ORDERED
#define RT_ACQUIRED_BEFORE(...) RT_ASKED_(acquired_before(__VA_ARGS__))
#define RT_ACQUIRED_AFTER(...) RT_ASKED_(acquired_after(__VA_ARGS__))

#define RT_LOCK_PARAMS(...)
#define RT_BIND(...)
#define RT_SHARED
#define RT_CONFINED

#if defined __clang__ && defined RT_CLANG_ANALYSIS
#define RT_UNCHECKED(...)                                                                          \
    (_Pragma("clang diagnostic push") _Pragma("clang diagnostic ignored \"-Wthread-safety\"")      \
         __VA_ARGS__ _Pragma("clang diagnostic pop"))
#else
#define RT_UNCHECKED(...) (__VA_ARGS__)
#endif
#define RT_REBIND(...) (__VA_ARGS__)

#endif
#endif
