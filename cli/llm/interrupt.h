/* Ctrl-C as a request to stop generating. */
#ifndef FULMEN_CLI_LLM_INTERRUPT_H
#define FULMEN_CLI_LLM_INTERRUPT_H

#include <fulmen/generate.h>

/* Between these two calls SIGINT cancels `request`, which may be NULL, and does not end the
 * process. If the process ignores the signal, as a background job does, it still does. */
void interrupt_catch(fulmen_request *request);
void interrupt_release(void);

#endif
