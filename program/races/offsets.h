/* Where in an object a pointer may point: at one offset, or at those of an array's elements. */
#ifndef RACETYPE_OFFSETS_H
#define RACETYPE_OFFSETS_H

#include "base.h"

/* Past any object that we tell the parts of. */
enum { FAR_AWAY = 1 << 28 };

/* The offsets FIRST + N * STRIDE + M, where N * STRIDE < SPAN and M <= WIDTH. The same form tells
   how far a pointer is moved. All zeros is the start of an object, or no move. */
struct offsets {
    int32_t first, stride;
    int32_t span;  /* 0 if unbounded. */
    int32_t width; /* What the inner dimensions of an array add. */
    int32_t room;  /* From FIRST to the end of the array that it lies in; 0 if unknown. */
};

#define ANY_OFFSET ((struct offsets){.stride = 1})

int32_t clamp_offset(int64_t bytes);
struct offsets offsets_moved(struct offsets start, struct offsets move);
/* Past the last of SIZE bytes at the last of OFFSETS. */
int64_t offsets_end(struct offsets offsets, int32_t size);
/* Whether A_SIZE bytes at some offset of A can meet B_SIZE bytes at one of B. */
bool offsets_overlap(struct offsets a, int32_t a_size, struct offsets b, int32_t b_size);
/* Any fixed order, in which equal offsets give 0. */
int offsets_compare(struct offsets a, struct offsets b);

#endif
