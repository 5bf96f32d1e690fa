/* The linker must not strip the summaries before they are read, so stripping is put off. */
#include "wrap.h"

#include <string.h>

enum stripping { STRIP_NOTHING, STRIP_DEBUG, STRIP_ALL };

static enum stripping stripping_of(const char *option)
{
    /* The linker takes a long option with one dash or two. */
    if (starts_with(option, "--strip-"))
        option++;
    if (!strcmp(option, "-s") || !strcmp(option, "-strip-all"))
        return STRIP_ALL;
    return !strcmp(option, "-S") || !strcmp(option, "-strip-debug") ? STRIP_DEBUG : STRIP_NOTHING;
}

/* What the argument at *AT passes to the linker. Steps over the value of -Xlinker. */
static word_list linker_options(const word_list *arguments, uint32_t *at)
{
    word_list options = {0};
    char *argument = arguments->at[*at];
    if (!strcmp(argument, "-s")) {
        list_push(lasting(), &options, argument);
    } else if (!strcmp(argument, "-Xlinker") && *at + 1 < arguments->count) {
        list_push(lasting(), &options, arguments->at[++*at]);
    } else if (starts_with(argument, "-Wl,")) {
        char *rest = text_format("%s", argument + strlen("-Wl,"));
        while (rest)
            list_push(lasting(), &options, strsep(&rest, ","));
    }
    return options.count ? expand_response_files(&options) : options;
}

char *remove_stripping(word_list *arguments)
{
    word_list kept = {0};
    enum stripping asked = STRIP_NOTHING;
    for (uint32_t at = 0; at < arguments->count; at++) {
        word_list options = linker_options(arguments, &at);
        if (!options.count)
            list_push(lasting(), &kept, arguments->at[at]);
        list_each (option, options) {
            enum stripping stripping = stripping_of(*option);
            if (stripping > asked)
                asked = stripping;
            if (stripping == STRIP_NOTHING) {
                list_push(lasting(), &kept, "-Xlinker");
                list_push(lasting(), &kept, *option);
            }
        }
    }
    if (asked == STRIP_NOTHING)
        return NULL;
    *arguments = kept;
    return asked == STRIP_ALL ? "--strip-all" : "--strip-debug";
}
