/* What API clients rely on: reuse, retries, and knowing whether a request may have arrived. */
#include "base/clock.h"
#include "http/url.h"
#include "transport/socket.h"

#include <netinet/in.h>
#include <pthread.h>
#include <setjmp.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#include <cmocka.h>

#define ANSWER(status, headers, body)                                                              \
	"HTTP/1.1 " status "\r\n" headers "Content-Length: 2\r\n\r\n" body
#define FINE ANSWER("200 OK", "", "ok")
#define HANG_UP ""

/* Gives its answers in order, one for each request, which must have no body. */
struct server {
	const char *const *answers;
	int listener;
	atomic_int connections, requests;
	pthread_t thread;
	struct arena arena;
	struct http_request request;
	struct http_response response;
	struct error error;
};

static void *serve(void *state)
{
	struct server *server = state;
	char request[4096];

	for (int peer; (peer = accept(server->listener, NULL, NULL)) >= 0; close(peer)) {
		server->connections++;
		while (server->answers[server->requests] &&
		       recv(peer, request, sizeof(request), 0) > 0) {
			const char *answer = server->answers[server->requests++];

			if (send(peer, answer, strlen(answer), MSG_NOSIGNAL) <= 0)
				break;
		}
	}
	return NULL;
}

#define START(server, ...) start(server, (const char *const[]){ __VA_ARGS__, NULL })

static void start(struct server *server, const char *const *answers)
{
	struct sockaddr_in address = { AF_INET, .sin_addr.s_addr = htonl(INADDR_LOOPBACK) };
	socklen_t size = sizeof(address);

	*server = (struct server){ answers, socket(AF_INET, SOCK_STREAM, 0) };
	assert_int_equal(bind(server->listener, (struct sockaddr *)&address, size), 0);
	assert_int_equal(listen(server->listener, 8), 0);
	getsockname(server->listener, (struct sockaddr *)&address, &size);
	server->request.url =
		arena_printf(&server->arena, "http://me:hidden@127.0.0.1:%d/p?key=hidden",
	                     ntohs(address.sin_port));
	server->request.retry.first_pause_ms = 1;
	pthread_create(&server->thread, NULL, serve, server);
}

static bool ask(struct server *server, const char *method)
{
	server->request.method = method;
	return http_send(&server->arena, &server->request, &server->response, &server->error);
}

static void stop(struct server *server)
{
	shutdown(server->listener, SHUT_RDWR);
	pthread_join(server->thread, NULL);
	close(server->listener);
	arena_free(&server->arena);
}

static void a_lost_create_is_not_sent_again(void **unused)
{
	struct server server;

	(void)unused;
	START(&server, FINE, FINE, HANG_UP, FINE);
	server.request.retry.attempts = 3;
	assert_true(ask(&server, "GET") && ask(&server, "POST"));
	assert_int_equal(server.connections, 1);
	assert_false(ask(&server, "POST"));
	assert_int_equal(server.response.delivery, HTTP_REPLY_LOST);
	assert_int_equal(server.requests, 3);
	assert_true(ask(&server, "GET"));
	stop(&server);
}

static void *answer_all(void *state)
{
	struct server *server = state;
	char request[4096];

	while (recv(server->listener, request, sizeof(request), 0) > 0)
		send(server->listener, FINE, strlen(FINE), MSG_NOSIGNAL);
	return NULL;
}

/* As a forward does, it gives one end of a socket pair. */
static int connect_pair(void *state, const char *host, int port, int64_t deadline, bool *reusable,
                        struct error *error)
{
	struct server *server = state;
	int ends[2];

	(void)host, (void)port, (void)deadline;
	*reusable = true;
	if (server->connections++ > 0 ||
	    socketpair(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK, 0, ends) != 0) {
		error_format(error, ERROR_GENERAL, NO_LOC, "a second connection");
		return -1;
	}
	socket_give_name(ends[1]);
	server->listener = ends[1];
	socket_set_blocking(ends[1], true);
	pthread_create(&server->thread, NULL, answer_all, server);
	return ends[0];
}

static size_t watch_nothing(void *state, const struct pollfd **fds, int64_t *deadline)
{
	(void)state, (void)fds;
	*deadline = NO_DEADLINE;
	return 0;
}

static bool serve_nothing(void *state, struct error *error)
{
	(void)state, (void)error;
	return true;
}

static void another_networks_connection_is_reused(void **unused)
{
	struct server server = { .request.url = "http://localhost:1/" };
	struct http_network network = { &server, &server, connect_pair, watch_nothing,
		                        serve_nothing };

	(void)unused;
	server.request.network = &network;
	assert_true(ask(&server, "GET") && ask(&server, "POST"));
	assert_int_equal(server.connections, 1);
	stop(&server);
}

static void a_refused_connection_sent_nothing(void **unused)
{
	struct server server;

	(void)unused;
	START(&server, FINE);
	shutdown(server.listener, SHUT_RDWR);
	assert_false(ask(&server, "POST"));
	assert_int_equal(server.response.delivery, HTTP_NOT_SENT);
	assert_non_null(strstr(server.error.message, "POST http://127.0.0.1:"));
	assert_null(strstr(server.error.message, "hidden"));
	stop(&server);
}

static void only_what_is_transient_is_retried(void **unused)
{
	struct server server;

	(void)unused;
	START(&server, ANSWER("503 Busy", "", "no"), HANG_UP,
	      ANSWER("429 Slow", "Retry-After: 0\r\n", "no"), FINE, ANSWER("503 Busy", "", "no"),
	      ANSWER("429 Slow", "Retry-After: 99999\r\n", "a\n"));
	server.request.retry.attempts = 5;
	assert_true(ask(&server, "GET"));
	assert_string_equal(server.response.body.ptr, "ok");
	assert_true(ask(&server, "POST"));
	assert_int_equal(server.response.status, 503);
	assert_true(ask(&server, "GET"));
	http_fail(&server.request, &server.response, server.response.body, &server.error);
	assert_true(str_has_suffix(str_c(server.error.message), "/p: 429 Slow: a"));
	stop(&server);
}

static void answers_are_bounded(void **unused)
{
	struct server server;

	(void)unused;
	START(&server, ANSWER("302 Found", "Location: file:///dev/null\r\n", "  "), FINE);
	assert_false(ask(&server, "GET"));
	assert_non_null(strstr(server.error.message, "file:// is not supported"));
	server.request.max_size = 1;
	assert_false(ask(&server, "GET"));
	assert_non_null(strstr(server.error.message, "exceeds 1 bytes"));
	stop(&server);
}

static void text_stays_text_in_a_url(void **unused)
{
	struct arena arena = { 0 };
	struct value *fields = value_in(&arena, value_map());

	(void)unused;
	map_set(fields, "name", value_cstring("a b&c/é"));
	map_set(fields, "left_out", value_null());
	assert_string_equal(url_with_query(&arena, "/x?y", fields), "/x?y&name=a+b%26c%2F%C3%A9");
	assert_string_equal(url_encode(&arena, STR("a b/?")), "a%20b%2F%3F");
	assert_string_equal(url_decode(&arena, STR("a%20%zz%00%2")), "a %zz%00%2");
	arena_free(&arena);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_lost_create_is_not_sent_again),
		cmocka_unit_test(another_networks_connection_is_reused),
		cmocka_unit_test(a_refused_connection_sent_nothing),
		cmocka_unit_test(only_what_is_transient_is_retried),
		cmocka_unit_test(answers_are_bounded),
		cmocka_unit_test(text_stays_text_in_a_url),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
