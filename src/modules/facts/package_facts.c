#include "module_utils/tool.h"
#include "modules/facts/fact.h"
#include "modules/facts/listing.sh.h"
#include "modules/facts/text.h"
#include "target/simulation.h"

static const struct param params[] = {
	{ "manager", P_LIST, .fallback = "auto",
	  .help = "Which to ask: auto, apt, rpm (also as dnf, dnf5, yum or zypper), apk or "
	          "pacman." },
	{ "strategy", P_STR, .choices = "first,all", .fallback = "first",
	  .help = "Use the first manager that has any packages, or all of them." },
	{ 0 }
};

static const struct returned returns[] = {
	{ "ansible_facts",
	  "packages: by name, a list of what is installed, each with name, version "
	  "and source, and the manager's own fields." },
	{ 0 }
};

struct manager {
	const char *name, *aliases, *tool;
	const struct script_function *list;
	/* Appends a map for each package. */
	void (*parse)(struct str output, struct value *found);
};

/* Each line holds the values of these comma-separated keys, between tabs. */
static struct value *parse_row(struct str line, const char *keys)
{
	struct value *package = value_map();
	struct str key;

	for (struct str rest = str_c(keys); str_next_field(&rest, ',', &key);) {
		struct str field = { 0 };

		str_next_field(&line, '\t', &field);
		map_set_str(package, key, value_string(field));
	}
	return package;
}

/* Takes the priority off a line of `apt-cache policy` that names a list of packages. */
static struct str list_named(struct str line)
{
	struct str priority;

	str_next_word(&line, &priority);
	return str_trim(line);
}

/*
 * `apt-cache policy` gives each list's origin on the line after it. With packages, it marks each
 * installed version with ***, and its first list comes next. Maps each list and each package.
 */
static struct value *read_origins(struct str output)
{
	struct value *origins = value_map();
	struct str line, previous = { 0 }, package = { 0 }, field;

	for (; str_next_line(&output, &line); previous = line) {
		struct str rest = str_trim(line);

		if (!str_has_prefix(line, " ") && str_has_suffix(line, ":")) {
			package = str_slice(line, 0, line.len - 1);
		} else if (str_take_prefix(&rest, "release ")) {
			while (str_next_field(&rest, ',', &field))
				if (str_take_prefix(&field, "o="))
					map_set_str(origins, list_named(previous),
					            value_string(field));
		} else if (str_has_prefix(previous, " *** ")) {
			map_set_str(
				origins, package,
				value_string(value_str(map_get_str(origins, list_named(line)))));
		}
	}
	return origins;
}

static void parse_apt(struct str output, struct value *found)
{
	struct value *origins = read_origins(output);
	struct str line, status;

	while (str_next_line(&output, &line)) {
		if (!str_split(line, '\t', &status, &line) ||
		    str_in_words(text_word(status, 2), "not-installed,config-files"))
			continue;

		struct value *package = parse_row(line, "name,version,arch,category");
		const char *name = value_c(map_get(package, "name"));
		struct value *foreign =
			value_printf("%s:%s", name, value_c(map_get(package, "arch")));
		const struct value *origin = map_get_key(origins, foreign);

		fact_str(package, "origin", value_str(origin ? origin : map_get(origins, name)));
		list_push(found, package);
		value_release(foreign);
	}
	value_release(origins);
}

static void parse_rpm(struct str output, struct value *found)
{
	struct str line;

	while (str_next_line(&output, &line)) {
		struct value *package = parse_row(line, "name,version,release,epoch,arch");
		struct str epoch = value_str(map_get(package, "epoch"));

		map_set(package, "epoch",
		        str_is(epoch, "(none)") ? value_null() : value_int(text_number(epoch)));
		if (str_is(value_str(map_get(package, "arch")), "(none)"))
			map_set(package, "arch", value_null());
		list_push(found, package);
	}
}

static struct str take_last_part(struct str *text)
{
	struct str part;

	str_split_last(*text, '-', text, &part);
	return part;
}

/* NAME-VERSION-RELEASE. */
static void parse_apk(struct str output, struct value *found)
{
	struct str line;

	while (str_next_line(&output, &line)) {
		struct value *package = value_map();

		fact_str(package, "release", take_last_part(&line));
		fact_str(package, "version", take_last_part(&line));
		fact_str(package, "name", line);
		list_push(found, package);
	}
}

