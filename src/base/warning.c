#include "base/warning.h"

#include "base/guess.h"
#include "base/table.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct table given;
static bool is_muted;
static atomic_bool gives_details;
static void (*on_warning)(const struct error *warning, enum warning_kind kind);

static void give(const struct error *warning, enum warning_kind kind)
{
	if (guess_is_active())
		return;

	char *key = xasprintf("%s:%u:%u:%s", warning->loc.file ? warning->loc.file : "",
	                      warning->loc.line, warning->loc.column, warning->message);

	pthread_mutex_lock(&lock);

	bool is_new = on_warning && !table_get(&given, str_c(key));

	if (is_new)
		table_put(&given, str_c(key), &given);
	pthread_mutex_unlock(&lock);
	free(key);
	if (is_new && !is_muted)
		on_warning(warning, kind);
}

PRINTF_LIKE(3, 0)
static void give_text(struct loc loc, enum warning_kind kind, const char *format, va_list arguments)
{
	struct error warning;

	error_vformat(&warning, ERROR_GENERAL, loc, format, arguments);
	give(&warning, kind);
}

void warn_at(struct loc loc, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	give_text(loc, WARNING_PLAIN, format, arguments);
	va_end(arguments);
}

void warn_deprecated(struct loc loc, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	give_text(loc, WARNING_DEPRECATION, format, arguments);
	va_end(arguments);
}

void note_at(struct loc loc, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	give_text(loc, WARNING_NOTE, format, arguments);
	va_end(arguments);
}

void detail_ssh(const char *address, const char *format, ...)
{
	struct error detail;
	va_list arguments;

	if (!gives_details || !on_warning)
		return;
	va_start(arguments, format);
	error_vformat(&detail, ERROR_GENERAL, NO_LOC, format, arguments);
	va_end(arguments);
	error_prefix(&detail, "ssh %s", address);
	on_warning(&detail, WARNING_DETAIL);
}

void details_enable(bool enabled)
{
	gives_details = enabled;
}

void warn_error(const struct error *error)
{
	give(error, WARNING_PLAIN);
}

void warning_listen(void (*listener)(const struct error *warning, enum warning_kind kind))
{
	on_warning = listener;
}

bool warning_mute(bool muted)
{
	bool before = is_muted;

	is_muted = muted;
	return before;
}
