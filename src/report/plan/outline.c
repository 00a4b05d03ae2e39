#include "report/plan/outline.h"

#include "base/convert.h"
#include "base/path.h"
#include "base/printable.h"
#include "base/utf8.h"

enum { MAX_HOSTS = 10, MAX_VARIANTS = 10, MAX_LINES = 200, MAX_LINE_CHARACTERS = 400 };

struct maker {
	struct arena *arena;
	const char *directory; /* the user's working one */
	bool is_full;
};

static const char *counted(const struct maker *maker, size_t count, const char *noun)
{
	return arena_printf(maker->arena, "%zu %s%s", count, noun, count == 1 ? "" : "s");
}

static const char *line_of(const struct maker *maker, struct str text)
{
	struct str rest = maker->is_full ? STR("") : text;
	for (size_t i = 0; i < MAX_LINE_CHARACTERS && rest.len; i++)
		utf8_next(&rest);
	struct buf line = { 0 };
	printable_add(&line, str_slice(text, 0, text.len - rest.len), false);
	if (rest.len)
		buf_printf(&line, " ... (%s)", counted(maker, utf8_length(rest), "more character"));
	const char *kept = arena_dup(maker->arena, buf_str(&line));
	buf_free(&line);
	return kept;
}

static struct str text_of(const struct maker *maker, const struct value *value)
{
	return value_is(value, V_STRING) ? value->string : str_c(value_text(maker->arena, value));
}

static const char *label_of(const struct maker *maker, const struct value *value)
{
	return value_is_nothing(value) ? NULL : line_of(maker, text_of(maker, value));
}

/* The first line gets `start`, and the others `indent`. */
static void add_lines(const struct maker *maker, struct vec *lines, const char *start,
                      const char *indent, struct str text)
{
	size_t count = 0;
	for (struct str line; str_next_field(&text, '\n', &line); start = indent) {
		if (++count <= MAX_LINES || maker->is_full)
			vec_push(lines,
			         arena_printf(maker->arena, "%s%s", start, line_of(maker, line)));
	}
	if (count > MAX_LINES && !maker->is_full)
		vec_push(lines, arena_printf(maker->arena, "... %s; " OUTLINE_SEE_FULL,
		                             counted(maker, count - MAX_LINES, "more line")));
}

static void add_field(const struct maker *maker, struct vec *lines, const char *name,
                      const struct value *value)
{
	if (!value_is_nothing(value))
		add_lines(maker, lines, name ? arena_printf(maker->arena, "%s: ", name) : "", "  ",
		          str_trim_right(text_of(maker, value), "\r\n"));
}

static const char *place_of(const struct maker *maker, const struct value *entry)
{
	struct str file = value_str(map_get(entry, "file"));
	const struct value *line = map_get(entry, "line");
	if (!file.len)
		return NULL;
	str_take_prefix(&file, maker->directory);
	return value_is_nothing(line) ? line_of(maker, file)
	                              : arena_printf(maker->arena, "%s:%s", line_of(maker, file),
	                                             value_text(maker->arena, line));
}

static void add_remark(struct buf *remarks, bool applies, const char *remark)
{
	if (applies)
		buf_printf(remarks, "%s%s", remarks->len ? ", " : "", remark);
}

static const char *remark_of(const struct maker *maker, const struct value *entry,
                             enum plan_section section)
{
	struct buf *remarks = arena_buf(maker->arena);
	size_t times = (size_t)map_get(entry, "times")->integer;
	add_remark(remarks, times > 1, counted(maker, times, "time"));
	add_remark(remarks, section != PLAN_HANDLERS && value_truthy(map_get(entry, "handler")),
	           "a handler");
	add_remark(remarks, value_truthy(map_get(entry, "unreachable")), "unreachable");
	add_remark(remarks, section == PLAN_FAILURES && !value_truthy(map_get(entry, "fatal")),
	           "ignored or rescued");
	add_remark(remarks,
	           section != PLAN_UNKNOWN && value_truthy(map_get(entry, "known_after_apply")),
	           "details known after apply");
	add_remark(remarks, value_truthy(map_get(entry, "no_log")), "hidden by no_log");
	return remarks->len ? buf_c(remarks) : NULL;
}

static struct outline_entry *make_entry(const struct maker *maker, const struct value *entry)
{
	struct arena *arena = maker->arena;
	const struct value *hosts = map_get(entry, "hosts");
	struct outline_entry *made = ARENA_NEW(arena, struct outline_entry);
	*made = (struct outline_entry){
		.item = value_truthy(map_get(entry, "no_log"))
		                ? NULL
		                : label_of(maker, map_get(entry, "item")),
		.place = place_of(maker, entry),
		.delegate = label_of(maker, map_get(entry, "delegate")),
		.hosts = arena_vec(arena),
		.lines = arena_vec(arena),
		.diff = arena_vec(arena),
	};
	for (size_t i = 0; i < list_len(hosts) && (i < MAX_HOSTS || maker->is_full); i++)
		vec_push(made->hosts, line_of(maker, value_str(list_at(hosts, i))));
	if (made->hosts->len < list_len(hosts))
		made->more_hosts =
			arena_printf(arena, " and %zu more", list_len(hosts) - made->hosts->len);
	add_field(maker, made->lines, NULL, map_get(entry, "message"));
	add_field(maker, made->lines, "hint", map_get(entry, "hint"));
	MAP_EACH (detail, map_get(entry, "details"))
		add_field(maker, made->lines, value_c(detail->key), detail->value);
	add_lines(maker, made->diff, "", "", value_str(map_get(entry, "diff")));
	return made;
}