static void parse_pacman(struct str output, struct value *found)
{
	struct value *package = NULL;
	struct str line, key, value;

	while (str_next_line(&output, &line)) {
		if (!str_split(line, ':', &key, &value))
			continue;
		key = str_trim(key);
		value = str_trim(value);
		if (str_is(key, "Name")) {
			package = value_map();
			fact_str(package, "name", value);
			list_push(found, package);
		} else if (package && str_in_words(key, "Version,Architecture")) {
			fact_str(package, str_is(key, "Version") ? "version" : "arch", value);
		} else if (package && str_is(key, "Provides")) {
			map_set(package, "provides",
			        str_is(value, "None") ? value_null() : text_words(value));
		}
	}
}

static const struct manager managers[] = {
	{ "apt", NULL, "dpkg-query", &sh_listing_apt, parse_apt },
	{ "rpm", "dnf,dnf5,yum,zypper", "rpm", &sh_listing_rpm, parse_rpm },
	{ "apk", NULL, "apk", &sh_listing_apk, parse_apk },
	{ "pacman", NULL, "pacman", &sh_listing_pacman, parse_pacman },
};

static void add_once(struct vec *chosen, const struct manager *manager)
{
	if (!vec_contains(chosen, manager))
		vec_push(chosen, manager);
}

static bool choose_managers(struct call *call, struct vec *chosen)
{
	bool any = false;

	LIST_EACH (item, arg(call, "manager")) {
		struct str name = value_str(item);
		bool known = str_is_nocase(name, "auto");

		any |= known;
		for (size_t i = 0; i < COUNT_OF(managers); i++) {
			if (str_is_nocase(name, managers[i].name) ||
			    str_in_words(name, managers[i].aliases)) {
				add_once(chosen, &managers[i]);
				known = true;
			}
		}
		if (!known)
			return error_of(call->error, ERROR_UNSUPPORTED, arg_loc(call, "manager"),
			                "prov lists the packages of apt, rpm, apk and pacman, not "
			                "of '%.*s'",
			                STR_FMT(name));
	}
	for (size_t i = 0; any && i < COUNT_OF(managers); i++)
		add_once(chosen, &managers[i]);
	return true;
}

static void add_packages(struct call *call, struct value *packages, const struct manager *manager,
                         struct str output)
{
	struct value *found = value_in(call->arena, value_list());

	manager->parse(output, found);
	LIST_EACH (package, found) {
		fact_text(package, "source", manager->name);
		list_push(fact_list(packages, value_c(map_get(package, "name"))),
		          value_retain(package));
	}
}

static bool run(struct call *call)
{
	struct question questions[COUNT_OF(managers)] = { 0 };
	struct value *packages = value_in(call->arena, value_map());
	struct vec *chosen = arena_vec(call->arena);

	if (!choose_managers(call, chosen))
		return false;
	VEC_EACH (const struct manager, manager, chosen)
		questions[manager_index] = question_script(SCRIPT_OF(call->arena, manager->list));
	if (!tool_ask(call, questions, chosen->len))
		return false;
	if (simulation_notes(call->target->simulation, PLANNED_PACKAGES))
		simulation_doubt(call->target->simulation, DOUBT_ALWAYS,
		                 "earlier tasks change the packages");
	VEC_EACH (const struct manager, manager, chosen) {
		const struct reply *reply = &questions[manager_index].reply;

		if (map_len(packages) > 0 && arg_is(call, "strategy", "first"))
			break;
		if (reply->status == 0)
			add_packages(call, packages, manager, reply->out);
		else if (reply->err.len > 0)
			result_warn(call, "%s failed: %.*s", manager->tool,
			            STR_FMT(str_slice(str_trim(reply->err), 0, 200)));
	}
	if (map_len(packages) == 0)
		return call_fail(call, "found no package manager that has any packages");
	map_set(fact_map(call->result, "ansible_facts"), "packages", value_retain(packages));
	return true;
}

const struct module module_package_facts = {
	.name = "package_facts",
	.summary = "List the installed packages as a fact.",
	.example = "- package_facts:\n"
		   "- debug:\n"
		   "    msg: \"{{ ansible_facts.packages.nginx[0].version }}\"\n"
		   "  when: \"'nginx' in ansible_facts.packages\"\n",
	.params = params,
	.returns = returns,
	.flags = MODULE_ONLY_READS | MODULE_ASKS_AHEAD,
	.run = run,
};
