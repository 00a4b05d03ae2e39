/* prov doc: the reference, from the same tables that prov runs on. */
#include "base/json.h"
#include "base/path.h"
#include "base/suggest.h"
#include "base/warning.h"
#include "cli/doc_data.h"
#include "cli/doc_text.h"
#include "cli/options.h"
#include "cli/project_flags.h"
#include "load/playbook/module_search.h"
#include "module_utils/foreign/documented.h"
#include "modules/registry.h"
#include "python/python.h"
#include "report/report.h"
#include "template/template.h"

static const struct flag doc_flags[] = {
	{ "type", 't', "KIND", "only: module, filter, test, lookup, method, function or setting" },
	{ "list", 'l', NULL, "list full names with summaries; each NAME is then a collection" },
	{ "snippet", 's', NULL, "print a task or a call to paste, with each parameter" },
	{ "json", 'j', NULL,
	  "print a JSON list of whole entries; with --list, names to summaries" },
	{ "module-path", 'M', "DIR", "a further directory of your own modules" },
	{ "playbook-dir", 0, "DIR", "whose library and collections count too (.)" },
	{ "verbose", 'v' },
	{ 0 },
};

/* `kind` may be NULL, for all. */
static struct value *entries_of(struct arena *arena, const char *kind, struct error *error)
{
	struct value *entries = value_in(arena, value_list());
	struct str kinds = str_c(kind ? kind : DOC_KINDS);
	for (struct str next; str_next_field(&kinds, ',', &next);)
		if (!doc_describe(entries, arena_dup(arena, next), error))
			return NULL;
	return entries;
}

static bool is_named(const struct value *entry, struct str name)
{
	struct str own = value_str(map_get(entry, "name"));
	if (str_is(value_str(map_get(entry, "kind")), "module"))
		return module_find(name) == module_find(own);
	const char *collection = value_c(map_get(entry, "collection"));
	struct str rest = name;
	if (collection && str_take_prefix(&rest, collection) && str_take_prefix(&rest, "."))
		name = rest;
	return str_eq(name, own) || list_has_string(map_get(entry, "aliases"), name);
}

/* A module of a collection, of ansible-core, or of the project in the current directory. */
static bool add_installed(struct value *found, const struct value *given, struct str name,
                          struct error *error)
{
	struct config config;
	struct project project = { &config };
	struct arena *arena = &project.arena;
	const struct module *module = NULL;

	if (project_load_config(&config, given, error)) {
		const char *directory = flag_text(given, "playbook-dir");
		const char *here = path_absolute(arena, directory ? directory : ".");

		python_add_directory(here, true);
		if (module_search_add(&project, here, error) &&
		    module_search_add_configured(&project, error))
			module = module_search(&project, NULL, value_in(arena, value_string(name)),
			                       MODULES_ANY, error);
	}
	if (module && module->flags & MODULE_FOREIGN)
		module = module_documented(arena, module, error);
	if (module)
		list_push(found, doc_describe_module(module));
	project_free(&project);
	config_free(&config);
	return module;
}

/* A name such as `file` is a module, a test and a lookup at once. */
static bool add_named(struct value *found, const struct value *entries, struct str name,
                      const char *kind, const struct value *given, struct error *error)
{
	size_t before = list_len(found);
	bool may_be_module = !kind || str_is(str_c(kind), "module");
	struct suggestion suggestion = { .word = name };
	LIST_EACH (entry, entries) {
		if (is_named(entry, name))
			list_push(found, value_retain(entry));
		suggest_offer(&suggestion, value_str(map_get(entry, "name")));
	}
	if (list_len(found) > before || (may_be_module && add_installed(found, given, name, error)))
		return true;
	if (may_be_module && str_contains(name, "."))
		return false;
	error_set(error, "prov has no %s named '%.*s'",
	          kind ? kind : "module, filter, test or lookup", STR_FMT(name));
	error_hint(error, "`prov doc --type %s` lists them", kind ? kind : "KIND");
	return suggest_hint(&suggestion, error);
}

/* As ansible-doc --list: each full name to its summary. `collections` may be namespaces too. */
static struct value *summaries_of(struct arena *arena, const struct value *entries,
                                  const struct value *collections)
{
	struct value *all = value_in(arena, value_map()), *sorted = value_in(arena, value_map());
	struct vec *names = arena_vec(arena);

	LIST_EACH (entry, entries) {
		const char *name = doc_full_name(arena, entry);
		bool is_wanted = list_len(collections) == 0;

		LIST_EACH (collection, collections)
			is_wanted |= str_has_prefix(
				str_c(name), arena_printf(arena, "%s.", value_c(collection)));
		if (is_wanted)
			vec_push(names, name);
		map_set(all, name, value_retain(map_get(entry, "summary")));
	}
	vec_sort_strings(names);
	VEC_EACH (const char, name, names)
		map_set(sorted, name, value_retain(map_get(all, name)));
	return sorted;
}

static void add_json(struct buf *out, const struct value *value)
{
	json_write(out, value, &(struct json_style){ .indent = "  " });
	buf_add_char(out, '\n');
}

static void add_list(struct buf *out, const struct value *summaries, bool is_json)
{
	if (map_len(summaries) == 0)
		warn_at(NO_LOC, "prov has none of its own in that collection");
	if (is_json)
		add_json(out, summaries);
	else
		doc_add_summaries(out, summaries);
}

static bool add_page(struct arena *arena, struct buf *out, const struct value *given,
                     const struct value *names, struct error *error)
{
	const char *kind = flag_text(given, "type");
	bool is_json = flag_count(given, "json") > 0;
	bool lists = flag_count(given, "list") > 0, is_snippet = flag_count(given, "snippet") > 0;
	if (!kind && (lists || is_snippet || (!list_len(names) && !is_json)))
		kind = "module";
	struct value *entries = entries_of(arena, kind, error);
	if (!entries)
		return false;
	if (lists) {
		add_list(out, summaries_of(arena, entries, names), is_json);
		return true;
	}
	struct value *found = value_in(arena, value_list());
	LIST_EACH (name, names)
		if (!add_named(found, entries, value_str(name), kind, given, error))
			return false;

	if (is_json) {
		add_json(out, list_len(names) ? found : entries);
	} else if (!list_len(names)) {
		doc_add_index(out, entries);
	} else {
		LIST_EACH (entry, found) {
			buf_add_c(out, out->len ? "\n" : "");
			(is_snippet ? doc_add_snippet : doc_add_entry)(out, entry);
		}
	}
	return true;
}

static enum exit_status run_doc(const struct value *given, const struct value *names)
{
	const char *kind = flag_text(given, "type");
	if (kind && !str_in_words(str_c(kind), DOC_KINDS))
		return usage_error("--type takes one of %s, not '%s'", DOC_KINDS, kind);
	if (flag_count(given, "snippet") &&
	    (!list_len(names) || flag_count(given, "list") || flag_count(given, "json") ||
	     str_is(str_c(kind), "setting")))
		return usage_error(
			"--snippet needs the name of a module or a plugin, and goes with "
			"neither --list nor --json");
	struct arena arena = { 0 };
	struct buf *page = arena_buf(&arena);
	struct error error;
	bool ok = add_page(&arena, page, given, names, &error);
	if (ok)
		report_write(buf_str(page));
	arena_free(&arena);
	template_shutdown();
	return ok ? EXIT_OK : exit_with(&error);
}

const struct subcommand subcommand_doc = {
	.name = "doc",
	.usage = "[NAME...] [FLAGS]",
	.summary = "List the modules, or describe a module, filter, test, lookup or setting",
	.flags = { doc_flags },
	.run = run_doc,
};
