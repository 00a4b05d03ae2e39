/* Time, waiting, and the interruption that ends every wait. */
#ifndef PROV_BASE_CLOCK_H
#define PROV_BASE_CLOCK_H

#include <stdbool.h>
#include <stdint.h>

#define NO_DEADLINE INT64_MAX

/* Milliseconds on a clock that never goes back. Deadlines are readings of it. */
int64_t clock_ms(void);
/* Milliseconds since this process began. */
int64_t clock_since_start(void);
/* The timeout for poll(): 0 once passed, -1 for NO_DEADLINE. */
int clock_until(int64_t deadline);
/* Returns false, early, if the run is cancelled. */
bool clock_sleep(int64_t milliseconds);

static inline int64_t clock_after(int64_t seconds)
{
	return clock_ms() + seconds * 1000;
}

static inline int64_t clock_earlier(int64_t deadline, int64_t other)
{
	return deadline < other ? deadline : other;
}

/* Makes SIGINT, SIGTERM and SIGHUP cancel the run, and a second one end prov. Ignores SIGPIPE. */
void cancel_on_signals(void);
bool cancel_requested(void);
/* For poll(): readable, for good, once the run is cancelled. Never read it. */
int cancel_fd(void);

#endif
