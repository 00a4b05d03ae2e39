#include "engine/resume_log.h"

#include "record/digest.h"
#include "record/journal.h"

struct resume_log {
	struct arena *arena;
	struct table *hosts; /* by play and host */
	struct vec *all_hosts;
	struct table *plays, *stop_tasks, *stop_hosts;
	struct table *changed_hosts; /* by play and name: the entry of its last change */
	uint32_t first_stop_play;    /* UINT32_MAX if no task stopped a host */
};

#define HOST_KEY(play, host) ((struct str){ (const char *)(uint64_t[]){ play, host }, 16 })

struct host_log *resume_log_host(const struct resume_log *log, uint32_t play, uint64_t host)
{
	return table_get(log->hosts, HOST_KEY(play, host));
}

const struct entry *resume_log_play(const struct resume_log *log, uint32_t play)
{
	return table_get(log->plays, NUMBER_KEY(play));
}

bool resume_log_stopped_at(const struct resume_log *log, uint64_t task)
{
	return table_get(log->stop_tasks, NUMBER_KEY(task)) != NULL;
}

bool resume_log_outran_others(const struct resume_log *log, uint32_t play, uint64_t host)
{
	return play >= log->first_stop_play && !table_get(log->stop_hosts, NUMBER_KEY(host));
}

bool resume_log_has_other_address(const struct resume_log *log, uint32_t play, struct str name,
                                  uint64_t host)
{
	const struct entry *change =
		table_get(log->changed_hosts, HOST_KEY(play, digest_of_text(0, name)));

	return change && change->host != host;
}

static void free_host(void *item)
{
	struct host_log *host = item;

	vec_free(&host->steps);
	vec_free(&host->items);
}

static struct host_log *find_or_add_host(struct resume_log *log, const struct entry *entry)
{
	struct host_log *host = resume_log_host(log, entry->position, entry->host);

	if (host)
		return host;
	host = ARENA_NEW(log->arena, struct host_log);
	table_put(log->hosts, HOST_KEY(entry->position, entry->host), host);
	vec_push(log->all_hosts, host);
	arena_defer(log->arena, free_host, host);
	return host;
}

static void add_to_host(struct resume_log *log, const struct entry *entry)
{
	struct host_log *host = find_or_add_host(log, entry);
	bool is_failure = entry->kind == ENTRY_STOP || entry->flags & ENTRY_AFTER_FAILURE;

	if (entry->kind == ENTRY_STOP) {
		table_put(log->stop_tasks, NUMBER_KEY(entry->task), log);
		table_put(log->stop_hosts, NUMBER_KEY(entry->host), log);
		if (entry->position < log->first_stop_play)
			log->first_stop_play = entry->position;
	}
	if (entry->kind == ENTRY_TASK && entry->host_name.len)
		table_put(log->changed_hosts,
		          HOST_KEY(entry->position, digest_of_text(0, entry->host_name)), entry);
	if (!host->is_cut)
		host->cut = host->steps.len;
	/* `meta: clear_host_errors` lets a host go on after its failure. */
	host->is_cut = is_failure;
	if (entry->kind == ENTRY_PLAY_END)
		host->is_whole = true;
	else if (entry->kind != ENTRY_ITEM)
		vec_push(&host->steps, entry);
	else if (!is_failure)
		vec_push(&host->items, entry);
	if (entry->kind == ENTRY_TASK && !is_failure)
		host->items.len = 0;
}

/* A failure is due again, and so is what followed it, such as `always`. */
static void end_attempt(struct resume_log *log)
{
	VEC_EACH (struct host_log, host, log->all_hosts) {
		if (host->is_cut)
			host->steps.len = host->cut;
		host->is_cut = false;
	}
}

struct resume_log *resume_log_read(struct arena *arena)
{
	struct resume_log *log = ARENA_NEW(arena, struct resume_log);
	struct buf *journal = arena_buf(arena);

	*log = (struct resume_log){ arena,
		                    arena_table(arena),
		                    arena_vec(arena),
		                    arena_table(arena),
		                    arena_table(arena),
		                    arena_table(arena),
		                    arena_table(arena),
		                    UINT32_MAX };
	journal_read(journal);

	struct str rest = buf_str(journal);

	for (struct entry *entry; entry_take(&rest, entry = ARENA_NEW(arena, struct entry));) {
		if (entry->kind == ENTRY_BEGIN)
			end_attempt(log);
		else if (entry->kind == ENTRY_PLAY)
			table_put(log->plays, NUMBER_KEY(entry->position), entry);
		else if (entry->kind <= ENTRY_NOTIFY)
			add_to_host(log, entry);
	}
	end_attempt(log);
	return log;
}
