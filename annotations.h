/* racetype's annotations: which lock guards what, and which locks a function needs.

   SPDX-License-Identifier: 0BSD
   Copy this file into your project if you like. Without the plugin, every macro vanishes. */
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

#define RT_LOCK_PARAMS(...) __attribute__((__lock_params__(RT_TEXT_(__VA_ARGS__))))
#define RT_BIND(...) RT_PRAGMA_(racetype "bind" __VA_ARGS__)
#define RT_SHARED __attribute__((__thread_shared__))
#define RT_CONFINED __attribute__((__thread_confined__))

/* The expression stays as it is, and so does its code; the pragmas only say where it stands. */
#define RT_UNCHECKED(...) (RT_PRAGMA_(racetype "unchecked" __VA_ARGS__) __VA_ARGS__ RT_END_)
#define RT_REBIND(...) (RT_PRAGMA_(racetype "rebind" __VA_ARGS__) __VA_ARGS__ RT_END_)
#define RT_END_ _Pragma("racetype \"end\"")

#else

#define RT_GUARDED_BY(...)
#define RT_GUARDED
#define RT_READONLY
#define RT_PT_GUARDED_BY(...)
#define RT_REQUIRES(...)
#define RT_REQUIRES_SHARED(...)
#define RT_ACQUIRES(...)
#define RT_ACQUIRES_SHARED(...)
#define RT_RELEASES(...)
#define RT_RELEASES_SHARED(...)
#define RT_TRY_ACQUIRES(...)
#define RT_TRY_ACQUIRES_SHARED(...)
#define RT_REQUIRES_IF(...)
#define RT_ACQUIRES_IF(...)
#define RT_RELEASES_IF(...)
#define RT_EXCLUDES(...)
#define RT_ASSERTS(...)
#define RT_ASSERTS_SHARED(...)
#define RT_RETURNS_LOCK(...)
#define RT_UNSHARED(...)
#define RT_INITIALIZES(...)
#define RT_DESTROYS(...)
#define RT_NO_ANALYSIS
#define RT_LOCKABLE
#define RT_REENTRANT
#define RT_ORDERED
#define RT_ACQUIRED_BEFORE(...)
#define RT_ACQUIRED_AFTER(...)
#define RT_LOCK_PARAMS(...)
#define RT_BIND(...)
#define RT_SHARED
#define RT_CONFINED
#define RT_UNCHECKED(...) (__VA_ARGS__)
#define RT_REBIND(...) (__VA_ARGS__)

#endif
#endif
