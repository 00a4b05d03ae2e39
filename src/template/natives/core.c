/* What the runtime itself needs from C: printing values, warnings, files and the time. */
#include "base/convert.h"
#include "base/file.h"
#include "base/path.h"
#include "base/secret.h"
#include "base/suggest.h"
#include "base/vault.h"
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

/* A path as C needs it, or NULL. */
static const char *path_argument(struct native_call *call, size_t index)
{
	struct str path = value_str(call->args[index]);

	if (path.len > 0 && str_c(path.ptr).len == path.len)
		return path.ptr;
	error_format(call->error, ERROR_NOT_FOUND, NO_LOC, "'%.*s' is not a file name",
	             STR_FMT(path));
	return NULL;
}

/* read_file(path, as_stored). Unless `as_stored`, a vault file is decrypted. */
static struct value *native_read_file(struct native_call *call)
{
	const char *path = path_argument(call, 0);
	struct buf stored = { 0 }, plain = { 0 };
	struct value *text = NULL;

	if (path && file_read(path, &stored, call->error)) {
		if (value_truthy(call->args[1]) || !vault_is_encrypted(buf_str(&stored)))
			text = value_string(buf_str(&stored));
		else if (vault_decrypt(buf_str(&stored), &plain, call->error))
			text = value_string(buf_str(&plain));
		else
			error_prefix(call->error, "%s", path);
	}
	secret_add_file(buf_str(&plain));
	buf_free(&stored);
	buf_wipe(&plain);
	return text;
}

/* find_file(subfolder, name) -> its path, by the task's search path */
static struct value *native_find_file(struct native_call *call)
{
	const char *name = path_argument(call, 1);
	const char *path = name ? path_search(call->arena, call->context->search_path,
	                                      value_c(call->args[0]), name, call->error)
	                        : NULL;

	return path ? value_cstring(path) : NULL;
}

static struct value *native_search_path(struct native_call *call)
{
	return call->context->search_path ? value_retain(call->context->search_path) : value_list();
}

static struct value *native_permit_lookup(struct native_call *call)
{
	if (!call->context->forbids_lookups)
		return value_null();
	error_format(call->error, ERROR_CANCELLED, NO_LOC, "no lookup may run here");
	return NULL;
}

static struct value *native_is_regular_file(struct native_call *call)
{
	const char *path = path_argument(call, 0);

	return value_bool(path && file_is_regular(path));
}

/* The sorted names in a folder; none if there is no such folder. */
static struct value *native_folder_names(struct native_call *call)
{
	const char *path = path_argument(call, 0);
	struct vec names = { 0 };
	struct value *list = NULL;

	if (!path || !file_is_directory(path) || file_list(path, &names, call->error))
		list = value_list();
	VEC_EACH (char, name, &names)
		if (list)
			list_push(list, value_cstring(name));
	vec_free_all(&names, free);
	return list;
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
	{ "str", native_str },
	{ "repr", native_repr },
	{ "suggest", native_suggest },
	{ "warn", native_warn },
	{ "read_file", native_read_file },
	{ "find_file", native_find_file },
	{ "search_path", native_search_path },
	{ "permit_lookup", native_permit_lookup },
	{ "is_regular_file", native_is_regular_file },
	{ "folder_names", native_folder_names },
	{ "now", native_now },
	{ "managed_text", native_managed_text },
	{ "template_facts", native_template_facts },
	{ 0 },
};
