#include "modules/packages/apt_get.h"

#include "base/clock.h"
#include "base/convert.h"
#include "modules/packages/apt.sh.h"
#include "modules/packages/apt_planned.h"

#include <inttypes.h>

#define NOTHING_TO_DO "\n0 upgraded, 0 newly installed, 0 to remove"
#define LONGEST_RETRY_DELAY 3600

const struct param apt_update_params[] = {
	{ "update_cache_retries", P_INT, .fallback = "5",
	  .help = "How often to try to fetch the package lists." },
	{ "update_cache_retry_max_delay", P_INT, .fallback = "12",
	  .help = "The pause between those tries doubles up to this many seconds." },
	{ 0 }
};

/* Maintainer scripts take their locale from here: PostgreSQL's decides on its encoding. */
static struct command apt_command(struct call *call, const struct value *argv)
{
	static const char *const locale[] = { "LANG", "LANGUAGE", "LC_ALL" };
	struct value *environment = value_in(call->arena, value_map());

	map_set(environment, "DEBIAN_FRONTEND", value_cstring("noninteractive"));
	map_set(environment, "DEBIAN_PRIORITY", value_cstring("critical"));
	for (size_t i = 0; i < COUNT_OF(locale); i++)
		map_set(environment, locale[i], value_cstring("C.UTF-8"));
	return (struct command){ argv, .environment = environment, .live = !call->check };
}

/* apt-get only warns of a source that it cannot reach. */
static bool update_failed(const struct reply *reply)
{
	return reply->status != 0 ||
	       str_contains(reply->err, "Some index files failed to download");
}

bool apt_update(struct call *call)
{
	struct command update = apt_command(call, ARGV(call, "apt-get", "-q", "update"));
	int64_t longest =
		clock_earlier(arg_int(call, "update_cache_retry_max_delay"), LONGEST_RETRY_DELAY);
	int64_t tries = 0, delay = 1;
	struct reply reply;

	while (manager_try(call, &dpkg_lock, &update, &reply)) {
		if (!update_failed(&reply))
			return true;
		if (str_contains(reply.err, "Could not open lock file")) {
			tool_fail(call, update.argv, &reply);
			return error_hint(call->error, "this needs root: set `become: true`");
		}
		if (++tries >= arg_int(call, "update_cache_retries"))
			return call_fail(
				call, "Failed to update apt cache after %" PRId64 " retries: %.*s",
				tries, STR_FMT(str_trim(reply.err)));
		delay = clock_earlier(delay, longest < 0 ? 0 : longest);
		call->controller->progress(
			call, arena_printf(call->arena,
		                           "apt-get update failed; trying again in %" PRId64 " s",
		                           delay));
		if (!manager_pause(call, delay * 1000))
			break;
		delay *= 2;
	}
	return false;
}

static const char *flag_for(const struct call *call, const char *name, const char *flag)
{
	return arg_bool(call, name) ? flag : NULL;
}

struct value *apt_get_argv(struct call *call)
{
	/* The waiting is done here, where the user can be told about it. */
	struct value *argv = ARGV(call, "apt-get", "-y", "-o", "DPkg::Lock::Timeout=0");
	struct str rest = arg_str(call, "dpkg_options"), option;

	while (str_next_field(&rest, ',', &option))
		if (str_trim(option).len > 0)
			ARGV_ADD(argv, "-o",
			         arena_printf(call->arena, "Dpkg::Options::=--%.*s",
			                      STR_FMT(str_trim(option))));
	return ARGV_ADD(
		argv, call->check ? "--simulate" : NULL, flag_for(call, "force", "--force-yes"),
		flag_for(call, "autoremove", "--auto-remove"),
		flag_for(call, "allow_change_held_packages", "--allow-change-held-packages"));
}

struct value *apt_get_install_argv(struct call *call)
{
	struct value *argv = apt_get_argv(call);

	if (arg_str(call, "default_release").len > 0)
		ARGV_ADD(argv, "-t", arg_c(call, "default_release"));
	if (arg(call, "install_recommends"))
		ARGV_ADD(argv, "-o",
		         arg_bool(call, "install_recommends") ? "APT::Install-Recommends=yes"
		                                              : "APT::Install-Recommends=no");
	return ARGV_ADD(argv, flag_for(call, "only_upgrade", "--only-upgrade"),
	                flag_for(call, "fail_on_autoremove", "--no-remove"),
	                flag_for(call, "allow_unauthenticated", "--allow-unauthenticated"),
	                flag_for(call, "allow_downgrade", "--allow-downgrades"));
}

/* What apt-get says between reading its state and starting work. */
static struct str plan_of(struct str output)
{
	struct str rest = output, line;
	size_t start = 0;

	while (str_next_line(&rest, &line)) {
		if (str_has_prefix(line, "Reading state information..."))
			start = output.len - rest.len;
		if (str_contains(line, " upgraded, ") && str_contains(line, " newly installed, "))
			break;
	}
	return str_trim_right(str_slice(output, start, output.len - rest.len), "\n");
}

static bool did_something(struct str output)
{
	if (str_contains(output, " newly installed, "))
		return !str_contains(output, NOTHING_TO_DO) ||
		       str_contains(output, " not fully installed or removed");
	return str_contains(output, "\nDel ");
}

bool apt_get_run(struct call *call, const struct value *argv)
{
	struct command command = apt_command(call, argv);
	struct reply reply;

	command.effect = tool_effect_unless_check(call);
	if (arg(call, "policy_rc_d") && !call->check) {
		struct value *wrapped = SCRIPT_ARGV(
			call, apt_with_policy, value_text(call->arena, arg(call, "policy_rc_d")));

		list_extend(wrapped, argv);
		command.argv = wrapped;
	}
	if (!manager_try(call, &dpkg_lock, &command, &reply))
		return false;
	if (reply.status != 0)
		return tool_fail(call, argv, &reply);
	if (did_something(reply.out))
		result_changed(call);
	if (call->target->simulation)
		apt_planned_read(call, argv, reply.out);
	manager_report_output(call, &reply);
	manager_report_diff(call, plan_of(reply.out));
	return true;
}