static bool has_same_subject(const struct value *a, const struct value *b)
{
	static const char *const keys[] = { "task", "file", "line", "item" };
	for (size_t i = 0; i < COUNT_OF(keys); i++) {
		if (!value_equal(map_get(a, keys[i]), map_get(b, keys[i])))
			return false;
	}
	return true;
}

/* Where each host has a diff of its own, a few stand for all. Returns how many entries it took. */
static size_t add_subject(const struct maker *maker, struct vec *out, const struct value *entries,
                          size_t first, enum plan_section section)
{
	struct outline_entry *last = NULL;
	size_t count = 0;
	for (const struct value *entry;
	     (entry = list_at(entries, first + count)) &&
	     (!count || has_same_subject(list_at(entries, first), entry));) {
		if (++count > MAX_VARIANTS && !maker->is_full)
			continue;
		last = make_entry(maker, entry);
		last->task = line_of(maker, str_trim(value_str(map_get(entry, "task"))));
		last->continues = count > 1;
		last->remark = remark_of(maker, entry, section);
		vec_push(out, last);
	}
	if (last && count > MAX_VARIANTS && !maker->is_full)
		last->left_out = arena_printf(maker->arena, "%s of this task; " OUTLINE_SEE_FULL,
		                              counted(maker, count - MAX_VARIANTS, "more result"));
	return count;
}

static size_t count_of_hosts(const struct value *document, const char *kind)
{
	return (size_t)map_get(map_get(document, "hosts"), kind)->integer;
}

static const char *closing_line(const struct maker *maker, const struct value *document)
{
	struct buf *line = arena_buf(maker->arena);
	size_t counts[PLAN_UNLISTED], failed = count_of_hosts(document, "failed");
	size_t unreachable = count_of_hosts(document, "unreachable");
	size_t errors = list_len(map_get(document, "errors"));
	for (enum plan_section section = 0; section < PLAN_UNLISTED; section++)
		counts[section] = list_len(map_get(document, plan_section_key(section)));
	buf_printf(line, "%s: %s",
	           value_truthy(map_get(document, "complete")) ? "Plan" : "Incomplete plan",
	           counts[PLAN_CHANGES] ? counted(maker, counts[PLAN_CHANGES], "change")
	                                : "no changes");
	if (counts[PLAN_HANDLERS])
		buf_printf(line, " and %s", counted(maker, counts[PLAN_HANDLERS], "handler"));
	buf_add_c(line, " on ");
	if (count_of_hosts(document, "changed"))
		buf_printf(line, "%zu of ", count_of_hosts(document, "changed"));
	buf_add_c(line, counted(maker, count_of_hosts(document, "all"), "host"));
	if (counts[PLAN_UNKNOWN])
		buf_printf(line, ", %zu known after apply", counts[PLAN_UNKNOWN]);
	if (failed)
		buf_printf(line, ", %s failed", counted(maker, failed, "host"));
	if (unreachable)
		buf_printf(line, ", %s unreachable", counted(maker, unreachable, "host"));
	if (errors)
		buf_printf(line, ", %s", counted(maker, errors, "error"));
	buf_add_char(line, '.');
	return buf_c(line);
}

struct outline *outline_make(struct arena *arena, const struct value *document, bool is_full)
{
	static const char *const titles[] = {
		[PLAN_CHANGES] = "Changes",
		[PLAN_HANDLERS] = "Handlers that would run",
		[PLAN_UNKNOWN] = "Known after apply",
		[PLAN_FAILURES] = "Failures",
	};
	const struct maker maker = {
		arena, arena_printf(arena, "%s/", path_on_caller(path_absolute(arena, "."))),
		is_full
	};
	struct outline *outline = ARENA_NEW(arena, struct outline);
	*outline = (struct outline){
		.errors = { "Errors", arena_vec(arena) },
		.closing_line = closing_line(&maker, document),
		.is_complete = value_truthy(map_get(document, "complete")),
		.has_changes = value_truthy(map_get(document, "has_changes")),
		.is_full = is_full,
	};
	for (enum plan_section section = 0; section < PLAN_UNLISTED; section++) {
		const struct value *entries = map_get(document, plan_section_key(section));
		struct vec *made = arena_vec(arena);
		for (size_t i = 0; i < list_len(entries);)
			i += add_subject(&maker, made, entries, i, section);
		outline->sections[section] = (struct outline_section){ titles[section], made };
	}
	LIST_EACH (error, map_get(document, "errors"))
		vec_push(outline->errors.entries, make_entry(&maker, error));
	return outline;
}
