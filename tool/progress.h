/* One line of progress on standard error, if that is a terminal and the run is long. */
#ifndef RACETYPE_PROGRESS_H
#define RACETYPE_PROGRESS_H

#include <stdbool.h>
#include <stdint.h>

/* Whether standard error is a terminal that takes control sequences. */
bool is_on_terminal(void);

/* Cheap enough to call for every item. A COUNT of zero shows only the stage. */
void show_progress(const char *stage, uint32_t done, uint32_t count);
void hide_progress(void);

#endif
