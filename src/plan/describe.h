/* Calls and plans in words, for traces and profiles. */
#ifndef FM_PLAN_DESCRIBE_H
#define FM_PLAN_DESCRIBE_H

#include "plan/plan.h"

enum { FM_SHAPE_TEXT = 128, FM_PLAN_TEXT = 320 }; /* enough for any text below */

/* Such as "128x768x768:NT f32". The suffixes are those that `fulmen bench` reads. */
void fm_describe_shape(const fm_call *call, char *text, size_t size);

/* The plan that the CPU runs for this call: its kernel, threads, tiles, blocks and packing. */
void fm_describe_cpu_run(const fm_call *call, char *text, size_t size);

#endif
