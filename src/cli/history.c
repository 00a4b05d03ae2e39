#include "base/convert.h"
#include "base/json.h"
#include "base/printable.h"
#include "cli/options.h"
#include "record/database.h"
#include "record/entry.h"
#include "record/store.h"
#include "report/report.h"

#include <time.h>

static const struct flag history_flags[] = {
	{ "output", 0, "FORMAT", "text, or json for one run on each line" },
	{ 0 },
};

static const char *result_of(const struct value *status)
{
	if (!value_is(status, V_INT))
		return "running";
	return status->integer == EXIT_OK            ? "ok"
	       : status->integer == STORE_KILLED     ? "killed"
	       : status->integer == EXIT_INTERRUPTED ? "interrupted"
	                                             : "failed";
}

static const char *outcome_of(const struct entry *entry)
{
	return entry->kind != ENTRY_STOP          ? "changed"
	       : entry->flags & ENTRY_UNREACHABLE ? "unreachable"
	                                          : "failed";
}

static void add_event(struct value *hosts, struct str host, const char *outcome, struct str task,
                      struct str place)
{
	struct value *event = value_map();

	map_set(event, "outcome", value_cstring(outcome));
	map_set(event, "task", value_string(task));
	map_set(event, "place", place.len ? value_string(place) : value_null());
	if (!map_get_str(hosts, host))
		map_set_str(hosts, host, value_list());
	list_push(map_get_str(hosts, host), event);
}

/* Turns a run of the store into what is shown. */
static void describe(struct value *run)
{
	const char *result = result_of(map_get(run, "status"));

	map_set(run, "result", value_cstring(result));
	if (str_is(str_c(result), "killed"))
		map_set(run, "status", value_null());
	if (!map_get(run, "journal"))
		return;

	struct str rest = value_str(map_get(run, "journal"));
	struct value *hosts = value_map();

	for (struct entry entry; entry_take(&rest, &entry);) {
		if (entry_is_history(&entry))
			add_event(hosts, entry.host_name, outcome_of(&entry), entry.title,
			          entry.place);
	}
	LIST_EACH (debt, map_get(run, "owed"))
		add_event(hosts, value_str(map_get(debt, "host_name")), "owed",
		          value_str(map_get(debt, "handler")), STR(""));
	map_remove(run, STR("journal"));
	map_remove(run, STR("owed"));
	map_set(run, "hosts", hosts);
}

static void print_text(const struct value *run)
{
	const struct value *changed = map_get(run, "changed");
	time_t started = (time_t)row_number(run, "started");
	char when[32] = "";
	struct tm parts;
	struct arena arena = { 0 };
	struct buf text = { 0 }, printable = { 0 };

	if (localtime_r(&started, &parts))
		strftime(when, sizeof(when), "%Y-%m-%d %H:%M:%S", &parts);
	buf_printf(&text, "%5lld  %-19s  %-11s  %7s  %s\n", (long long)row_number(run, "id"), when,
	           value_c(map_get(run, "result")),
	           value_is(changed, V_INT) ? value_text(&arena, changed) : "",
	           value_text(&arena, map_get(run, "playbooks")));
	MAP_EACH (host, map_get(run, "hosts")) {
		buf_printf(&text, "\n%s\n", value_c(host->key));
		LIST_EACH (event, host->value) {
			const char *place = value_c(map_get(event, "place"));

			buf_printf(&text, "  %-11s  %s%s%s\n", value_c(map_get(event, "outcome")),
			           value_c(map_get(event, "task")), place ? "  " : "",
			           place ? place : "");
		}
	}
	/* A task's name may hold what a host has sent. */
	printable_add(&printable, buf_str(&text), true);
	report_print("%s", buf_c(&printable));
	buf_free(&text);
	buf_free(&printable);
	arena_free(&arena);
}

static void print_json(const struct value *run)
{
	struct buf line = { 0 };

	json_write(&line, run, NULL);
	report_print("%s\n", buf_c(&line));
	buf_free(&line);
}

static enum exit_status run(const struct value *given, const struct value *operands)
{
	struct str wanted = value_str(list_at(operands, 0));
	int64_t id = str_is(wanted, "last") ? -1 : 0;
	struct error error;
	bool is_json;

	if (list_len(operands) > 1 ||
	    (list_len(operands) && !id && (!str_to_int(wanted, 10, &id) || id <= 0)))
		return usage_error("name one run by its number, or as `last`");
	if (!flag_output_format(given, &is_json, &error))
		return exit_with(&error);

	struct value *runs = store_history(id, &error);

	if (runs && id && !list_len(runs)) {
		value_release(runs);
		runs = NULL;
		error_set(&error, "the record has no run '%s'", wanted.ptr);
		error_hint(&error, "`prov history` lists the runs");
	}
	if (!runs)
		return exit_with(&error);
	if (!is_json)
		report_print("%5s  %-19s  %-11s  %7s  %s\n", "RUN", "STARTED", "RESULT", "CHANGED",
		             "PLAYBOOK");
	LIST_EACH (found, runs) {
		describe(found);
		(is_json ? print_json : print_text)(found);
	}
	value_release(runs);
	return EXIT_OK;
}

const struct subcommand subcommand_history = {
	.name = "history",
	.usage = "[RUN|last] [FLAGS]",
	.summary = "List the recorded runs, or show what one changed on which host",
	.flags = { history_flags },
	.run = run,
};
