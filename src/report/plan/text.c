/* A plan for a terminal. Only prov's own lines start in the first column. */
#include "report/text.h"

#include "report/plan/outline.h"

static const struct style {
	char mark;
	enum color color;
} styles[] = {
	[PLAN_CHANGES] = { '~', COLOR_YELLOW },
	[PLAN_HANDLERS] = { '>', COLOR_YELLOW },
	[PLAN_UNKNOWN] = { '?', COLOR_CYAN },
	[PLAN_FAILURES] = { '!', COLOR_RED },
};

static void add_heading(struct page *page, const struct outline_entry *entry,
                        const struct style *style)
{
	page_color(page, style->color);
	buf_printf(&page->text, "%c %s", style->mark, entry->task);
	if (entry->item)
		buf_printf(&page->text, " (item=%s)", entry->item);
	page_color(page, COLOR_FAINT);
	if (entry->place)
		buf_printf(&page->text, "  %s", entry->place);
	page_end_line(page);
}

static void add_hosts(struct page *page, const struct outline_entry *entry)
{
	VEC_EACH (const char, host, entry->hosts)
		buf_printf(&page->text, "%s%s", host_index ? ", " : "  on ", host);
	buf_add(&page->text, str_c(entry->more_hosts));
	if (entry->delegate)
		buf_printf(&page->text, " -> %s", entry->delegate);
	if (entry->remark)
		buf_printf(&page->text, " (%s)", entry->remark);
	page_end_line(page);
}

static void add_body(struct page *page, const struct vec *lines, bool is_diff)
{
	VEC_EACH (const char, line, lines) {
		page_color(page, is_diff ? text_diff_color(str_c(line)) : COLOR_NONE);
		buf_printf(&page->text, "%s%s", *line ? "    " : "", line);
		page_end_line(page);
	}
}

static void show_section(const struct outline_section *section, const struct style *style)
{
	struct page page = { CHANNEL_OUT };
	VEC_EACH (const struct outline_entry, entry, section->entries) {
		if (entry_index == 0) {
			page_color(&page, COLOR_BOLD);
			buf_printf(&page.text, "%s:", section->title);
			page_end_line(&page);
			page_end_line(&page);
		}
		if (!entry->continues)
			add_heading(&page, entry, style);
		add_hosts(&page, entry);
		add_body(&page, entry->lines, false);
		add_body(&page, entry->diff, true);
		if (entry->left_out)
			buf_printf(&page.text, "\n  ... %s\n", entry->left_out);
		page_end_line(&page);
		page_send(&page);
	}
}

/* The errors are on stderr already. */
void outline_show_text(const struct outline *outline)
{
	struct page page = { CHANNEL_OUT };
	for (size_t i = 0; i < COUNT_OF(outline->sections); i++)
		show_section(&outline->sections[i], &styles[i]);
	page_color(&page, !outline->is_complete  ? COLOR_RED
	                  : outline->has_changes ? COLOR_YELLOW
	                                         : COLOR_GREEN);
	buf_add_c(&page.text, outline->closing_line);
	page_end_line(&page);
	page_send(&page);
}
