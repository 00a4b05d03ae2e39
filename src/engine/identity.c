#include "engine/identity.h"

#include "base/convert.h"
#include "base/encrypted.h"
#include "record/digest.h"

static uint64_t digest_address(struct run *run, struct host *host, const struct value *written,
                               uint64_t digest)
{
	struct arena arena = { 0 };
	struct error ignored;
	struct scope *scope = template_is_template(written)
	                              ? scope_in(&arena, run, NULL, NULL, host, &ignored)
	                              : NULL;
	const struct value *rendered = NULL;

	if (scope) {
		scope->context.forbids_lookups = true;
		rendered = scope_render(scope, &arena, written, &ignored);
	}
	digest = digest_of_text(digest, str_c(value_text(&arena, rendered ? rendered : written)));
	arena_free(&arena);
	return digest;
}

uint64_t identity_of_host(struct run *run, struct host *host)
{
	const struct str names[] = { STR("ansible_host"), STR("ansible_ssh_host"),
		                     STR("ansible_port"), STR("ansible_ssh_port") };
	struct error ignored;

	if (host->state->record_id)
		return host->state->record_id;

	const struct vec *layers = inventory_layers(run->inventory, host, &ignored);
	uint64_t digest = digest_of_text(0, str_c(host->name));

	for (size_t i = 0; layers && i < COUNT_OF(names); i++) {
		const struct value *value = NULL;

		for (size_t at = list_len(run->options.extra_vars); !value && at-- > 0;)
			value = map_get_str(list_at(run->options.extra_vars, at), names[i]);
		for (size_t at = layers->len; !value && at-- > 0;)
			value = map_get_str(((struct layer *)layers->items[at])->vars, names[i]);
		if (value)
			digest = digest_address(run, host, value, digest);
	}
	return host->state->record_id = digest | 1;
}

uint64_t identity_of_play(const struct play *play)
{
	const struct value *const *keywords = play->root->keywords;

	return digest_of_value(digest_of_value(0, keywords[K_NAME]), keywords[K_HOSTS]);
}

/* A whole digest could be worked back to a short password in the task. Never 0. */
static uint64_t cut(const struct task *task, uint64_t digest)
{
	return encrypted_has(task->loc.file) ? digest_shortened(digest) : (digest >> 32) + 1;
}

const struct task_identity *identity_of_task(struct task_run *task_run)
{
	static const enum keyword inherited[] = { K_WHEN, K_BECOME, K_BECOME_USER, K_DELEGATE_TO,
		                                  K_ENVIRONMENT };
	struct task_identity *identity = &task_run->identity;
	const struct task *task = task_run->task;

	if (identity->whole)
		return identity;

	uint64_t action = digest_of_value(0, task->action);
	uint64_t digest = digest_of_value(digest_of_value(action, task->args), task->more_args);

	identity->arguments = cut(task, digest);
	for (enum keyword keyword = 0; keyword < KEYWORD_COUNT; keyword++) {
		if (task->keywords[keyword])
			digest = digest_of_value(
				digest_of_text(digest, str_c(keyword_rules[keyword].name)),
				task->keywords[keyword]);
	}
	for (const struct task *above = task_above(task); above; above = task_above(above)) {
		for (size_t i = 0; i < COUNT_OF(inherited); i++) {
			if (above->keywords[inherited[i]])
				digest = digest_of_value(digest + i, above->keywords[inherited[i]]);
		}
	}
	identity->whole = cut(task, digest);
	identity->name = cut(
		task, task->keywords[K_NAME] ? digest_of_value(0, task->keywords[K_NAME]) : action);
	identity->is_evaluated_again =
		task_is_include(task) ||
		(task->module && task->module->flags & MODULE_INSTANT &&
	         !(task->module->flags & (MODULE_SETS_VARS | MODULE_SHOWS_RESULT)) &&
	         str_in_words(str_c(task->module->name),
	                      "include_vars,add_host,group_by,set_stats"));
	return identity;
}

uint64_t identity_of_handler(struct str name)
{
	return digest_of_text(0, name) >> 32;
}

uint64_t identity_of_item(const struct value *item, size_t index, bool by_index)
{
	return (by_index ? digest_of_number(1, index) : digest_of_value(0, item)) >> 32;
}
