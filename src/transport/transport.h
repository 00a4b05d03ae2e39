/*
 * Opens a shell on a host: locally or over SSH, as the login user or through become.
 *
 * A connection and its channels belong to one thread at a time, and may pass between threads.
 * Every wait ends when the run is cancelled. A failure to connect or log in, or a connection that
 * is lost, is ERROR_UNREACHABLE, and its message says which it was.
 */
#ifndef PROV_TRANSPORT_TRANSPORT_H
#define PROV_TRANSPORT_TRANSPORT_H

#include "base/buf.h"
#include "base/error.h"

enum login_kind { LOGIN_SSH, LOGIN_LOCAL };

/* How to reach a host. What is NULL or 0 comes from ssh_config, or else is OpenSSH's default. */
struct login {
	enum login_kind kind;
	const char *host;
	int port;
	const char *user;
	const char *password;
	const char *private_key_file;
	const char *private_key; /* the key itself */
	const char *passphrase;
	const char *host_key; /* pinned: "TYPE BASE64" or "SHA256:FINGERPRINT" */
	const char *ssh_args; /* OpenSSH's command-line options, as one line */
	bool skip_host_key_check;
	int timeout; /* seconds to connect and log in */
	int retries; /* further attempts after a failure to connect */
};

struct become {
	const char *method; /* "sudo", "su" or "doas" */
	const char *user;
	const char *password;   /* or NULL, like the next two */
	const char *executable; /* in place of the method's own program */
	const char *flags;      /* in place of the method's default flags */
};

struct connection;
/* The standard streams of one /bin/sh. */
struct channel;

struct connection *connection_open(const struct login *login, struct error *error);
/* Close its channels first. */
void connection_close(struct connection *connection);
/* Serves an idle connection without waiting, so that keepalives flow. False once it is dead. */
bool connection_poll(struct connection *connection);

/*
 * Starts a shell, through `become` unless that is NULL. On return the shell is waiting for its
 * script on a clean stdin, and whatever login scripts and sudo printed has been consumed.
 * Sets *no_room if the server refused only because this login has too many channels.
 */
struct channel *channel_open(struct connection *connection, const struct become *become,
                             bool *no_room, struct error *error);

enum channel_state {
	CHANNEL_OPEN,
	CHANNEL_ENDED,  /* both output streams are at their end; the connection lives */
	CHANNEL_FAILED, /* the connection is lost or the run is cancelled: see the error */
};

/*
 * Sends what it can of *input, advancing it, and appends what has arrived to `out` and `err`.
 * Returns as soon as any byte has moved, or at the deadline. `input` may be NULL.
 */
enum channel_state channel_exchange(struct channel *channel, struct str *input, struct buf *out,
                                    struct buf *err, int64_t deadline, struct error *error);
/* Ends the shell's stdin. */
void channel_send_eof(struct channel *channel);
/* Ends stdin if need be, and frees the channel without waiting for the far side. */
void channel_close(struct channel *channel);

#endif
