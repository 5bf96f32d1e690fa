#include <stddef.h>
typedef long BaseType_t;
typedef unsigned TickType_t;
#define pdTRUE ((BaseType_t)1)
#define portMAX_DELAY ((TickType_t)0xffffffffUL)
/* As on a port with an MPU. */
#define xQueueGenericSend MPU_xQueueGenericSend
