#include "report/profile.h"

#include "base/table.h"

#include <stdlib.h>

enum { SLOWEST_SHOWN = 20 };

static struct table by_serial;
static struct vec timings;

void profile_add(const struct report_result *result)
{
	const struct report_task *task = result->task;
	struct str key = { (const char *)&task->serial, sizeof task->serial };
	struct timing *timing = table_get(&by_serial, key);
	if (!timing) {
		timing = xmalloc(sizeof *timing);
		*timing = (struct timing){ str_dup(str_c(task->name)), NULL, task->loc,
			                   task->serial };
		table_put(&by_serial, key, timing);
		vec_push(&timings, timing);
	} else if (timing->milliseconds >= result->milliseconds) {
		return;
	}
	free(timing->host);
	timing->host = xstrdup(result->host);
	timing->milliseconds = result->milliseconds;
	timing->round_trips = result->round_trips;
}

static int slowest_first(const void *left, const void *right)
{
	const struct timing *a = *(struct timing *const *)left, *b = *(struct timing *const *)right;
	if (a->milliseconds != b->milliseconds)
		return a->milliseconds > b->milliseconds ? -1 : 1;
	return a->serial < b->serial ? -1 : 1;
}

static void free_timing(void *item)
{
	struct timing *timing = item;
	free(timing->task);
	free(timing->host);
	free(timing);
}

void profile_finish(const struct format *format)
{
	if (!timings.len)
		return;
	qsort(timings.items, timings.len, sizeof *timings.items, slowest_first);
	format->profile((struct timing *const *)timings.items,
	                timings.len < SLOWEST_SHOWN ? timings.len : SLOWEST_SHOWN);
	table_free(&by_serial, NULL);
	vec_free_all(&timings, free_timing);
	by_serial = (struct table){ 0 };
	timings = (struct vec){ 0 };
}
