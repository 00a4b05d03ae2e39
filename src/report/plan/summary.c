#include "report/plan/summary.h"

#include "base/digest.h"
#include "base/json.h"
#include "report/plan/entry.h"
#include "report/safe.h"

#include <stdlib.h>
#include <string.h>

#define DOCUMENT_VERSION 1

/* A task, however many batches, plays or hosts under the free strategy come to it. */
struct task_record {
	size_t position;
	struct table *listed; /* by host: a size_t, how many of its results are in the plan */
};

/* A task, or one item of it, within a section. */
struct subject {
	const struct task_record *task;
	size_t position; /* within the task */
	const char *key;
	const struct value *fields;
	struct vec *variants;
};

/* The results of a subject that say the same. */
struct variant {
	size_t position; /* within the subject */
	const struct value *fields;
	struct vec *shares;
};

/* A host's part in a variant. */
struct share {
	const char *host;
	size_t times;
};

struct host_record {
	const char *name;
	bool has_change, has_failed, is_unreachable;
};

static struct summary {
	struct arena arena;
	struct table hosts, tasks, subjects, variants, shares;
	struct vec host_list, sections[PLAN_UNLISTED], errors;
} summary;

static struct host_record *host_record_of(const char *name)
{
	struct host_record *host = table_get(&summary.hosts, str_c(name));
	if (!host) {
		host = ARENA_NEW(&summary.arena, struct host_record);
		host->name = arena_dup(&summary.arena, str_c(name));
		table_put(&summary.hosts, str_c(name), host);
		vec_push(&summary.host_list, host);
	}
	return host;
}

static struct task_record *task_record_of(const struct report_task *task)
{
	char *key = xasprintf("%u:%u:%.*s\n%.*s", task->loc.line, task->loc.column,
	                      STR_FMT(str_c(task->loc.file)), STR_FMT(str_c(task->name)));
	struct task_record *record = table_get(&summary.tasks, str_c(key));
	if (!record) {
		record = ARENA_NEW(&summary.arena, struct task_record);
		*record = (struct task_record){ summary.tasks.len, arena_table(&summary.arena) };
		table_put(&summary.tasks, str_c(key), record);
	}
	free(key);
	return record;
}

/* A digest, so that a large diff is kept only once. */
static void make_key(char key[DIGEST_HEX_SIZE], const char *within, const struct value *fields)
{
	struct buf text = { 0 };
	buf_add_c(&text, within);
	json_write(&text, fields, NULL);
	digest_hex("sha256", buf_str(&text), key);
	buf_free(&text);
}

static struct subject *subject_of(const struct report_result *result,
                                  const struct task_record *task, enum plan_section section)
{
	struct value *fields = entry_subject(result);
	char *within = xasprintf("%d %zu ", (int)section, task->position), key[DIGEST_HEX_SIZE];
	make_key(key, within, fields);
	struct subject *subject = table_get(&summary.subjects, str_c(key));
	if (!subject) {
		subject = ARENA_NEW(&summary.arena, struct subject);
		*subject = (struct subject){ task, 0, arena_dup(&summary.arena, str_c(key)),
			                     value_in(&summary.arena, value_retain(fields)),
			                     arena_vec(&summary.arena) };
		table_put(&summary.subjects, str_c(key), subject);
		vec_push(&summary.sections[section], subject);
	}
	free(within);
	value_release(fields);
	return subject;
}

static struct variant *variant_of(const struct report_result *result, struct subject *subject)
{
	struct value *fields = entry_content(result);
	char key[DIGEST_HEX_SIZE];
	make_key(key, subject->key, fields);
	struct variant *variant = table_get(&summary.variants, str_c(key));
	if (!variant) {
		variant = ARENA_NEW(&summary.arena, struct variant);
		*variant = (struct variant){ subject->variants->len,
			                     value_in(&summary.arena, value_retain(fields)),
			                     arena_vec(&summary.arena) };
		table_put(&summary.variants, str_c(key), variant);
		vec_push(subject->variants, variant);
	}
	value_release(fields);
	return variant;
}

/* Returns whether this is the host's first result of that kind. */
static bool add_share(struct variant *variant, const struct host_record *host)
{
	const void *pair[] = { variant, host };
	struct str key = { (const char *)pair, sizeof pair };
	struct share *share = table_get(&summary.shares, key);
	if (!share) {
		share = ARENA_NEW(&summary.arena, struct share);
		share->host = host->name;
		table_put(&summary.shares, key, share);
		vec_push(variant->shares, share);
	}
	return ++share->times == 1;
}

/* An item's place is the latest that it has on any host, whichever host answers first. */
static void place_subject(struct subject *subject, const struct host_record *host)
{
	size_t *listed = table_get(subject->task->listed, ADDRESS_KEY(host));
	if (!listed)
		table_put(subject->task->listed, ADDRESS_KEY(host),
		          listed = ARENA_NEW(&summary.arena, size_t));
	if (++*listed > subject->position)
		subject->position = *listed;
}

