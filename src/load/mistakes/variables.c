/* Variables that are read where they cannot have a value. */
#include "load/mistakes/mistakes.h"

#include "base/secret.h"
#include "load/mistakes/builtin_names.h"
#include "load/mistakes/mentions.h"
#include "load/mistakes/near_miss.h"

#include <stdio.h>
#include <string.h>

/* Short names are close to each other by chance. */
#define SHORTEST_MISSPELT 5
/* Each search for a less close name takes time in proportion to the project. */
#define MAX_WIDE_SEARCHES 100

struct checker {
	struct survey *survey;
	struct table shared_hosts; /* for pairs of plays that were compared */
	struct table sound_names;  /* those with ansible_ that are no slip */
	size_t wide_searches;
	struct finding finding;
};

/* Each fills in the finding if the read is a mistake. It starts as certain as the read. */
typedef bool read_check(struct checker *checker, const struct read *read);

static struct error *find(struct checker *checker, enum finding_rule rule, const struct read *read,
                          const char *format, ...) PRINTF_LIKE(4, 5);

static struct error *find(struct checker *checker, enum finding_rule rule, const struct read *read,
                          const char *format, ...)
{
	struct error *error = &checker->finding.error;
	va_list arguments;

	va_start(arguments, format);
	error_vformat(error, ERROR_GENERAL, read->loc, format, arguments);
	va_end(arguments);
	error->rule = rule;
	checker->finding.is_certain = read->is_certain;
	return error;
}

static bool is_known(const struct variable *variable)
{
	return variable->is_declared || variable->setters->len || variable->is_optional ||
	       variable->is_mentioned;
}

static bool is_unknown(const struct variable *variable)
{
	return !is_known(variable) && !builtin_may_be(str_c(variable->name)) &&
	       strcmp(variable->name, "item") != 0;
}

/* Whether the read happens at its task's place in the run. */
static bool is_in_order(const struct read *read)
{
	return read->time != READ_ELSEWHERE && !read->task->is_unordered;
}

static bool names_known_variable(const void *survey, struct str name)
{
	const struct variable *variable = table_get(((const struct survey *)survey)->by_name, name);

	return variable && is_known(variable);
}

static bool names_builtin(const void *unused, struct str name)
{
	(void)unused;
	return builtin_is_distinctive(name);
}

static bool names_item(const void *unused, struct str name)
{
	(void)unused;
	return str_is(name, "item");
}

static bool find_slip(const struct survey *survey, const struct read *read,
                      struct suggestion *suggestion)
{
	if (read->task->loops && near_miss_find(suggestion, names_item, NULL))
		return true;
	return suggestion->word.len >= SHORTEST_MISSPELT &&
	       (near_miss_find(suggestion, names_known_variable, survey) ||
	        near_miss_find(suggestion, names_builtin, NULL));
}

static void search_widely(struct checker *checker, struct suggestion *suggestion)
{
	if (checker->wide_searches++ >= MAX_WIDE_SEARCHES)
		return;
	VEC_EACH (const struct variable, other, checker->survey->variables) {
		if (is_known(other))
			suggest_offer(suggestion, str_c(other->name));
	}
}

static bool is_undefined(struct checker *checker, const struct read *read)
{
	const struct survey *survey = checker->survey;
	struct suggestion suggestion = { .word = str_c(read->variable->name) };

	if (!is_unknown(read->variable))
		return false;

	bool is_misspelt = find_slip(survey, read, &suggestion);

	if (!is_misspelt && survey->has_unread_vars) {
		map_set(survey->validation->outside_names, read->variable->name, value_null());
		return false;
	}
	if (!is_misspelt)
		search_widely(checker, &suggestion);

	struct error *error = find(checker, RULE_UNDEFINED_VARIABLE, read,
	                           "nothing defines the variable '%s'", read->variable->name);

	error_hint(error, "if a run is given it with -e, give it to `prov validate` too");
	suggest_hint(&suggestion, error);
	checker->finding.is_certain &= is_misspelt;
	return true;
}

/* The name without ansible_, if the read may be of a fact; otherwise empty. */
static struct str fact_name(const struct read *read)
{
	const struct variable *variable = read->variable;
	struct str name = str_c(variable->name);

	if (variable->is_declared || variable->setters->len)
		return STR("");
	if (str_is(name, "ansible_facts"))
		return str_c(read->attribute);
	return !variable->is_optional && str_take_prefix(&name, "ansible_") ? name : STR("");
}

