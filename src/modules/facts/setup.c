#include "modules/facts/collectors.h"

#include <fnmatch.h>

#define PREFIX "ansible_"
/* Other tools' facts, which Ansible adds where it finds those tools. */
#define FOREIGN_SUBSETS "facter,ohai"

/* Each comes after those that it needs. */
static const struct collector *const collectors[] = {
	&collect_platform, &collect_distribution, &collect_lsb,           &collect_user,
	&collect_env,      &collect_date_time,    &collect_cmdline,       &collect_python,
	&collect_loadavg,  &collect_pkg_mgr,      &collect_service_mgr,   &collect_systemd,
	&collect_selinux,  &collect_apparmor,     &collect_fips,          &collect_caps,
	&collect_ssh_keys, &collect_devices,      &collect_mounts,        &collect_hardware,
	&collect_iscsi,    &collect_nvme,         &collect_fibre_channel, &collect_dns,
	&collect_virtual,  &collect_chroot,       &collect_local,         &collect_network,
};

static const struct param params[] = {
	{ "gather_subset", P_LIST, .fallback = "all",
	  .help = "What to gather besides min: all, hardware, network, virtual, or the name of a "
	          "fact. A leading ! leaves one out, so '!all,!min,dns' is dns alone." },
	{ "filter", P_LIST,
	  .help = "Return only the facts that match one of these shell patterns." },
	{ "gather_timeout", P_INT, .fallback = "10",
	  .help = "Seconds to wait for a network file system or for LVM." },
	{ "fact_path", P_PATH, .fallback = "/etc/ansible/facts.d",
	  .help = "A directory on the host whose *.fact files become ansible_local: JSON, INI, or "
	          "programs that print either." },
	{ "parallel", P_BOOL, .help = "Has no effect: all facts come in one request." },
	{ 0 }
};

static const struct returned returns[] = {
	{ "ansible_facts", "The facts, each with ansible_ before its name." }, { 0 }
};

static bool is_named(const struct collector *collector, struct str name)
{
	return str_is(name, collector->name) || str_in_words(name, collector->aliases);
}

static bool check_subset(struct call *call, struct str name)
{
	struct buf *known = arena_buf(call->arena);

	if (str_has_prefix(name, "!") || str_in_words(name, "all,min"))
		return true;
	if (str_in_words(name, FOREIGN_SUBSETS)) {
		result_warn(call, "prov does not gather the facts of %.*s", STR_FMT(name));
		return true;
	}
	for (size_t i = 0; i < COUNT_OF(collectors); i++) {
		if (is_named(collectors[i], name))
			return true;
		buf_printf(known, ", %s", collectors[i]->name);
	}
	error_format(call->error, ERROR_GENERAL, arg_loc(call, "gather_subset"),
	             "there is no subset of facts called '%.*s'", STR_FMT(name));
	return error_hint(call->error, "use all, min%s", buf_c(known));
}

/* A name that is asked for wins over every exclusion. */
static bool is_wanted(const struct collector *collector, const struct value *subsets)
{
	bool implied = collector->minimal || list_len(subsets) == 0, excluded = false;

	if (collector->part)
		return false;
	LIST_EACH (subset, subsets) {
		struct str name = value_str(subset);

		if (is_named(collector, name))
			return true;
		implied |= str_is(name, "all");
		excluded |= str_take_prefix(&name, "!") &&
		            (str_is(name, collector->name) ||
		             str_is(name, collector->minimal ? "min" : "all"));
	}
	return implied && !excluded;
}

static struct vec *choose_collectors(struct call *call)
{
	struct vec *chosen = arena_vec(call->arena);
	bool wanted[COUNT_OF(collectors)];

	for (size_t i = COUNT_OF(collectors); i-- > 0;) {
		wanted[i] = is_wanted(collectors[i], arg(call, "gather_subset"));
		for (size_t later = i + 1; later < COUNT_OF(collectors); later++)
			wanted[i] |= wanted[later] && str_in_words(str_c(collectors[i]->name),
			                                           collectors[later]->needs);
	}
	for (size_t i = 0; i < COUNT_OF(collectors); i++)
		if (wanted[i])
			vec_push(chosen, collectors[i]);
	return chosen;
}

static bool read_settings(struct call *call, struct probe_settings *out)
{
	int64_t seconds = arg_int(call, "gather_timeout");
	const struct value *python;

	if (!call->controller->variable(call, "ansible_python_interpreter", &python))
		return false;
	*out = (struct probe_settings){ seconds > 0 ? seconds : 1, arg_c(call, "fact_path"),
		                        str_has_prefix(value_str(python), "auto")
		                                ? NULL
		                                : value_c(python) };
	return true;
}

static bool passes_filter(const struct value *patterns, const char *name)
{
	struct str bare = str_c(name);
	bool prefixed = str_take_prefix(&bare, PREFIX);

	LIST_EACH (item, patterns) {
		const char *pattern = value_c(item);

		if (!pattern || !*pattern || fnmatch(pattern, name, FNM_NOESCAPE) == 0 ||
		    (prefixed && fnmatch(pattern, bare.ptr, FNM_NOESCAPE) == 0))
			return true;
	}
	return list_len(patterns) == 0;
}

static void offer(struct call *call, struct value *facts, const char *name,
                  const struct value *fact)
{
	if (passes_filter(arg(call, "filter"), name))
		map_set(facts, name, value_retain(fact));
}

static bool run(struct call *call)
{
	struct raw_facts raw = raw_facts_empty(call->arena);
	const struct vec *chosen = choose_collectors(call);
	const struct value *subsets = arg(call, "gather_subset");
	struct probe_settings settings;
	struct value *facts;

	LIST_EACH (subset, subsets)
		if (!check_subset(call, value_str(subset)))
			return false;
	if (!read_settings(call, &settings) || !raw_facts_gather(call, chosen, &settings, &raw))
		return false;
	VEC_EACH (const struct collector, collector, chosen)
		collector->parse(&raw);
	LIST_EACH (warning, raw.warnings)
		result_warn(call, "%s", value_c(warning));

	facts = fact_map(call->result, "ansible_facts");
	MAP_EACH (entry, raw.facts)
		offer(call, facts, arena_printf(call->arena, PREFIX "%s", value_c(entry->key)),
		      entry->value);
	if (subsets)
		offer(call, facts, "gather_subset", subsets);
	offer(call, facts, "module_setup", value_in(call->arena, value_bool(true)));
	return true;
}

const struct module module_setup = {
	.name = "setup",
	.aliases = "gather_facts",
	.summary = "Gather facts about a Linux host.",
	.notes =
		"python and python_version exist only where the host has Python. Left out: the "
		"facts of facter and ohai, an interface's ethtool features, and a disk's PCI host.",
	.example = "- setup:\n"
		   "    gather_subset: ['!all', network]\n"
		   "    filter: ansible_default_ipv4\n",
	.params = params,
	.returns = returns,
	.variables = "ansible_python_interpreter",
	.flags = MODULE_ONLY_READS,
	.run = run,
};