void summary_add_result(const struct report_result *result)
{
	/* Every result counts here, so that a task keeps its place if only a later batch changes.
	 */
	const struct task_record *task = task_record_of(result->task);
	struct host_record *host = host_record_of(result->host);
	enum plan_section section = entry_section(result);
	host->has_failed |= result->is_fatal && result->outcome == OUTCOME_FAILED;
	host->is_unreachable |= result->is_fatal && result->outcome == OUTCOME_UNREACHABLE;
	if (section == PLAN_UNLISTED)
		return;
	host->has_change |= section == PLAN_CHANGES || section == PLAN_HANDLERS;
	struct subject *subject = subject_of(result, task, section);
	if (add_share(variant_of(result, subject), host))
		place_subject(subject, host);
}

void summary_add_error(const struct error *error)
{
	vec_push(&summary.errors, value_in(&summary.arena, entry_of_error(error)));
}

static int compare_sizes(size_t a, size_t b)
{
	return (a > b) - (a < b);
}

static int compare_subjects(const void *left, const void *right)
{
	const struct subject *a = *(struct subject *const *)left,
			     *b = *(struct subject *const *)right;
	if (a->task != b->task)
		return compare_sizes(a->task->position, b->task->position);
	return a->position != b->position ? compare_sizes(a->position, b->position)
	                                  : strcmp(a->key, b->key);
}

static int compare_shares(const void *left, const void *right)
{
	const struct share *a = *(struct share *const *)left, *b = *(struct share *const *)right;
	return a->times != b->times ? compare_sizes(a->times, b->times)
	                            : strverscmp(a->host, b->host);
}

/* What most hosts share comes first. The shares have been sorted. */
static int compare_variants(const void *left, const void *right)
{
	const struct variant *a = *(struct variant *const *)left,
			     *b = *(struct variant *const *)right;
	int order = a->shares->len != b->shares->len
	                    ? compare_sizes(b->shares->len, a->shares->len)
	                    : compare_shares(a->shares->items, b->shares->items);
	return order ? order : compare_sizes(a->position, b->position);
}

static void sort(struct vec *vec, int (*compare)(const void *, const void *))
{
	if (vec->len > 1)
		qsort((void *)vec->items, vec->len, sizeof *vec->items, compare);
}

static struct value *masked_name(const char *host)
{
	struct value *name = value_cstring(host), *masked = safe_value(name);
	value_release(name);
	return masked;
}

/* Hosts share an entry only if it comes equally often on each. */
static void add_entries(struct value *list, const struct subject *subject,
                        const struct variant *variant)
{
	struct value *hosts = NULL;
	size_t times = 0;
	VEC_EACH (const struct share, share, variant->shares) {
		if (!hosts || share->times != times) {
			struct value *entry = value_map();
			times = share->times;
			entry_add_masked(entry, subject->fields);
			map_set(entry, "hosts", hosts = value_list());
			map_set(entry, "times", value_int((int64_t)times));
			entry_add_masked(entry, variant->fields);
			list_push(list, entry);
		}
		list_push(hosts, masked_name(share->host));
	}
}

static struct value *describe_section(struct vec *subjects)
{
	struct value *list = value_list();
	sort(subjects, compare_subjects);
	VEC_EACH (const struct subject, subject, subjects) {
		VEC_EACH (const struct variant, variant, subject->variants)
			sort(variant->shares, compare_shares);
		sort(subject->variants, compare_variants);
		VEC_EACH (const struct variant, variant, subject->variants)
			add_entries(list, subject, variant);
	}
	return list;
}

static struct value *count_hosts(void)
{
	int64_t changed = 0, failed = 0, unreachable = 0;
	VEC_EACH (const struct host_record, host, &summary.host_list) {
		changed += host->has_change;
		failed += host->has_failed;
		unreachable += host->is_unreachable;
	}
	struct value *counts = value_map();
	map_set(counts, "all", value_int((int64_t)summary.host_list.len));
	map_set(counts, "changed", value_int(changed));
	map_set(counts, "failed", value_int(failed));
	map_set(counts, "unreachable", value_int(unreachable));
	return counts;
}

static struct value *describe_errors(void)
{
	struct value *list = value_list();
	VEC_EACH (const struct value, error, &summary.errors) {
		struct value *entry = value_map();
		entry_add_masked(entry, error);
		list_push(list, entry);
	}
	return list;
}

static void forget(void)
{
	struct table *tables[] = { &summary.hosts, &summary.tasks, &summary.subjects,
		                   &summary.variants, &summary.shares };
	for (size_t i = 0; i < COUNT_OF(tables); i++)
		table_free(tables[i], NULL);
	for (size_t i = 0; i < COUNT_OF(summary.sections); i++)
		vec_free(&summary.sections[i]);
	vec_free(&summary.host_list);
	vec_free(&summary.errors);
	arena_free(&summary.arena);
	summary = (struct summary){ 0 };
}

struct value *summary_take(bool is_complete)
{
	struct value *document = value_map();
	map_set(document, "version", value_int(DOCUMENT_VERSION));
	map_set(document, "complete", value_bool(is_complete));
	map_set(document, "has_changes",
	        value_bool(summary.sections[PLAN_CHANGES].len ||
	                   summary.sections[PLAN_HANDLERS].len));
	map_set(document, "hosts", count_hosts());
	for (enum plan_section section = 0; section < PLAN_UNLISTED; section++)
		map_set(document, plan_section_key(section),
		        describe_section(&summary.sections[section]));
	map_set(document, "errors", describe_errors());
	forget();
	return document;
}
