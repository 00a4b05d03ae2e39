/* What the runtime itself needs from C: printing, warnings, the time and template_* variables. */
#include "base/convert.h"
#include "base/guess.h"
#include "base/path.h"
#include "base/suggest.h"
#include "base/warning.h"
#include "template/bridge.h"
#include "template/native.h"

#include <pwd.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/utsname.h>
#include <time.h>

static struct value *native_str(struct native_call *call)
{
	struct buf text = { 0 };

	value_add_text(&text, call->args[0]);
	return native_take_text(&text);
}

static struct value *native_repr(struct native_call *call)
{
	struct buf text = { 0 };

	value_add_repr(&text, call->args[0]);
	return native_take_text(&text);
}

/* suggest(word, candidates) -> a hint, or None */
static struct value *native_suggest(struct native_call *call)
{
	struct suggestion suggestion = { .word = value_str(call->args[0]) };

	LIST_EACH (candidate, call->args[1])
		suggest_offer(&suggestion, value_str(candidate));
	if (!suggestion.best[0])
		return value_null();
	error_format(call->error, ERROR_GENERAL, NO_LOC, "unknown word");
	suggest_hint(&suggestion, call->error);
	return value_cstring(call->error->hint);
}

/* warn(problem, is_deprecation) */
static struct value *native_warn(struct native_call *call)
{
	bridge_read_error(call->args[0], call->error);
	if (value_truthy(call->args[1]))
		warn_deprecated(call->error->loc, "%s", call->error->message);
	else
		warn_error(call->error);
	return value_null();
}

static struct value *native_permit_lookup(struct native_call *call)
{
	if (!call->context->forbids_lookups)
		return value_null();
	error_format(call->error, ERROR_CANCELLED, NO_LOC, "no lookup may run here");
	return NULL;
}

/* A plugin may count its calls. */
static struct value *native_permit_plugin(struct native_call *call)
{
	return guess_permits(call->error) ? value_null() : NULL;
}

static bool forbids_writes;

void template_forbid_writes(void)
{
	forbids_writes = true;
}

static struct value *native_is_check_mode(struct native_call *call)
{
	return value_bool(forbids_writes || (call->context->is_check_mode &&
	                                     call->context->is_check_mode(call->context)));
}

static struct value *datetime_at(struct timespec time, bool utc)
{
	struct tm local = { 0 };

	if (!utc)
		localtime_r(&time.tv_sec, &local);
	return value_moment(V_DATETIME,
	                    (struct moment){ (time.tv_sec + local.tm_gmtoff) * INT64_C(1000000) +
	                                     time.tv_nsec / 1000 });
}

/* now(utc) */
static struct value *native_now(struct native_call *call)
{
	struct timespec time;

	clock_gettime(CLOCK_REALTIME, &time);
	return datetime_at(time, value_truthy(call->args[0]));
}

static struct value *user_name(uid_t uid)
{
	struct passwd entry, *found = NULL;
	char storage[4096];

	getpwuid_r(uid, &entry, storage, sizeof(storage), &found);
	return found ? value_cstring(found->pw_name) : value_int(uid);
}

static char *managed_text;

void bridge_set_managed_text(const char *text)
{
	free(managed_text);
	managed_text = text ? xstrdup(text) : NULL;
}

static struct value *native_managed_text(struct native_call *call)
{
	(void)call;
	return value_cstring(managed_text ? managed_text : "Ansible managed");
}

/* template_facts(path) -> the template_* variables that describe a file */
static struct value *native_template_facts(struct native_call *call)
{
	const char *path = value_c(call->args[0]);
	struct value *facts = value_map();
	struct utsname machine;
	struct stat status;

	map_set(facts, "template_fullpath", value_cstring(path_absolute(call->arena, path)));
	if (uname(&machine) == 0)
		map_set(facts, "template_host", value_cstring(machine.nodename));
	if (stat(path, &status) == 0) {
		map_set(facts, "template_mtime", datetime_at(status.st_mtim, false));
		map_set(facts, "template_uid", user_name(status.st_uid));
	}
	return facts;
}

const struct native natives_core[] = {
	{ "str", native_str, .is_pure = true },
	{ "repr", native_repr, .is_pure = true },
	{ "suggest", native_suggest },
	{ "warn", native_warn },
	{ "permit_lookup", native_permit_lookup },
	{ "permit_plugin", native_permit_plugin },
	{ "is_check_mode", native_is_check_mode },
	{ "now", native_now, .draws = true },
	{ "run_date", native_now }, /* for each template file, which seldom reads it */
	{ "managed_text", native_managed_text },
	{ "template_facts", native_template_facts },
	{ 0 },
};
