#include "transport/ssh/gate.h"

#include "base/clock.h"
#include "base/condition.h"
#include "base/table.h"

struct gate {
	int inside, width;
	int64_t last_left;
	pthread_cond_t room;
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct table gates;

struct gate *gate_enter(const char *name, int64_t patience)
{
	int64_t arrived = clock_ms();

	pthread_mutex_lock(&lock);
	struct gate *gate = table_get(&gates, str_c(name));

	if (!gate) {
		gate = xcalloc(1, sizeof(*gate));
		gate->width = GATE_WIDTH;
		pthread_cond_init(&gate->room, NULL);
		table_put(&gates, str_c(name), gate);
	}
	while (gate->inside >= gate->width && !cancel_requested() &&
	       (clock_ms() - arrived < patience || clock_ms() - gate->last_left < patience))
		condition_wait(&gate->room, &lock, MOMENT_MS);
	gate->inside++;
	pthread_mutex_unlock(&lock);
	return gate;
}

void gate_leave(struct gate *gate, bool turned_away)
{
	pthread_mutex_lock(&lock);
	gate->inside--;
	if (turned_away && gate->width > 1 && gate->inside > 0)
		gate->width--;
	gate->last_left = clock_ms();
	pthread_cond_signal(&gate->room);
	pthread_mutex_unlock(&lock);
}