/* Names that start with ansible_, and the members of ansible_facts. */
static bool is_misspelt_builtin(struct checker *checker, const struct read *read)
{
	struct str name = fact_name(read);
	bool is_member = strcmp(read->variable->name, "ansible_facts") == 0;
	char full[sizeof(((struct suggestion *)NULL)->best)];

	snprintf(full, sizeof(full), "ansible_%.*s", STR_FMT(name));

	struct suggestion suggestion = { .word = str_c(full) };
	size_t hidden = is_member ? strlen("ansible_") : 0;

	if (!name.len || table_get(&checker->sound_names, suggestion.word) ||
	    names_known_variable(checker->survey, str_c(full + hidden)))
		return false;
	if (builtin_is_fact(name) || builtin_is_distinctive(suggestion.word) ||
	    !near_miss_find(&suggestion, names_builtin, NULL)) {
		table_put(&checker->sound_names, suggestion.word, checker);
		return false;
	}
	error_hint(find(checker, RULE_UNDEFINED_VARIABLE, read, "nothing defines the %s '%s'",
	                is_member ? "fact" : "variable", full + hidden),
	           "did you mean '%s'?", suggestion.best + hidden);
	return true;
}

static bool lacks_facts(struct checker *checker, const struct read *read)
{
	if (read->task->may_have_facts || !is_in_order(read) || read->variable->is_optional ||
	    !builtin_is_fact(fact_name(read)))
		return false;
	error_hint(find(checker, RULE_FACTS_NOT_GATHERED, read,
	                "the fact '%.*s' is read before any are gathered",
	                STR_FMT(fact_name(read))),
	           "give the play `gather_facts: true`, or run `setup` first");
	/* The playbook may be meant to follow another. */
	checker->finding.is_certain = false;
	return true;
}

static bool lacks_loop(struct checker *checker, const struct read *read)
{
	const struct variable *variable = read->variable;

	if (strcmp(variable->name, "item") != 0 || variable->is_declared ||
	    variable->setters->len || read->task->may_have_item || !is_in_order(read) ||
	    checker->survey->validation->is_role_alone ||
	    (variable->is_optional && !read->is_certain))
		return false;
	find(checker, RULE_ITEM_WITHOUT_LOOP, read, "'item' is read, but %s",
	     read->task->loops ? "loop_var gives it another name" : "the task has no loop");
	return true;
}

static bool have_common_host(const struct vec *some, const struct vec *others)
{
	struct table set = { 0 };
	bool found = false;

	VEC_EACH (const void, host, some)
		table_put(&set, ADDRESS_KEY(host), host);
	VEC_EACH (const void, host, others)
		found = found || table_get(&set, ADDRESS_KEY(host));
	table_free(&set, NULL);
	return found;
}

static bool may_share_hosts(struct checker *checker, const struct surveyed_play *a,
                            const struct surveyed_play *b)
{
	static const bool answers[] = { false, true };
	const struct surveyed_play *pair[] = { a, b };
	struct str key = { (const char *)pair, sizeof(pair) };

	if (a == b || !a->hosts || !b->hosts || a->may_gain_hosts || b->may_gain_hosts)
		return true;
	if (!table_get(&checker->shared_hosts, key))
		table_put(&checker->shared_hosts, key,
		          &answers[have_common_host(a->hosts, b->hosts)]);
	return *(const bool *)table_get(&checker->shared_hosts, key);
}

static bool may_come_before(const struct checker *checker, const struct surveyed_task *setter,
                            const struct read *read)
{
	/* From its second item on, a loop sees what the one before has set. */
	if (setter == read->task)
		return read->time == READ_AFTER_RESULT ||
		       (setter->loops && read->time == READ_IN_TASK && !read->is_certain);
	if (setter->position < read->task->position)
		return true;
	return setter->play == read->task->play ? setter->is_unordered
	                                        : checker->survey->validation->is_role_alone;
}

/* Whether the tasks that were surveyed are all that can give it a value. */
static bool is_only_set_by_tasks(const struct checker *checker, const struct read *read)
{
	const struct variable *variable = read->variable;

	if (!variable->setters->len || variable->is_declared ||
	    builtin_may_be(str_c(variable->name)))
		return false;
	/* set_fact often refines a value that was given; register does not. */
	if (variable->is_set_fact)
		return !variable->is_mentioned && !checker->survey->has_unread_vars;
	return !(variable->is_mentioned && read->task->follows_unread);
}

