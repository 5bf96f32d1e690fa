/* The plugin's arguments. */
#include "arguments.h"

#include <string.h>

static const char *known_tags(void)
{
    const char *tags = tag_name(0);
    for (int tag = 1; tag < TAG_COUNT; tag++)
        tags = text_format("%s, %s", tags, tag_name(tag));
    return tags;
}

static const char *set_severity(struct plugin_options *options, const char *tags,
                                enum severity severity)
{
    for (const char *at = tags;; at++) {
        size_t length = strcspn(at, ",");
        int tag = 0;
        while (tag < TAG_COUNT &&
               (strlen(tag_name(tag)) != length || strncmp(tag_name(tag), at, length) != 0))
            tag++;
        if (tag == TAG_COUNT)
            return text_format("unknown racetype tag '%.*s'; the tags are %s", (int)length, at,
                               known_tags());
        if (options->severities[tag] < severity)
            options->severities[tag] = severity;
        at += length;
        if (!*at)
            return NULL;
    }
}

const char *take_plugin_argument(struct plugin_options *options, const char *key, const char *value)
{
    if (strcmp(key, "warn") == 0 && !value) {
        for (int tag = 0; tag < TAG_COUNT; tag++)
            set_severity(options, tag_name(tag), SEVERITY_WARNING);
    } else if (strcmp(key, "warn") == 0) {
        return set_severity(options, value, SEVERITY_WARNING);
    } else if (strcmp(key, "off") == 0 && value) {
        return set_severity(options, value, SEVERITY_OFF);
    } else if (strcmp(key, "strict") == 0 && !value) {
        options->strict = true;
    } else if (strcmp(key, "infer") == 0 && !value) {
        options->infer = true;
    } else {
        return text_format("unknown argument '-fplugin-arg-racetype-%s%s%s'; the arguments are "
                           "warn, warn=TAG,..., off=TAG,..., strict and infer",
                           key, value ? "=" : "", value ? value : "");
    }
    return NULL;
}
