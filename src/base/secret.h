/*
 * Text that must never be printed. Any layer may name a secret; the report masks it.
 *
 * A long secret is masked wherever it stands. A short one could be any other word or number, so it
 * is masked only in the flow that it has reached: that of one render, or of one task on one host.
 */
#ifndef PROV_BASE_SECRET_H
#define PROV_BASE_SECRET_H

#include "base/buf.h"
#include "base/value.h"

#define SECRET_MIN_LENGTH 6 /* of a long secret */
#define SECRET_MASK "********"

/* Zero-initialise it. */
struct secret_flow {
	struct value *shorts; /* a map whose keys are the short secrets; or NULL */
	struct value *files;  /* a list of the encrypted files' texts that it has read; or NULL */
	const char *source;   /* the encrypted file that its task is written in; or NULL */
	bool has_secrets;     /* of any length */
};

/* Makes `flow`, which may be NULL, this thread's, and returns the one that was. */
struct secret_flow *secret_flow_swap(struct secret_flow *flow);
void secret_flow_free(struct secret_flow *flow);
/* The short secrets of this thread's flow, or NULL. */
const struct value *secret_shorts(void);
/* Its source, or NULL. */
const char *secret_source(void);
/*
 * For what outlasts a task, such as a file's path or a job's id: this thread's flow leaves its
 * short secrets there, and gains those that earlier flows left.
 */
void secret_share(struct str place);

/* Covers the text, each of its lines, and their quoted spellings. Short ones are left out. */
void secret_add(struct str text);
/* Adds each string in a value, at any depth. Keys stay readable. */
void secret_add_value(const struct value *value);
/* secret_add(), and short lines enter this thread's flow. */
void secret_follow(struct str text);
/* The same for a decrypted file. One that is binary or huge counts only as a whole. */
void secret_follow_file(struct str content);
/* If a secret stands in a file's `content`, its base64 is masked as a whole. */
void secret_add_encoded_file(struct str content, struct str base64);
/* Whether it is such base64. If so, all its secrets are known, and the short ones enter the flow.
 */
bool secret_notice_encoded_file(struct str base64);
/* Whether any long secret is known. */
bool secret_has_any(void);
/* It rises whenever another becomes known. */
size_t secret_count(void);
/* For a long secret that a play may print, as under Ansible, but that must not be stored. */
void secret_add_unmasked(struct str text);
size_t secret_count_with_unmasked(void);
bool secret_is_in_with_unmasked(struct str text);
/* Whether this variable holds a login's or become's password. */
bool secret_is_password_variable(struct str name);
/* Whether the text has an address with a login, or SSH options that often hold a password. */
bool secret_may_be_in_setting(struct str text);

struct span {
	size_t start, end;
};

/* Where secrets stand in a text: in order, and with those that overlap as one. */
struct spans {
	struct span *items;
	size_t len, cap;
};

/* Finds the long secrets, and `shorts`, which may be NULL, as whole words. Free the items. */
struct spans secret_find(struct str text, const struct value *shorts);
/* From now on, this part of `text` is masked wherever it has the same surroundings. */
void secret_add_in_context(struct str text, struct span span);
/* Whether the byte at `at` exists and is part of a word. */
bool secret_is_word_at(struct str text, size_t at);
/* Takes the next run of such bytes off `rest`. */
bool secret_next_word(struct str *rest, struct str *word);

/* Appends `text` with each long secret replaced by SECRET_MASK. */
void secret_mask(struct buf *out, struct str text);
/* The same, and with `shorts` too. */
void secret_mask_with(struct buf *out, struct str text, const struct value *shorts);

#endif
