/* What the two provs say to each other: a kind, and a few fields of any bytes. */
#ifndef PROV_REMOTE_MESSAGE_H
#define PROV_REMOTE_MESSAGE_H

#include "base/arena.h"

/* The bastion's first line. The number changes whenever a message changes its meaning. */
#define BASTION_GREETING "ready 1"
/* `prov on-bastion HOME AREA [BUNDLE]` is what runs on the bastion. AREA is one of the last two. */
#define BASTION_COMMAND "on-bastion"
#define BASTION_RUNS "runs"
#define BASTION_KEPT "kept"

#define MESSAGE_MAX_FIELDS 5
#define MESSAGE_MAX_SIZE ((size_t)300 << 20)
/* Files and output travel in pieces of this size. */
#define PIECE_SIZE ((size_t)128 << 10)

/* Paths are absolute, and the caller's. Numbers and switches are decimal. */
enum message_kind {
	/* From the caller, to describe the run. */
	MESSAGE_CALLER,  /* user, home, agent, current directory, ansible.cfg */
	MESSAGE_STREAMS, /* stdin is a terminal, stdout's columns if it is one, stderr is stdout */
	MESSAGE_PASSWORDS, /* login, become */
	MESSAGE_HANDOVER,  /* text */
	MESSAGE_ARGUMENT,  /* word */
	MESSAGE_VARIABLE,  /* name, value */
	MESSAGE_VAULT,     /* label, password */
	MESSAGE_HOP,       /* address */
	MESSAGE_SSH_FILE,  /* path, content or why there is none, whether it was read */
	MESSAGE_INVENTORY, /* script, host, output */
	MESSAGE_ROOT,      /* path: all at or below it is to be looked for in the mirror */
	MESSAGE_DIRECTORY, /* path, mode */
	MESSAGE_LINK,      /* path, target */
	MESSAGE_START,     /* seconds of silence after which the caller counts as gone, or 0 */
	/* From the caller, later. */
	MESSAGE_PING,
	MESSAGE_STOP,
	MESSAGE_ANSWER, /* success, the answer or why there is none */
	/* Either way. */
	MESSAGE_FILE,  /* path, mode, time, whether to keep it off the disk */
	MESSAGE_PIECE, /* of that file; an empty one ends it */
	/* From the bastion. Each question gets an answer, in order. */
	MESSAGE_OUTPUT,        /* whether it is stderr, bytes */
	MESSAGE_WARNING,       /* text */
	MESSAGE_KNOWN_HOST,    /* path, name, key, hashed */
	MESSAGE_ASK_USER,      /* question, echo */
	MESSAGE_ASK_AGENT,     /* path, request */
	MESSAGE_ASK_SSH_FILE,  /* path */
	MESSAGE_ASK_INVENTORY, /* script, host */
	MESSAGE_FAILURE,       /* text */
	MESSAGE_EXIT,          /* status */
	/* From the caller, to describe the run. A bastion that does not know it passes it over. */
	MESSAGE_SHIPPED_ROLES, /* their directory, if there is one */
	MESSAGE_KEPT_VARIABLE, /* the name of one that is set, and is not passed */
	/* From the bastion. */
	MESSAGE_ASK_PYTHON, /* a question of python/forward.h */
	MESSAGE_ASK_FACTS,  /* a question of load/fact_cache.h */
	/* From the caller, to describe the run. */
	MESSAGE_RECORD_STATE, /* of base/caller.h */
	/* From the bastion: a request of record/store.h, and its data. */
	MESSAGE_ASK_RECORD,
	MESSAGE_TELL_RECORD, /* it gets no answer */
	/* From the bastion. */
	MESSAGE_ASK_TO_SAVE, /* a name of remote/result_files.h, text */
	MESSAGE_LAST_KIND = MESSAGE_ASK_TO_SAVE,
};

/* Each field is followed by a NUL, and one that was not sent is empty. */
struct message {
	enum message_kind kind;
	struct str fields[MESSAGE_MAX_FIELDS];
};

#define MESSAGE(kind, ...) (&(struct message){ kind, { __VA_ARGS__ } })
#define MESSAGE_SWITCH(on) ((on) ? STR("1") : STR("0"))

struct str message_of_number(struct arena *arena, int64_t number);
/* 0 for a field that is no number. */
int64_t message_number(const struct message *message, size_t field);

void message_add(struct buf *out, const struct message *message);
/* Takes a whole message off `rest`, if there is one. Its fields point into that. */
bool message_take(struct str *rest, struct message *message);

/* These two block. `storage` holds the fields until its next use. */
bool message_send(int fd, const struct message *message);
bool message_receive(int fd, struct buf *storage, struct message *message);

/* Many small messages in few writes, since each write becomes a packet. End with a flush. */
struct outbox {
	int fd;
	struct buf waiting;
};

bool outbox_add(struct outbox *outbox, const struct message *message);
/* Sends what is left of an open file as pieces. False with errno set. */
bool outbox_add_pieces(struct outbox *outbox, int file);
bool outbox_flush(struct outbox *outbox);

#endif
