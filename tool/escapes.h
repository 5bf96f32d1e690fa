/* The listing of `racetype check --escapes`. */
#ifndef RACETYPE_ESCAPES_H
#define RACETYPE_ESCAPES_H

#include "ir.h"

#include <stdio.h>

void print_escapes(FILE *stream, struct ir_unit *unit);

#endif