static bool is_read_before_set(struct checker *checker, const struct read *read)
{
	const struct variable *variable = read->variable;
	const struct surveyed_task *earlier = NULL;

	if (!is_only_set_by_tasks(checker, read) || !is_in_order(read) ||
	    (variable->is_optional && !read->is_certain))
		return false;
	VEC_EACH (const struct surveyed_task, setter, variable->setters) {
		if (!may_come_before(checker, setter, read))
			continue;
		if (may_share_hosts(checker, setter->play, read->task->play))
			return false;
		earlier = setter;
	}

	const struct surveyed_task *shown = earlier ? earlier : variable->setters->items[0];
	const char *verb = variable->is_set_fact ? "set" : "registered";
	struct error *error =
		find(checker, RULE_READ_BEFORE_SET, read,
	             earlier ? "'%s' is %s only on other hosts" : "'%s' is read before it is %s",
	             variable->name, verb);

	error_hint(error, "it is %s at %s:%u%s", verb, shown->loc.file ? shown->loc.file : "",
	           shown->loc.line, earlier ? "; read it through hostvars" : "");
	checker->finding.is_certain &= !variable->is_set_fact && !read->task->follows_unread;
	return true;
}

static bool misreads_loop(struct checker *checker, const struct read *read)
{
	static const char of_items[] =
		"content,dest,files,json,rc,stat,status,stderr,stderr_lines,stdout,stdout_lines";
	const struct variable *variable = read->variable;

	/* Within the loop, it is the result of one item. */
	if (variable->has_single_result || variable->is_set_fact ||
	    !is_only_set_by_tasks(checker, read) || read->time == READ_ELSEWHERE ||
	    read->task->registers == variable || !str_in_words(str_c(read->attribute), of_items))
		return false;
	error_hint(find(checker, RULE_LOOP_RESULT, read,
	                "'%s' is the result of a loop, and has no '%s'", variable->name,
	                read->attribute),
	           "each item's result is in %s.results", variable->name);
	return true;
}

static bool is_mistake(struct checker *checker, const struct read *read)
{
	static read_check *const checks[] = { is_undefined, is_misspelt_builtin, lacks_facts,
		                              lacks_loop,   is_read_before_set,  misreads_loop };

	for (size_t i = 0; i < COUNT_OF(checks); i++) {
		if (checks[i](checker, read))
			return true;
	}
	return false;
}

static void report(struct checker *checker, const struct read *read)
{
	/* The report shows the source line. */
	if (read->task->no_log_args)
		secret_add_value(read->task->no_log_args);
	validation_add(checker->survey->validation, &checker->finding.error,
	               checker->finding.is_certain);
}

static void check_reads(struct checker *checker)
{
	bool has_searched = false;

	VEC_EACH (const struct read, read, checker->survey->reads) {
		/* Only a project with a suspect pays for the search. */
		if (!has_searched && (is_unknown(read->variable) || is_mistake(checker, read))) {
			mentions_search(checker->survey);
			has_searched = true;
		}
		if (is_mistake(checker, read))
			report(checker, read);
	}
}

static void check_bare_loop(struct checker *checker, const struct read *loop)
{
	const struct variable *variable = loop->variable;

	if (!variable->is_declared && !variable->setters->len)
		return;
	error_hint(find(checker, RULE_BARE_VARIABLE, loop,
	                "this loops over the text '%s', not over the variable", variable->name),
	           "write \"{{ %s }}\"", variable->name);
	/* The text may be meant. */
	checker->finding.is_certain = false;
	report(checker, loop);
}

static void check_recursion(struct checker *checker, const struct read *read)
{
	if (read->variable->setters->len)
		return;
	error_hint(find(checker, RULE_RECURSIVE_VARIABLE, read,
	                "the variable '%s' is defined by itself", read->variable->name),
	           "a value cannot read the one that it overrides: use another name");
	/* -e overrides it. */
	checker->finding.is_certain = false;
	report(checker, read);
}

void mistakes_in_variables(struct survey *survey)
{
	struct checker checker = { survey };

	survey->validation->outside_names = value_in(survey->arena, value_map());
	survey_follow_values(survey);
	check_reads(&checker);
	VEC_EACH (const struct read, loop, survey->bare_loops)
		check_bare_loop(&checker, loop);
	VEC_EACH (const struct read, read, survey->recursions)
		check_recursion(&checker, read);
	table_free(&checker.shared_hosts, NULL);
	table_free(&checker.sound_names, NULL);
}
