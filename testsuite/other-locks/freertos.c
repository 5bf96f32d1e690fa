#include <racetype/freertos.h>

SemaphoreHandle_t bus, display, ready;
SemaphoreHandle_t heap RT_REENTRANT;
int sent RT_GUARDED_BY(bus);
int free_bytes RT_GUARDED_BY(heap);

void good_forever(void)
{
    xSemaphoreTake(bus, portMAX_DELAY);
    sent++;
    xSemaphoreGive(bus);
}

void good_tested(TickType_t ticks)
{
    if (xSemaphoreTake(bus, portMAX_DELAY) == pdTRUE) {
        sent++;
        xSemaphoreGive(bus);
    }
    if (xSemaphoreTake(bus, ticks) != pdTRUE)
        return;
    sent++;
    xSemaphoreGive(bus);
}

void bad_untested_timeout(void)
{
    BaseType_t taken = xSemaphoreTake(bus, 10);
    sent++; /* { dg-error "without holding 'bus'" } */
    if (taken)
        xSemaphoreGive(bus);
}

void good_recursive(void)
{
    xSemaphoreTakeRecursive(heap, portMAX_DELAY);
    xSemaphoreTakeRecursive(heap, portMAX_DELAY);
    xSemaphoreGiveRecursive(heap);
    free_bytes--;
    xSemaphoreGiveRecursive(heap);
}

void bad_twice(void)
{
    xSemaphoreTake(display, portMAX_DELAY);
    xSemaphoreTake(display, portMAX_DELAY); /* { dg-error "racetype-double-lock" } */
    xSemaphoreGive(display);
}

void good_signals(void)
{
    RT_SEMAPHORE_SIGNAL(ready);
    RT_SEMAPHORE_WAIT(ready, portMAX_DELAY);
}

void bus_then_display(void)
{
    xSemaphoreTake(bus, portMAX_DELAY);
    xSemaphoreTake(display, portMAX_DELAY);
    xSemaphoreGive(display);
    xSemaphoreGive(bus);
}

/* A take that does not wait closes no cycle. */
void good_back_off(void)
{
    xSemaphoreTake(display, portMAX_DELAY);
    if (xSemaphoreTake(bus, 0))
        xSemaphoreGive(bus);
    xSemaphoreGive(display);
}
