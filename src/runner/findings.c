#include "runner/findings.h"

#include "base/warning.h"
#include "load/mistakes/mistakes.h"
#include "python/callbacks.h"
#include "python/python.h"
#include "report/problem_list.h"

#define PLACES_SHOWN 5
#define NAMES_SHOWN 10

/* A feature that prov lacks is reported once, at its first use, with the other places in the hint.
 */
struct missing_feature {
	struct finding *first;
	struct buf *places;
	size_t others;
};

static void add_place(struct missing_feature *feature, const struct finding *finding)
{
	const struct loc *loc = &finding->error.loc;

	feature->first->is_certain = feature->first->is_certain || finding->is_certain;
	if (++feature->others <= PLACES_SHOWN && loc->file)
		buf_printf(feature->places, "%s%s:%u", feature->places->len ? ", " : "", loc->file,
		           loc->line);
}

static void name_places(struct missing_feature *feature)
{
	struct error *error = &feature->first->error;

	if (feature->others)
		error_hint(error, "%s%sused in %zu more place%s: %s%s", error->hint,
		           error->hint[0] ? "; " : "", feature->others,
		           feature->others == 1 ? "" : "s", buf_c(feature->places),
		           feature->others > PLACES_SHOWN ? ", ..." : "");
}

static const struct vec *group_missing_features(struct arena *arena, const struct vec *findings)
{
	struct vec *kept = arena_vec(arena), *features = arena_vec(arena);
	struct table by_message = { 0 };

	VEC_EACH (struct finding, finding, findings) {
		struct str message = str_c(finding->error.message);
		struct missing_feature *feature = table_get(&by_message, message);

		if (feature) {
			add_place(feature, finding);
			continue;
		}
		vec_push(kept, finding);
		if (finding->error.kind == ERROR_UNSUPPORTED) {
			feature = ARENA_NEW(arena, struct missing_feature);
			*feature = (struct missing_feature){ finding, arena_buf(arena) };
			table_put(&by_message, message, feature);
			vec_push(features, feature);
		}
	}
	VEC_EACH (struct missing_feature, feature, features)
		name_places(feature);
	table_free(&by_message, NULL);
	return kept;
}

bool findings_is_error(const struct finding *finding, bool is_strict)
{
	return (is_strict && finding->is_certain) || finding->error.kind == ERROR_UNSLICEABLE;
}

enum exit_status findings_report(const struct loader *loader, struct validation *validation,
                                 bool is_strict)
{
	struct validation all = { validation->project, validation->arena };
	enum exit_status status = EXIT_OK;

	for (size_t i = 0; loader->problems && i < loader->problems->len; i++)
		validation_add(&all, loader->problems->items[i], true);
	for (size_t i = 0; validation->findings && i < validation->findings->len; i++) {
		const struct finding *finding = validation->findings->items[i];

		validation_add(&all, &finding->error, findings_is_error(finding, is_strict));
	}
	if (!all.findings)
		return EXIT_OK;

	const struct vec *findings = group_missing_features(validation->arena, all.findings);

	VEC_EACH (const struct finding, finding, findings) {
		if (!finding->is_certain)
			warn_error(&finding->error);
	}
	VEC_EACH (const struct finding, finding, findings) {
		enum exit_status own = finding->is_certain ? exit_with(&finding->error) : EXIT_OK;

		status = status == EXIT_OK ? own : status;
	}
	return status;
}

static void add_python_uses(struct buf *line)
{
	struct value *uses;
	const char *before = "; it needs Python for";

	value_release(callbacks_wanted()); /* which notes them */
	uses = python_uses();
	MAP_EACH (entry, uses) {
		buf_printf(line, "%s the %s%s", before, value_c(entry->key),
		           list_len(entry->value) > 1 ? "s" : "");
		LIST_EACH (name, entry->value)
			buf_printf(line, "%s %s", name_index ? "," : "", value_c(name));
		before = "; for";
	}
	value_release(uses);
}

