#include "record/entry.h"

#include <time.h>

/* An entry is its numbers, of which the last are the lengths of its texts, and then those texts. */
enum { TEXTS = 4, NUMBERS = 8 + TEXTS };

bool number_take(struct str *rest, uint64_t *number)
{
	*number = 0;
	for (size_t at = 0; at < rest->len && at < NUMBER_MAX_SIZE; at++) {
		*number |= (uint64_t)(rest->ptr[at] & 0x7f) << 7 * at;
		if (rest->ptr[at] & 0x80)
			continue;
		*rest = (struct str){ rest->ptr + at + 1, rest->len - at - 1 };
		return true;
	}
	return false;
}

void entry_add(struct buf *out, const struct entry *entry)
{
	const struct str texts[TEXTS] = { entry->host_name, entry->title, entry->place,
		                          entry->data };
	const uint64_t numbers[NUMBERS] = { entry->kind,  entry->flags, entry->position,
		                            entry->host,  entry->task,  entry->name,
		                            entry->input, entry->time,  texts[0].len,
		                            texts[1].len, texts[2].len, texts[3].len };
	char head[NUMBERS * NUMBER_MAX_SIZE], *end = head;

	for (size_t i = 0; i < NUMBERS; i++)
		end = number_write(end, numbers[i]);
	buf_add(out, (struct str){ head, (size_t)(end - head) });
	for (size_t i = 0; i < TEXTS; i++) {
		if (texts[i].len)
			buf_add(out, texts[i]);
	}
}

bool entry_take(struct str *rest, struct entry *entry)
{
	struct str *texts[TEXTS] = { &entry->host_name, &entry->title, &entry->place,
		                     &entry->data };
	struct str left = *rest;
	uint64_t n[NUMBERS];

	for (size_t i = 0; i < NUMBERS; i++) {
		if (!number_take(&left, &n[i]))
			return false;
	}
	*entry = (struct entry){ (uint8_t)n[0], (unsigned)n[1], (uint32_t)n[2], n[3],
		                 n[4],          n[5],           n[6],           n[7] };
	for (size_t i = 0; i < TEXTS; i++) {
		uint64_t length = n[NUMBERS - TEXTS + i];

		if (length > left.len)
			return false;
		*texts[i] = (struct str){ left.ptr, (size_t)length };
		left = (struct str){ left.ptr + length, left.len - (size_t)length };
	}
	/* A crash of the machine can leave zeros at a file's end. */
	if (entry->kind)
		*rest = left;
	return entry->kind;
}

bool entry_is_history(const struct entry *entry)
{
	return entry->kind == ENTRY_STOP ||
	       (entry->kind == ENTRY_TASK && entry->flags & ENTRY_CHANGED);
}

bool entry_is_debt(const struct entry *entry)
{
	return entry->kind == ENTRY_OWE || entry->kind == ENTRY_CLEAR;
}

uint64_t entry_time(void)
{
	static uint64_t last;
	struct timespec now;

	clock_gettime(CLOCK_REALTIME, &now);

	uint64_t time = ((uint64_t)now.tv_sec * 1000000) + ((uint64_t)now.tv_nsec / 1000);

	return last = time > last ? time : last + 1;
}
