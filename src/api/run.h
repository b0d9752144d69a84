/* Runs checked calls. */
#ifndef FM_API_RUN_H
#define FM_API_RUN_H

#include "api/settings.h"
#include "plan/call.h"

/* The steps of a call, each of which calls the next. C is not empty, and no option that the
 * environment has a default for is left at its default. */
fulmen_status fm_run_call(const fm_call *call, const fulmen_options *options);
fulmen_status fm_run_guarded(const fm_call *call, const fulmen_options *options);
fulmen_status fm_run_on_backend(const fm_call *call, const fulmen_options *options);
void fm_run_on_cpu(const fm_call *call, fulmen_algorithm algorithm);

#endif
