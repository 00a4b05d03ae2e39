#include "modules/packages/apt_names.h"

#include "modules/packages/apt_planned.h"

#include <fnmatch.h>
#include <string.h>

/* NAME, NAME=VERSION or NAME>=VERSION. */
struct package_spec {
	const char *text, *name;
	const char *version; /* or NULL */
	bool or_later;
};

/* What `apt-cache policy` says about a package. */
struct offer {
	struct str candidate; /* empty if there is none */
	struct str versions;  /* the lines of its version table */
};

struct selection {
	struct call *call;
	struct dpkg_status status;
	struct vec *specs;
	struct str policy;
};

static struct package_spec *parse_spec(struct call *call, const struct value *text)
{
	struct package_spec *spec = ARENA_NEW(call->arena, struct package_spec);
	struct str name, version;

	if (str_split(value_str(text), '=', &name, &version)) {
		spec->version = arena_dup(call->arena, str_trim(version));
		spec->or_later = str_has_suffix(name, ">");
		name.len -= spec->or_later;
	}
	spec->text = value_c(text);
	spec->name = arena_dup(call->arena, str_trim(name));
	return spec;
}

static struct vec *parse_specs(struct call *call, const struct value *names)
{
	struct vec *specs = arena_vec(call->arena);

	LIST_EACH (name, names)
		vec_push(specs, parse_spec(call, name));
	return specs;
}

static struct question policy_question(struct call *call, const struct vec *specs)
{
	struct value *argv = ARGV(call, "apt-cache", "policy");

	if (arg_str(call, "default_release").len > 0)
		ARGV_ADD(argv, "-t", arg_c(call, "default_release"));
	ARGV_ADD(argv, "--");
	VEC_EACH (struct package_spec, spec, specs)
		ARGV_ADD(argv, spec->name);
	return question_tool(argv);
}

void apt_names_ask(struct call *call, const struct value *names,
                   struct question asked[APT_QUESTIONS])
{
	struct vec *specs = parse_specs(call, names);

	asked[ASK_STATUS] = dpkg_status_question(call);
	if (package_wanted_state(call) != PACKAGE_ABSENT)
		asked[ASK_AUTOMATIC] = question_read("/var/lib/apt/extended_states");
	VEC_EACH (struct package_spec, spec, specs)
		if (manager_has_wildcard(spec->name))
			asked[ASK_KNOWN_NAMES] = question_tool(ARGV(call, "apt-cache", "pkgnames"));
	if (package_wanted_state(call) == PACKAGE_LATEST && !asked[ASK_KNOWN_NAMES].argv)
		asked[ASK_POLICY] = policy_question(call, specs);
}

/* Adds a spec for each package that the pattern matches. */
static bool expand(struct selection *selection, const struct package_spec *pattern,
                   struct str known)
{
	struct arena *arena = selection->call->arena;
	const char *architecture = pattern->name + strcspn(pattern->name, ":");
	const char *glob =
		arena_printf(arena, "%.*s", (int)(architecture - pattern->name), pattern->name);
	struct buf *name = arena_buf(arena);
	size_t before = selection->specs->len;
	struct str line;

	while (str_next_line(&known, &line)) {
		buf_truncate(name, 0);
		buf_add(name, line);
		if (fnmatch(glob, buf_c(name), 0) != 0)
			continue;

		struct package_spec *spec = ARENA_NEW(arena, struct package_spec);

		*spec = *pattern;
		spec->name = arena_printf(arena, "%s%s", buf_c(name), architecture);
		vec_push(selection->specs, spec);
	}
	return selection->specs->len > before ||
	       call_fail_arg(selection->call, "name", "No package(s) matching '%s' available",
	                     pattern->name);
}

