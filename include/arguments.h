/* What -fplugin-arg-racetype-... can ask for. */
#ifndef RACETYPE_ARGUMENTS_H
#define RACETYPE_ARGUMENTS_H

#include "finding.h"

enum severity { SEVERITY_ERROR, SEVERITY_WARNING, SEVERITY_OFF };

struct plugin_options {
    enum severity severities[TAG_COUNT];
    bool strict, infer;
};

/* Returns what is wrong with the argument, or null. VALUE may be null. */
const char *take_plugin_argument(struct plugin_options *options, const char *key,
                                 const char *value);

#endif
