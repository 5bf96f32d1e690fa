/* Arithmetic on strided ranges of offsets. It keeps `a[i].x` apart from `a[j].y`, and an array
   from the fields after it. */
#include "offsets.h"

#include <string.h>

int32_t clamp_offset(int64_t bytes)
{
    return bytes > FAR_AWAY ? FAR_AWAY : bytes < -FAR_AWAY ? -FAR_AWAY : (int32_t)bytes;
}

static int32_t common_divisor(int32_t a, int32_t b)
{
    return b ? common_divisor(b, a % b) : a;
}

struct offsets offsets_moved(struct offsets start, struct offsets move)
{
    struct offsets end = start;
    int32_t left = start.room > move.first && start.room ? start.room - move.first : 0;
    int32_t span = move.span ? move.span : clamp_offset(left);
    end.first = clamp_offset((int64_t)start.first + move.first);
    end.width = clamp_offset((int64_t)start.width + move.width);
    end.room = move.room ? move.room : clamp_offset(left);
    if (!move.stride)
        return end;
    if (!start.stride) {
        end.stride = move.stride;
        end.span = span;
    } else if (span && span < start.stride) {
        end.width = clamp_offset((int64_t)end.width + (span - 1) / move.stride * move.stride);
    } else {
        end.stride = common_divisor(start.stride, move.stride);
        end.span = !span || !start.span ? 0
                   : move.span          ? clamp_offset((int64_t)span + start.span)
                   : span > start.span  ? span
                                        : start.span;
    }
    return end;
}

int64_t offsets_end(struct offsets offsets, int32_t size)
{
    int64_t last = !offsets.stride ? 0
                   : offsets.span  ? (offsets.span - 1) / offsets.stride * offsets.stride
                                   : FAR_AWAY;
    return offsets.first + last + offsets.width + size;
}

bool offsets_overlap(struct offsets a, int32_t a_size, struct offsets b, int32_t b_size)
{
    if (offsets_end(a, a_size) <= b.first || offsets_end(b, b_size) <= a.first)
        return false;
    int32_t period = common_divisor(a.stride, b.stride);
    if (!period)
        return true;
    int32_t distance = ((b.first - a.first) % period + period) % period;
    return distance < a.width + a_size || period - distance < b.width + b_size;
}

int offsets_compare(struct offsets a, struct offsets b)
{
    return a.first != b.first ? (a.first > b.first) - (a.first < b.first)
                              : memcmp(&a, &b, offsetof(struct offsets, room));
}