static void add_outside_names(struct buf *line, const struct value *names)
{
	size_t shown = 0;

	MAP_EACH (entry, names) {
		if (shown == NAMES_SHOWN) {
			buf_printf(line, " and %zu more", map_len(names) - shown);
			break;
		}
		buf_printf(line, "%s %s", shown++ ? "," : "; something else must define",
		           value_c(entry->key));
	}
}

void findings_report_none(const struct validation *validation, size_t play_count)
{
	struct buf line = { 0 };
	struct value *missing = value_list();
	size_t warnings = report_warning_count();

	for (size_t i = 0; validation->findings && i < validation->findings->len; i++) {
		const struct finding *finding = validation->findings->items[i];
		const char *message = finding->error.message;

		if (finding->error.kind == ERROR_UNSUPPORTED &&
		    !list_has_string(missing, str_c(message)))
			list_push(missing, value_cstring(message));
	}
	buf_printf(&line, "%zu play%s checked: ", play_count, play_count == 1 ? "" : "s");
	if (list_len(missing))
		buf_printf(&line, "a run stops if it reaches what is missing (%s",
		           value_c(list_at(missing, 0)));
	if (list_len(missing) > 1)
		buf_printf(&line, "; and %zu more", list_len(missing) - 1);
	buf_add_c(&line, list_len(missing) ? ")" : "no errors");
	if (!list_len(missing) && warnings)
		buf_printf(&line, ", %zu warning%s", warnings, warnings == 1 ? "" : "s");
	add_outside_names(&line, validation->outside_names);
	add_python_uses(&line);
	if (!problem_list_is_started())
		report_print("%s\n", buf_c(&line));
	value_release(missing);
	buf_free(&line);
}

static void validate_hosts(struct session *session, struct validation *validation,
                           const struct play *play, bool are_known)
{
	struct vec *hosts = arena_vec(&session->arena);
	struct error *error = &session->error;

	if (!play->root->keywords[K_HOSTS])
		return;
	/* The pattern may be meant to come from -e, or from an earlier play. */
	if (!run_play_hosts(session->run, play, hosts, error)) {
		validation_add(validation, error, false);
	} else if (hosts->len == 0 && session->config.strict) {
		error_format(error, ERROR_GENERAL, play->root->keywords[K_HOSTS]->loc,
		             "no host matches this play, which --strict forbids");
		validation_add(validation, error, are_known);
	}
	if (validation->survey)
		survey_add_hosts(validation->survey, play, hosts);
	VEC_EACH (struct host, host, hosts) {
		const struct vec *layers = inventory_layers(session->inventory, host, error);

		if (!layers) {
			validation_add(validation, error, true);
			return;
		}
		VEC_EACH (const struct layer, layer, layers) {
			validate_vars(validation, layer->vars, false);
			if (validation->survey)
				survey_add_vars(validation->survey, layer->vars);
		}
	}
}

static bool may_add_hosts(const struct vec *tasks)
{
	VEC_EACH (const struct task, task, tasks) {
		if (task_is_include(task) ||
		    (task->module &&
		     str_in_words(str_c(task->module->name), "add_host,group_by")) ||
		    may_add_hosts(&task->block) || may_add_hosts(&task->rescue) ||
		    may_add_hosts(&task->always))
			return true;
	}
	return false;
}

static void validate_all_hosts(struct session *session, struct validation *validation,
                               const struct vec *plays)
{
	bool are_known = true;

	VEC_EACH (const struct play, play, plays) {
		validate_hosts(session, validation, play, are_known);
		for (size_t i = 0; i < COUNT_OF(play->sections); i++)
			are_known = are_known && !may_add_hosts(&play->sections[i]);
	}
}

void findings_validate(struct session *session, struct validation *validation,
                       const struct loader *loader, const struct vec *plays, bool checks_hosts)
{
	if (validation->is_thorough) {
		validation->survey = survey_new(validation);
		survey_add_vars(validation->survey, session->options.extra_vars);
		if (loader->problems)
			survey_add_unread_tasks(validation->survey);
	}
	if (checks_hosts)
		validate_all_hosts(session, validation, plays);
	validate_plays(validation, plays);
	if (validation->survey) {
		mistakes_in_variables(validation->survey);
		mistakes_in_modes(validation->survey);
	}
}
