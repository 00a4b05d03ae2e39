#include "modules/packages/dpkg.h"

#include "target/simulation.h"

#include <ctype.h>
#include <limits.h>

const struct package_lock dpkg_lock = {
	.name = "apt",
	.complaints = "E: Could not get lock,lock was locked by another process,"
		      "is locked by another process",
	.files = "/var/lib/dpkg/lock-frontend /var/lib/dpkg/lock /var/lib/apt/lists/lock "
		 "/var/cache/apt/archives/lock /var/cache/debconf/config.dat",
};

struct question dpkg_status_question(struct call *call)
{
	return question_tool(
		ARGV(call, "dpkg-query", "--show", "--showformat",
	             "${Package} ${Architecture} ${Status} ${Version} ${Provides}\\n"));
}

static void add_planned(struct arena *arena, struct dpkg_status *status,
                        const struct map_entry *entry)
{
	struct dpkg_package *package = ARENA_NEW(arena, struct dpkg_package);

	str_split(str_c(arena_dup(arena, entry->key->string)), ':', &package->name,
	          &package->architecture);
	package->selection = STR("install");
	package->status = STR("installed");
	package->version = str_c(arena_dup(arena, entry->value->string));
	vec_push(status->packages, package);
}

bool dpkg_read_status(struct call *call, const struct question *question, struct dpkg_status *out)
{
	const struct value *planned = simulation_notes(call->target->simulation, PLANNED_PACKAGES);
	struct str rest = question->reply.out, line, flag;

	if (!tool_answered(call, question))
		return false;
	*out = (struct dpkg_status){ .packages = arena_vec(call->arena) };
	while (str_next_line(&rest, &line)) {
		struct dpkg_package *package = ARENA_NEW(call->arena, struct dpkg_package);
		struct str *fields[] = { &package->name,      &package->architecture,
			                 &package->selection, &flag,
			                 &package->status,    &package->version };

		for (size_t i = 0; i < COUNT_OF(fields); i++)
			str_next_field(&line, ' ', fields[i]);
		package->provides = line;
		if (str_is(package->name, "dpkg") && dpkg_is_installed(package))
			out->native = package->architecture;
		if (!map_get_str(planned, package->name))
			vec_push(out->packages, package);
	}
	MAP_EACH (entry, planned)
		if (entry->value->type == V_STRING)
			add_planned(call->arena, out, entry);
	return true;
}

static bool is_native(const struct dpkg_status *status, struct str architecture)
{
	return architecture.len == 0 || str_eq(architecture, status->native) ||
	       str_in_words(architecture, "all,any,native");
}

struct str dpkg_short_name(const struct dpkg_status *status, struct str name)
{
	struct str bare, architecture;

	return str_split(name, ':', &bare, &architecture) && is_native(status, architecture) ? bare
	                                                                                     : name;
}

const struct dpkg_package *dpkg_find(const struct dpkg_status *status, struct str name)
{
	struct str architecture;
	bool foreign = str_split(dpkg_short_name(status, name), ':', &name, &architecture);

	VEC_EACH (struct dpkg_package, package, status->packages)
		if (str_eq(package->name, name) &&
		    (foreign ? str_eq(package->architecture, architecture)
		             : is_native(status, package->architecture)))
			return package;
	return NULL;
}

const struct dpkg_package *dpkg_find_provider(const struct dpkg_status *status, struct str name)
{
	VEC_EACH (struct dpkg_package, package, status->packages) {
		struct str rest = package->provides, entry, provided;

		while (dpkg_is_installed(package) && str_next_field(&rest, ',', &entry))
			if (str_next_word(&entry, &provided) && str_eq(provided, name))
				return package;
	}
	return NULL;
}

bool dpkg_is_installed(const struct dpkg_package *package)
{
	return package && str_is(package->status, "installed");
}

static bool starts_with_digit(struct str text)
{
	return text.len > 0 && isdigit((unsigned char)text.ptr[0]);
}

/* Takes one character of a run of non-digits: ~ comes before the run's end, and letters first. */
static int take_rank(struct str *text)
{
	if (text->len == 0 || starts_with_digit(*text))
		return 0;

	unsigned char c = (unsigned char)text->ptr[0];

	*text = str_from(*text, 1);
	if (c == '~')
		return -1;
	return isalpha(c) ? c : c + UCHAR_MAX;
}

static struct str take_number(struct str *text)
{
	struct str start = str_trim_left(*text, "0");

	*text = str_trim_left(start, "0123456789");
	return str_slice(start, 0, start.len - text->len);
}

static int compare_part(struct str a, struct str b)
{
	while (a.len > 0 || b.len > 0) {
		int rank = take_rank(&a), order = rank - take_rank(&b);

		if (order == 0 && rank == 0) {
			struct str left = take_number(&a), right = take_number(&b);

			if (left.len != right.len)
				return left.len < right.len ? -1 : 1;
			order = str_compare(left, right);
		}
		if (order != 0)
			return order;
	}
	return 0;
}

enum { EPOCH, UPSTREAM, REVISION, VERSION_PARTS };

static void split_version(struct str version, struct str parts[VERSION_PARTS])
{
	if (!str_split(version, ':', &parts[EPOCH], &parts[UPSTREAM])) {
		parts[EPOCH] = STR("");
		parts[UPSTREAM] = version;
	}
	parts[REVISION] = STR("");
	for (size_t at = parts[UPSTREAM].len; at-- > 0;) {
		if (parts[UPSTREAM].ptr[at] == '-') {
			parts[REVISION] = str_from(parts[UPSTREAM], at + 1);
			parts[UPSTREAM].len = at;
			return;
		}
	}
}

int dpkg_compare_versions(struct str a, struct str b)
{
	struct str left[VERSION_PARTS], right[VERSION_PARTS];
	int order = 0;

	split_version(a, left);
	split_version(b, right);
	for (size_t i = 0; i < VERSION_PARTS && order == 0; i++)
		order = compare_part(left[i], right[i]);
	return order;
}
