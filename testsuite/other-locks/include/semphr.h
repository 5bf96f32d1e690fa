typedef struct QueueDefinition *QueueHandle_t;
typedef QueueHandle_t SemaphoreHandle_t;
#define semGIVE_BLOCK_TIME ((TickType_t)0U)
#define queueSEND_TO_BACK ((BaseType_t)0)
BaseType_t xQueueSemaphoreTake(QueueHandle_t, TickType_t);
BaseType_t xQueueGenericSend(QueueHandle_t, const void *const, TickType_t, const BaseType_t);
BaseType_t xQueueTakeMutexRecursive(QueueHandle_t, TickType_t);
BaseType_t xQueueGiveMutexRecursive(QueueHandle_t);
#define xSemaphoreTake(s, t) xQueueSemaphoreTake(s, t)
#define xSemaphoreGive(s) xQueueGenericSend(s, NULL, semGIVE_BLOCK_TIME, queueSEND_TO_BACK)
#define xSemaphoreTakeRecursive(s, t) xQueueTakeMutexRecursive(s, t)
#define xSemaphoreGiveRecursive(s) xQueueGiveMutexRecursive(s)