static bool read_selection(struct call *call, const struct value *names,
                           const struct question asked[APT_QUESTIONS], struct selection *selection)
{
	*selection = (struct selection){ call, .specs = arena_vec(call->arena) };
	if (!dpkg_read_status(call, &asked[ASK_STATUS], &selection->status) ||
	    !tool_answered(call, &asked[ASK_KNOWN_NAMES]))
		return false;
	LIST_EACH (name, names) {
		struct package_spec *spec = parse_spec(call, name);

		if (spec->version && strchr(spec->version, '='))
			return call_fail_arg(call, "name", "invalid package spec: %s", spec->text);
		if (!manager_has_wildcard(spec->name))
			vec_push(selection->specs, spec);
		else if (!expand(selection, spec, asked[ASK_KNOWN_NAMES].reply.out))
			return false;
	}
	return true;
}

static bool version_suits(struct call *call, const struct package_spec *spec, struct str version)
{
	if (!spec->version)
		return true;
	if (spec->or_later)
		return dpkg_compare_versions(version, str_c(spec->version)) >= 0;
	return fnmatch(spec->version, arena_dup(call->arena, version), 0) == 0;
}

/* Only a heading with this very name counts: apt-cache takes an unknown name for a pattern. */
static bool find_offer(const struct selection *selection, struct str name, struct offer *out)
{
	struct str rest = selection->policy, line;
	bool found = false;

	name = dpkg_short_name(&selection->status, name);
	*out = (struct offer){ 0 };
	while (!found && str_next_line(&rest, &line))
		found = str_has_suffix(line, ":") && str_eq(str_slice(line, 0, line.len - 1), name);
	while (found && str_next_line(&rest, &line) && str_has_prefix(line, " ")) {
		if (str_take_prefix(&line, "  Candidate: ") && !str_is(line, "(none)"))
			out->candidate = line;
		else if (str_is(line, "  Version table:"))
			out->versions = str_slice(rest, 0, 0);
		else if (out->versions.ptr)
			out->versions.len = (size_t)(line.ptr + line.len - out->versions.ptr);
	}
	return found;
}

/* The version to install, or empty text. The table starts with the latest. */
static struct str best_version(struct call *call, const struct package_spec *spec,
                               const struct offer *offer)
{
	struct str rest = offer->versions, line, version;

	if (!spec->version || spec->or_later)
		return version_suits(call, spec, offer->candidate) ? offer->candidate : STR("");
	while (str_next_line(&rest, &line)) {
		if (!str_take_prefix(&line, " *** ") && !str_take_prefix(&line, "     "))
			continue;
		if (!str_has_prefix(line, " ") && str_next_word(&line, &version) &&
		    version_suits(call, spec, version))
			return version;
	}
	return STR("");
}

static bool is_granted(const struct selection *selection, const struct package_spec *spec)
{
	const struct dpkg_package *have = dpkg_find(&selection->status, str_c(spec->name));

	return dpkg_is_installed(have) && package_wanted_state(selection->call) != PACKAGE_LATEST &&
	       version_suits(selection->call, spec, have->version);
}

/* apt-get picks the provider, if there is only one. */
static void choose_virtual(const struct selection *selection, const struct package_spec *spec,
                           struct value *words)
{
	const struct dpkg_package *provider =
		dpkg_find_provider(&selection->status, str_c(spec->name));

	if (!provider)
		ARGV_ADD(words, spec->name);
	else if (package_wanted_state(selection->call) == PACKAGE_LATEST)
		list_push(words, value_string(provider->name));
}

/* Adds what apt-get has to install for this spec, if anything. */
static bool choose(const struct selection *selection, const struct package_spec *spec,
                   struct value *words)
{
	struct call *call = selection->call;
	const struct dpkg_package *have = dpkg_find(&selection->status, str_c(spec->name));
	struct offer offer;

	if (!find_offer(selection, str_c(spec->name), &offer))
		return apt_planned_install_unlisted(call, spec->name, dpkg_is_installed(have)) ||
		       call_fail_arg(call, "name", "No package matching '%s' is available",
		                     spec->name);
	if (!dpkg_is_installed(have) && arg_bool(call, "only_upgrade"))
		return true;
	if (offer.versions.len == 0 && !spec->version) {
		choose_virtual(selection, spec, words);
		return true;
	}

