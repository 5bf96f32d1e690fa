/* The table of places behind the command's site ids. */
#include "sites.h"
#include "messages.h"

#include <string.h>

/* A site id is the number of its file, from 1, then its line and its column. A line or column that
   does not fit is unknown. */
enum { FILE_BITS = 19, LINE_BITS = 29, COLUMN_BITS = 16 };
static LIST(const char *) files;

static uint64_t number_of_file(const char *file)
{
    static struct map *numbers;
    static uintptr_t last;
    if (last && strcmp(files.at[last - 1], file) == 0)
        return last;
    if (!numbers)
        numbers = map_new_by_text(lasting());
    last = (uintptr_t)map_get(numbers, file);
    if (last)
        return last;
    if ((files.count + 1) >> FILE_BITS)
        give_up("more than %u source files", files.count);
    list_push(lasting(), &files, arena_text(lasting(), file, strlen(file)));
    last = files.count;
    *map_slot(numbers, files.at[last - 1]) = (void *)last;
    return last;
}

site_id site_at(const char *file, uint32_t line, uint32_t column)
{
    if (!file)
        return 0;
    uint64_t row = number_of_file(file) << LINE_BITS | (line >> LINE_BITS ? 0 : line);
    return row << COLUMN_BITS | (column >> COLUMN_BITS ? 0 : column);
}

struct place locate(site_id site)
{
    if (!site)
        return (struct place){0};
    return (struct place){files.at[(site >> (LINE_BITS + COLUMN_BITS)) - 1],
                          site >> COLUMN_BITS & ((1u << LINE_BITS) - 1),
                          site & ((1u << COLUMN_BITS) - 1)};
}
