/* A plan for a pull request. All text from users and hosts is code, in which nothing is markup. */
#include "report/console.h"
#include "report/plan/outline.h"

/* Of the 65,536 characters that GitHub takes in a comment, each section has its part. */
enum { CHANGES_BYTES = 40000, OTHER_SECTION_BYTES = 6000 };

static size_t longest_backticks(const char *text, size_t longest)
{
	for (size_t run = 0; *text; text++) {
		run = *text == '`' ? run + 1 : 0;
		longest = run > longest ? run : longest;
	}
	return longest;
}

static void add_backticks(struct buf *out, size_t count)
{
	while (count--)
		buf_add_char(out, '`');
}

static void add_code(struct buf *out, const char *before, const char *text)
{
	if (!text)
		return;
	size_t inside = longest_backticks(text, 0);
	const char *space = inside || !*text ? " " : "";
	buf_add_c(out, before);
	add_backticks(out, inside + 1);
	buf_printf(out, "%s%s%s", space, text, space);
	add_backticks(out, inside + 1);
}

static void add_block(struct buf *out, const char *language, const struct vec *lines)
{
	size_t inside = 2;
	if (!lines->len)
		return;
	VEC_EACH (const char, line, lines)
		inside = longest_backticks(line, inside);
	add_backticks(out, inside + 1);
	buf_printf(out, "%s\n", language);
	VEC_EACH (const char, line, lines)
		buf_printf(out, "%s\n", line);
	add_backticks(out, inside + 1);
	buf_add_c(out, "\n\n");
}

static void add_entry(struct buf *out, const struct outline_entry *entry)
{
	buf_add_c(out, entry->task ? "Task" : "Error");
	add_code(out, " ", entry->task);
	add_code(out, ", item ", entry->item);
	add_code(out, " at ", entry->place);
	VEC_EACH (const char, host, entry->hosts)
		add_code(out, host_index ? ", " : " on ", host);
	buf_add(out, str_c(entry->more_hosts));
	add_code(out, ", delegated to ", entry->delegate);
	if (entry->remark)
		buf_printf(out, " (%s)", entry->remark);
	buf_add_c(out, "\n\n");
	add_block(out, "text", entry->lines);
	add_block(out, "diff", entry->diff);
	if (entry->left_out)
		buf_printf(out, "... %s\n\n", entry->left_out);
}

static void show_section(const struct outline_section *section, size_t most_bytes)
{
	struct page page = { CHANNEL_OUT };
	size_t left_out = 0;
	if (!section->entries->len)
		return;
	buf_printf(&page.text, "#### %s\n\n", section->title);
	VEC_EACH (const struct outline_entry, entry, section->entries) {
		size_t start = page.text.len;
		add_entry(&page.text, entry);
		if (page.text.len > most_bytes) {
			buf_truncate(&page.text, start);
			left_out++;
		}
	}
	if (left_out)
		buf_printf(&page.text,
		           "... %zu left out for lack of room; " OUTLINE_SEE_FULL "\n\n", left_out);
	page_send(&page);
}

void outline_show_markdown(const struct outline *outline)
{
	struct page page = { CHANNEL_OUT };
	size_t most_bytes = outline->is_full ? SIZE_MAX : OTHER_SECTION_BYTES;
	buf_printf(&page.text, "### %s\n\n", outline->closing_line);
	page_send(&page);
	for (size_t i = 0; i < COUNT_OF(outline->sections); i++)
		show_section(&outline->sections[i],
		             i == PLAN_CHANGES && !outline->is_full ? CHANGES_BYTES : most_bytes);
	show_section(&outline->errors, most_bytes);
}