	struct str version = best_version(call, spec, &offer);

	if (dpkg_is_installed(have) && version_suits(call, spec, have->version) &&
	    (version.len == 0 || str_eq(version, have->version)))
		return true;
	if (version.len == 0)
		return apt_planned_install_unlisted(call, spec->name, false) ||
		       call_fail_arg(call, "name", "no available installation candidate for %s",
		                     spec->text);
	list_push(words, value_printf("%s=%.*s", spec->name, STR_FMT(version)));
	return true;
}

static bool is_automatic(struct call *call, const struct dpkg_package *package, struct str states)
{
	const char *heading = arena_printf(call->arena, "Package: %.*s\n", STR_FMT(package->name));
	struct str record = str_from(states, str_find(states, str_c(heading)));

	return str_contains(str_slice(record, 0, str_find(record, STR("\n\n"))),
	                    "Auto-Installed: 1");
}

/* A package that was asked for by name must survive autoremove. This is not counted as a change. */
static bool mark_manual(const struct selection *selection, struct str states)
{
	struct call *call = selection->call;
	struct value *argv = ARGV(call, "apt-mark", "manual", "--");
	size_t bare = list_len(argv);
	struct reply reply;

	VEC_EACH (struct package_spec, spec, selection->specs) {
		const struct dpkg_package *have = dpkg_find(&selection->status, str_c(spec->name));

		if (dpkg_is_installed(have) && is_automatic(call, have, states))
			ARGV_ADD(argv, spec->name);
	}
	return call->check || list_len(argv) == bare ||
	       manager_run(call, &dpkg_lock, &(struct command){ argv }, &reply);
}

static bool run_on(struct call *call, struct value *argv, const char *verb,
                   const struct value *words)
{
	list_extend(ARGV_ADD(argv, verb, "--"), words);
	return apt_get_run(call, argv);
}

bool apt_names_install(struct call *call, const struct value *names,
                       struct question asked[APT_QUESTIONS])
{
	struct value *words = ARGV(call, NULL), *argv = apt_get_install_argv(call);
	struct question *policy = &asked[ASK_POLICY];
	struct vec *open = arena_vec(call->arena);
	bool fixing = package_wanted_state(call) == PACKAGE_FIXED;
	struct selection selection;

	if (!read_selection(call, names, asked, &selection))
		return false;
	VEC_EACH (struct package_spec, spec, selection.specs)
		if (!is_granted(&selection, spec))
			vec_push(open, spec);
	if (open->len > 0 && !policy->argv) {
		*policy = policy_question(call, open);
		if (!tool_ask(call, policy, 1))
			return false;
	}
	if (!tool_answered(call, policy))
		return false;
	selection.policy = policy->reply.out;
	VEC_EACH (struct package_spec, spec, open)
		if (!choose(&selection, spec, words))
			return false;
	if (!mark_manual(&selection, asked[ASK_AUTOMATIC].reply.out))
		return false;
	return (list_len(words) == 0 && !fixing) ||
	       run_on(call, ARGV_ADD(argv, fixing ? "--fix-broken" : NULL), "install", words);
}

bool apt_names_remove(struct call *call, const struct value *names,
                      const struct question asked[APT_QUESTIONS])
{
	struct value *words = ARGV(call, NULL);
	bool purge = arg_bool(call, "purge");
	struct selection selection;

	if (!read_selection(call, names, asked, &selection))
		return false;
	VEC_EACH (struct package_spec, spec, selection.specs) {
		const struct dpkg_package *have = dpkg_find(&selection.status, str_c(spec->name));

		if (have && !str_is(have->status, "not-installed") &&
		    (purge || !str_is(have->status, "config-files")) &&
		    version_suits(call, spec, have->version))
			ARGV_ADD(words, spec->name);
	}
	return list_len(words) == 0 ||
	       run_on(call, ARGV_ADD(apt_get_argv(call), purge ? "--purge" : NULL), "remove",
	              words);
}
