#include "cli/signals.h"

#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>

/* A handler can reach nothing but globals, and runs on any thread. */
static atomic_int stop_count, first_stop_signal;
static atomic_bool status_wanted;

static void handle(int number)
{
    if (number == SIGUSR1) {
        status_wanted = true;
        return;
    }
    if (stop_count == 0) first_stop_signal = number;
    if (++stop_count > 2) abort();
}

void catch_signals(void)
{
    const struct sigaction action = {.sa_handler = handle, .sa_flags = SA_RESTART};
    if (!getenv("GMX_NO_TERM")) sigaction(SIGTERM, &action, NULL);
    if (!getenv("GMX_NO_INT")) sigaction(SIGINT, &action, NULL);
    if (!getenv("GMX_NO_USR1")) sigaction(SIGUSR1, &action, NULL);
}

void survive_failed_writes(void)
{
    (void)signal(SIGXFSZ, SIG_IGN);
    (void)signal(SIGPIPE, SIG_IGN);
}

int stop_signal_count(void)
{
    return stop_count;
}

const char *stop_signal_name(void)
{
    return first_stop_signal == SIGINT ? "INT" : "TERM";
}

bool take_status_request(void)
{
    return atomic_exchange(&status_wanted, false);
}
