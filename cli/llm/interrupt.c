#include "llm/interrupt.h"

#include <signal.h>
#include <stdatomic.h>

static _Atomic(fulmen_request *) target;
static struct sigaction previous;

static void on_interrupt(int number) {
    (void)number;
    fulmen_request_cancel(target);
}

void interrupt_catch(fulmen_request *request) {
    target = request;
    struct sigaction action = {.sa_handler = on_interrupt, .sa_flags = SA_RESTART};
    sigaction(SIGINT, NULL, &previous);
    if (previous.sa_handler != SIG_IGN) sigaction(SIGINT, &action, NULL);
}

void interrupt_release(void) {
    sigaction(SIGINT, &previous, NULL);
    target = NULL;
}
