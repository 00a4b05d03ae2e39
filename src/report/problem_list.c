#include "report/problem_list.h"

#include "base/json.h"
#include "report/sarif.h"

static const struct {
	const char *name, *summary;
} rules[RULE_COUNT] = {
	[RULE_OTHER] = { "other", "Any other problem" },
	[RULE_BARE_VARIABLE] = { "bare-variable", "A loop is given a variable without braces" },
	[RULE_DECIMAL_MODE] = { "decimal-mode", "A file mode is a decimal number" },
	[RULE_DEPRECATED] = { "deprecated", "Newer versions of Ansible refuse it" },
	[RULE_FACTS_NOT_GATHERED] = { "facts-not-gathered",
	                              "A fact is read before any are gathered" },
	[RULE_INVALID_ARGUMENT] = { "invalid-argument",
	                            "A parameter or keyword is unknown, missing or wrong" },
	[RULE_INVALID_MODE] = { "invalid-mode", "A file mode is neither octal nor symbolic" },
	[RULE_ITEM_WITHOUT_LOOP] = { "item-without-loop", "No loop sets the item that is read" },
	[RULE_LOOP_RESULT] = { "loop-result", "A loop's result is read as that of a single task" },
	[RULE_MISSING_FILE] = { "missing-file", "A file or role does not exist" },
	[RULE_MISSING_HANDLER] = { "missing-handler", "No handler answers a notification" },
	[RULE_OMITTED_PARAMETER] = { "omitted-parameter",
	                             "An unknown parameter fails unless it is omitted" },
	[RULE_READ_BEFORE_SET] = { "read-before-set",
	                           "A variable is read where no task can have set it" },
	[RULE_RECURSIVE_VARIABLE] = { "recursive-variable", "A variable is defined by itself" },
	[RULE_SYNTAX] = { "syntax", "A file or template cannot be understood" },
	[RULE_UNDEFINED_VARIABLE] = { "undefined-variable",
	                              "Nothing defines a variable that is read" },
	[RULE_UNSLICEABLE] = { "unsliceable", "It would mean something else under --slice" },
	[RULE_UNSUPPORTED] = { "unsupported", "A module, plugin or feature is missing" },
};

static struct value *findings;  /* NULL unless started */
static struct value *summaries; /* of the rules that were broken, by name */

static enum finding_rule rule_of(const struct error *problem, enum severity severity)
{
	if (problem->rule != RULE_OTHER)
		return problem->rule;
	switch (problem->kind) {
	case ERROR_SYNTAX:
		return RULE_SYNTAX;
	case ERROR_NOT_FOUND:
		return RULE_MISSING_FILE;
	case ERROR_UNDEFINED:
		return RULE_UNDEFINED_VARIABLE;
	case ERROR_UNSUPPORTED:
		return RULE_UNSUPPORTED;
	case ERROR_UNSLICEABLE:
		return RULE_UNSLICEABLE;
	default:
		return severity == SEVERITY_DEPRECATION ? RULE_DEPRECATED : RULE_OTHER;
	}
}

void problem_list_start(void)
{
	findings = value_list();
	summaries = value_map();
}

bool problem_list_is_started(void)
{
	return findings != NULL;
}

void problem_list_add(const struct error *problem, enum severity severity)
{
	if (!findings || severity == SEVERITY_NOTE)
		return;

	enum finding_rule rule = rule_of(problem, severity);
	struct value *finding = value_map();

	map_set(finding, "rule", value_cstring(rules[rule].name));
	map_set(finding, "level", value_cstring(severity == SEVERITY_ERROR ? "error" : "warning"));
	events_describe_problem(finding, problem);
	list_push(findings, finding);
	map_set(summaries, rules[rule].name, value_cstring(rules[rule].summary));
}

static struct value *json_document(bool has_passed)
{
	struct value *document = value_map();

	map_set(document, "passed", value_bool(has_passed));
	map_set(document, "findings", value_retain(findings));
	return document;
}

void problem_list_finish(bool is_sarif, bool has_passed)
{
	struct value *document =
		is_sarif ? sarif_document(findings, summaries) : json_document(has_passed);
	struct buf text = { 0 };

	json_write(&text, document, NULL);
	buf_add_char(&text, '\n');
	report_write(buf_str(&text));
	buf_free(&text);
	value_release(document);
	value_release(findings);
	value_release(summaries);
	findings = summaries = NULL;
}
