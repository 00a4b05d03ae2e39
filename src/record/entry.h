/*
 * One entry of a run's journal. This is stored data, which every later release must read: the
 * numbers here and the layout in entry.c never change, and readers pass over a kind they lack.
 */
#ifndef PROV_RECORD_ENTRY_H
#define PROV_RECORD_ENTRY_H

#include "base/buf.h"

/* `position` is the play's number in the run, or for a debt the number of its flush. */
enum entry_kind {
	ENTRY_BEGIN = 1,    /* of the run, and again with each --resume */
	ENTRY_TASK = 2,     /* a host is past a task */
	ENTRY_ITEM = 3,     /* it is past the item `name`, of a loop with the arguments `task` */
	ENTRY_STOP = 4,     /* a task has stopped it */
	ENTRY_PLAY_END = 5, /* it is through a play */
	ENTRY_NOTIFY = 6, /* handlers that an earlier run owed were notified at the flush `input` */
	ENTRY_OWE = 7,    /* `place`: playbook, `task`: play, `name`: handler, `data`: `register` */
	ENTRY_CLEAR = 8,  /* the same fields: it is no longer owed */
	ENTRY_PLAY = 9,   /* the play `task` begins; `data` names its extra variables */
};

enum entry_flag {
	ENTRY_CHANGED = 1 << 0,
	ENTRY_SKIPPED = 1 << 1,
	ENTRY_FAILED = 1 << 2,
	ENTRY_UNREACHABLE = 1 << 3,
	ENTRY_IGNORED = 1 << 4,
	ENTRY_AFTER_FAILURE = 1 << 5, /* in `always`, or as a forced handler */
	ENTRY_GATHERS = 1 << 6,       /* the task with which a play gathers facts */
};

struct entry {
	enum entry_kind kind;
	unsigned flags;
	uint32_t position;
	/* Digests: of the host with its address, the task as written, its name, and its input. */
	uint64_t host, task, name, input;
	uint64_t time;                      /* microseconds since 1970, or 0 */
	struct str host_name, title, place; /* for people; empty where nothing happened */
	struct str data;                    /* see record/values.h */
};

void entry_add(struct buf *out, const struct entry *entry);
/* Takes a whole entry off `rest`, if there is one. Its texts point into that. */
bool entry_take(struct str *rest, struct entry *entry);
/* Whether `prov history` shows it. */
bool entry_is_history(const struct entry *entry);
bool entry_is_debt(const struct entry *entry);
/* Now, for `time`. Each is later than the one before. It needs the run lock. */
uint64_t entry_time(void);

/* A number is stored with seven bits a byte, the lowest first. */
#define NUMBER_MAX_SIZE 10
/* Returns where it ends. */
static inline char *number_write(char *out, uint64_t number)
{
	for (; number >= 0x80; number >>= 7)
		*out++ = (char)(number | 0x80);
	*out++ = (char)number;
	return out;
}

bool number_take(struct str *rest, uint64_t *number);

#endif
