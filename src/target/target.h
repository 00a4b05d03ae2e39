/*
 * One task's view of a host. It takes three kinds of request, all plain data: questions
 * (question.h), changes (change.h) and commands (below). A back end carries them out.
 *
 * The connection is taken from a pool at the first request and goes back at target_finish(), so
 * a task that needs no host makes no connection. One thread uses a target at a time. A request
 * borrows what it points to until it returns, and replies live in the target's arena.
 */
#ifndef PROV_TARGET_TARGET_H
#define PROV_TARGET_TARGET_H

#include "base/value.h"
#include "transport/transport.h"

/* The most output that one request or command may produce. */
#define TARGET_MAX_OUTPUT ((size_t)256 << 20)

/* How long a command's children may keep its output open without writing, as in Ansible. */
#define LINGER_MS 1000
/* How long questions that are only guessed may hold up a task, as on a mount that is dead. */
#define GUESS_MS 5000
/* What `system_path` adds. */
#define SYSTEM_PATH "/sbin:/usr/sbin:/usr/local/sbin"

enum output_stream { STREAM_STDOUT, STREAM_STDERR };

/* What a request does to its host. A question only reads. */
enum effect {
	EFFECT_WRITES, /* refused in check mode */
	EFFECT_READS,
	EFFECT_TEMPORARY, /* writes only private temporary files, which the task removes */
	EFFECT_UNKNOWN,   /* the user's own code, which is trusted to honour check mode */
};

/* The engine fills everything but `check` and `lease`. */
struct target {
	struct arena *arena;
	const char *name; /* in the inventory */
	const struct login *login;
	const struct become *become;     /* or NULL */
	const struct value *environment; /* a map of strings, or NULL */
	const char *shell;               /* for the user's own command lines, or NULL */
	int64_t deadline;                /* for the whole task: ERROR_TIMEOUT; or NO_DEADLINE */
	/* Gets the output of a `live` command as it arrives. May be NULL. */
	void (*on_output)(void *listener, enum output_stream stream, struct str data);
	/* Is called before a request that may change the host is sent. May be NULL. */
	void (*before_effect)(void *listener);
	void *listener;
	const char *
		local_directory; /* where a local shell starts: the playbook's directory; or NULL */
	bool check;              /* check mode; call_module() sets it */
	unsigned round_trips;    /* counted here; opening a connection or a shell is not one */
	struct ahead *ahead;     /* or NULL: see ahead.h */
	struct guesses *guesses; /* if not NULL, nothing is sent */
	const char *python;      /* for target_python(): tells its shell from others */
	struct simulation *simulation; /* under `prov plan`: see simulation.h; otherwise NULL */
	struct lease *lease;
};

/* Whether target_run() started its program, and if not, why. */
enum launch {
	LAUNCH_RAN,
	LAUNCH_CREATED,      /* `creates` exists; status 0 */
	LAUNCH_REMOVED,      /* `removes` does not exist; status 0 */
	LAUNCH_WOULD_RUN,    /* `dry_run`; status 0 */
	LAUNCH_NO_DIRECTORY, /* this and the next two have a shell's status, and a line in `err` */
	LAUNCH_NO_PROGRAM,
	LAUNCH_NOT_EXECUTABLE,
};

struct reply {
	int status;          /* negative for death by a signal */
	struct str out, err; /* each followed by a NUL */
	enum launch launch;
	struct str marker; /* starts each section of a script's output: see script.h */
};

/* Bytes on their way to a host: `size` of them, from `fd` if `data` is NULL. */
struct payload {
	const char *data;
	int fd;
	uint64_t size;
	/* If not NULL, takes the place of `fd`: appends the next `size` bytes to `out`. */
	bool (*produce)(void *state, size_t size, struct buf *out, struct error *error);
	void *state;
};

/* Appends the next `size` bytes of a payload that is not in memory. */
bool payload_read(const struct payload *payload, size_t size, struct buf *out, struct error *error);

struct command {
	const struct value *argv;        /* a list of strings */
	const char *directory;           /* or NULL */
	const struct value *environment; /* a map laid over the task's, or NULL */
	struct str input;
	const struct payload *streamed_input; /* if not NULL, takes the place of `input` */
	bool live;                            /* pass its output to on_output */
	bool system_path;                     /* add the sbin directories to its PATH */
	/* Patterns, relative to `directory`, that hold the program back; or NULL. */
	const char *creates, *removes;
	bool literal_guards; /* they are plain names */
	bool dry_run;        /* check the directory and the patterns, and start nothing */
	enum effect effect;
};

/*
 * Runs a program in the task's environment, in a process group that a timeout or an interruption
 * ends: one round trip. Nothing that it does to its shell reaches the next task.
 */
bool target_run(struct target *target, const struct command *command, struct reply *reply,
                struct error *error);

/* What the shell said about itself when it opened. */
struct identity {
	uint32_t uid, gid;
	unsigned umask;
	const char *directory;
	const struct value *environment; /* a map, without the task's own */
	bool busybox;                    /* its file tools are BusyBox's, not GNU's */
};

/* No round trip. NULL if the shell cannot be opened. */
const struct identity *target_identity(struct target *target, struct error *error);
/*
 * Calls `work`, which must not use the target, and meanwhile logs in if that is still to do. For a
 * task that is sure to need its host next. If both fail, the error is the one that `work` set.
 */
bool target_log_in_during(struct target *target, bool (*work)(void *state), void *state,
                          struct error *error);
/* Its $TMPDIR, or /tmp. */
NEVER_NULL const char *identity_temporary_directory(const struct identity *identity);
/* Expands $NAME, ${NAME} and a leading ~ as the host would; unknown names stay. Or NULL. */
const char *target_expand(struct target *target, const char *text, struct error *error);
/* `path` as seen from the shell's directory, not normalised. No round trip. Or NULL. */
const char *target_absolute(struct target *target, const char *path, struct error *error);

/*
 * Ends the host's become shells for `user`, or all of them for NULL, and waits until they are
 * gone. A lingering shell keeps its old groups, and makes usermod and userdel find the user busy.
 */
void target_close_shells(struct target *target, const char *user);

/* Closes the host's connection, so that the next request logs in again. */
void target_reset(struct target *target);
/* Raises or lowers the limit on connections to the host, so that jobs keep no task waiting. */
void target_allow_connections(const struct target *target, int more);
/* Gives the connection back. Call it before freeing the arena. */
void target_finish(struct target *target);
/*
 * Between tasks: keeps enough of the open-file limit free for so many tasks at once, by closing the
 * connections that do not fit after each task. Returns how many tasks there is room for.
 */
int64_t target_make_room(int64_t tasks);
/* Before the first request: whether hosts are sent the executor, as they are by default. */
void target_use_executor(bool wanted);
/* Sets ERROR_TIMEOUT, and returns false. */
bool target_timed_out(struct error *error);
/* Closes every connection, at the end of the run. */
void target_close_all(void);

#endif
