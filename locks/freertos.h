/* Teaches racetype the mutexes of FreeRTOS 10 and later. Include it in place of semphr.h.

   SPDX-License-Identifier: 0BSD

   FreeRTOS takes and gives mutexes, signalling semaphores and queue items with the same few
   functions, so those cannot be annotated. The mutex macros are instead pointed at other names
   for the same symbols, which can; the code that GCC generates stays the same. */
#ifndef RACETYPE_FREERTOS_H
#define RACETYPE_FREERTOS_H

#include "FreeRTOS.h"
#include "semphr.h"

#include "annotations.h"

/* For a semaphore that one task gives and another takes. It is no lock. */
#define RT_SEMAPHORE_WAIT(semaphore, ticks) xQueueSemaphoreTake(semaphore, ticks)
#define RT_SEMAPHORE_SIGNAL(semaphore)                                                             \
    xQueueGenericSend(semaphore, NULL, semGIVE_BLOCK_TIME, queueSEND_TO_BACK)

#if defined __RACETYPE__ && !defined __cplusplus

/* The name is expanded first, because ports with an MPU rename these functions. */
#define RT_SAME_AS_(function) __asm__(RT_TEXT_(function))

/* These names are in the plugin's table of known functions. */
#define RT_DECLARE_TAKES_(name, function)                                                          \
    BaseType_t name(QueueHandle_t, TickType_t) RT_SAME_AS_(function);                              \
    BaseType_t name##_in_time(QueueHandle_t, TickType_t) RT_SAME_AS_(function);                    \
    BaseType_t name##_at_once(QueueHandle_t, TickType_t) RT_SAME_AS_(function)

#define RT_IS_(ticks, value) (__builtin_constant_p(ticks) ? (TickType_t)(ticks) == (value) : 0)
#define RT_TAKE_(name, mutex, ticks)                                                               \
    __builtin_choose_expr(                                                                         \
        RT_IS_(ticks, portMAX_DELAY), name,                                                        \
        __builtin_choose_expr(RT_IS_(ticks, 0), name##_at_once, name##_in_time))(mutex, ticks)

RT_DECLARE_TAKES_(rt_freertos_take, xQueueSemaphoreTake);
BaseType_t rt_freertos_give(QueueHandle_t mutex, const void *, TickType_t, BaseType_t)
    RT_SAME_AS_(xQueueGenericSend) RT_RELEASES(mutex);

#undef xSemaphoreTake
#undef xSemaphoreGive
#define xSemaphoreTake(mutex, ticks) RT_TAKE_(rt_freertos_take, mutex, ticks)
#define xSemaphoreGive(mutex) rt_freertos_give(mutex, NULL, semGIVE_BLOCK_TIME, queueSEND_TO_BACK)

#ifdef xSemaphoreTakeRecursive
RT_DECLARE_TAKES_(rt_freertos_retake, xQueueTakeMutexRecursive);
BaseType_t rt_freertos_give_recursive(QueueHandle_t mutex) RT_SAME_AS_(xQueueGiveMutexRecursive)
    RT_RELEASES(mutex);

#undef xSemaphoreTakeRecursive
#undef xSemaphoreGiveRecursive
#define xSemaphoreTakeRecursive(mutex, ticks) RT_TAKE_(rt_freertos_retake, mutex, ticks)
#define xSemaphoreGiveRecursive(mutex) rt_freertos_give_recursive(mutex)
#endif

#endif
#endif
