#include "fleet/merge.h"

#include "base/warning.h"
#include "report/report.h"

#include <stdlib.h>
#include <string.h>

enum { MISSING_SHOWN = 20 };

/* `hint` may be empty. */
PRINTF_LIKE(4, 5)
static bool fault(struct merge *merge, struct loc loc, const char *hint, const char *format, ...)
{
	struct error error;
	va_list arguments;

	va_start(arguments, format);
	char *message = xvasprintf(format, arguments);
	va_end(arguments);
	error_format(&error, ERROR_GENERAL, loc, "%s", message);
	error_hint(&error, "%s", hint);
	free(message);
	report_error(&error);
	merge->is_faulty = true;
	return false;
}

static void choose(struct merge *merge, const struct attempt **chosen,
                   const struct attempt *attempt)
{
	const struct attempt *other = *chosen;

	if (!other || strcmp(attempt->time, other->time) >= 0)
		*chosen = attempt;
	if (other && merge->takes_last)
		warn_at((*chosen == attempt ? other : attempt)->first,
		        "slice %u/%u was played again, so this attempt is not counted",
		        attempt->index, attempt->count);
	else if (other)
		fault(merge, attempt->first,
		      "N/N is 0/N; if it was played again on purpose, add --last-attempt",
		      "slice %u/%u was played twice: here and at %s:%u", attempt->index,
		      attempt->count, other->first.file, other->first.line);
}

static void check_all_there(struct merge *merge, const struct attempt **chosen)
{
	struct buf names = { 0 };
	size_t missing = 0;

	for (size_t i = 0; i < merge->slices; i++) {
		if (!chosen[i] && ++missing <= MISSING_SHOWN)
			buf_printf(&names, "%s%zu/%zu", names.len ? ", " : "", i, merge->slices);
	}
	if (missing > MISSING_SHOWN)
		buf_printf(&names, " and %zu more", missing - MISSING_SHOWN);
	if (missing)
		fault(merge, NO_LOC, "",
		      missing == 1 ? "slice %s is missing" : "slices %s are missing",
		      buf_c(&names));
	buf_free(&names);
}

static bool check_whole(struct merge *merge, const struct attempt *attempt)
{
	unsigned index = attempt->index, count = attempt->count;

	if (attempt->repeat.file)
		fault(merge, attempt->repeat, "",
		      "the events of slice %u/%u are given twice, or out of order", index, count);
	if (attempt->gap.file || !attempt->start)
		return fault(merge, attempt->gap.file ? attempt->gap : attempt->first,
		             "`kubectl logs` needs --tail=-1, and a node keeps only the end of a "
		             "long log",
		             "events of slice %u/%u are missing before this line", index, count);
	return attempt->has_ended ||
	       fault(merge, attempt->last, "its hosts may be half done, and are not in the recap",
	             "slice %u/%u is cut short after this line: it was killed, or still runs",
	             index, count);
}

static bool has_digests(const struct attempt *attempt)
{
	return value_is(map_get(attempt->start, "inventory"), V_STRING);
}

static bool check_same(struct merge *merge, const struct attempt *attempt,
                       const struct attempt *model)
{
	static const struct {
		const char *field, *words;
	} digests[] = {
		{ "playbooks", "different playbooks" },
		{ "inventory", "a different inventory or --limit" },
		{ "flags", "different --check, tags or --start-at-task" },
	};
	bool is_same = true;

	for (size_t i = 0; i < COUNT_OF(digests); i++) {
		if (!str_eq(value_str(map_get(attempt->start, digests[i].field)),
		            value_str(map_get(model->start, digests[i].field))))
			is_same =
				fault(merge, attempt->first, "",
			              "slice %u/%u had %s from slice %u/%u", attempt->index,
			              attempt->count, digests[i].words, model->index, model->count);
	}
	return is_same;
}

/* As in one run: what stops it, then an unreachable host, then a failed one. */
static int gravity(int status)
{
	static const int mild[] = { 0, 2, 4 };

	for (size_t i = 0; i < COUNT_OF(mild); i++) {
		if (status == mild[i])
			return (int)i;
	}
	return (int)COUNT_OF(mild) + status;
}

static int compare_rows(const void *a, const void *b)
{
	return strcmp((*(const struct report_counts *const *)a)->host,
	              (*(const struct report_counts *const *)b)->host);
}

static void add_counts(struct report_counts *sum, const struct report_counts *row)
{
	sum->host = row->host;
	sum->ok += row->ok;
	sum->changed += row->changed;
	sum->unreachable += row->unreachable;
	sum->failed += row->failed;
	sum->skipped += row->skipped;
	sum->rescued += row->rescued;
	sum->ignored += row->ignored;
}

/* A host has a row from each step of a plays file. */
static void show_recap(struct vec *rows, const struct value *custom)
{
	struct report_counts *sums = xcalloc(rows->len + 1, sizeof(*sums));
	size_t count = 0;

	if (rows->len)
		qsort(rows->items, rows->len, sizeof(void *), compare_rows);
	VEC_EACH (const struct report_counts, row, rows) {
		count += count == 0 || strcmp(sums[count - 1].host, row->host) != 0;
		add_counts(&sums[count - 1], row);
	}
	report_recap(sums, count, map_len(custom) ? custom : NULL);
	free(sums);
}

/* The events do not say whether what was set for the whole run adds up, so it is kept apart. */
static void add_custom(struct value *custom, const struct attempt *attempt)
{
	MAP_EACH (entry, attempt->custom)
		map_set_key(custom,
		            str_is(value_str(entry->key), "_run")
		                    ? value_printf("slice %u/%u", attempt->index, attempt->count)
		                    : value_retain(entry->key),
		            value_retain(entry->value));
}

static void merge_chosen(struct merge *merge, struct arena *arena, const struct attempt **chosen)
{
	struct vec *rows = arena_vec(arena);
	struct value *custom = value_in(arena, value_map());
	const struct attempt *model = NULL;

	for (size_t i = 0; i < merge->slices; i++) {
		const struct attempt *attempt = chosen[i];

		if (!attempt || !check_whole(merge, attempt) ||
		    (model && has_digests(attempt) && !check_same(merge, attempt, model)))
			continue;
		if (!model && has_digests(attempt))
			model = attempt;
		if (attempt->status && !attempt->counts->len)
			warn_at(attempt->last,
			        "slice %u/%u stopped with exit status %d and no recap",
			        attempt->index, attempt->count, attempt->status);
		if (gravity(attempt->status) > gravity(merge->status))
			merge->status = attempt->status;
		vec_extend(rows, attempt->counts);
		add_custom(custom, attempt);
		merge->merged++;
	}
	show_recap(rows, custom);
}

void merge_attempts(struct merge *merge, struct attempts *attempts)
{
	if (attempts->all.len == 0) {
		merge->is_faulty = true;
		return;
	}

	const struct attempt *first = attempts->all.items[0];
	const struct attempt **chosen =
		arena_alloc(&attempts->arena, first->count * sizeof(void *));

	merge->slices = first->count;
	VEC_EACH (const struct attempt, attempt, &attempts->all) {
		if (attempt->count == first->count)
			choose(merge, &chosen[attempt->index], attempt);
		else
			fault(merge, attempt->first, "",
			      "slice %u/%u does not belong with slice %u/%u: their N differs",
			      attempt->index, attempt->count, first->index, first->count);
	}
	check_all_there(merge, chosen);
	merge_chosen(merge, &attempts->arena, chosen);
}
