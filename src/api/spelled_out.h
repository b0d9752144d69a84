/* The guard knows only whole products of plain real matrices. Any other call is spelled out as one
 * of those, on copies, and the guard judges the call's result by that. */
#ifndef FM_API_SPELLED_OUT_H
#define FM_API_SPELLED_OUT_H

#include "plan/call.h"

/* fm_guard for a call that fm_is_structured, or that wants a triangle of any product. */
fulmen_status fm_guard_spelled_out(const fm_call *call, const fulmen_options *options,
                                   fulmen_guard_report *report);

#endif
