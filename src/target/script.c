/* prov's own scripts, which run in the long-lived shell itself. */
#include "base/words.h"
#include "target/environment.h"
#include "target/pool.h"

#include <inttypes.h>
#include <string.h>

/* The end of the shell's stdin (7) means that prov wants the program stopped, or is gone. */
static const char long_running[] =
	"prov_long() {\n"
	"  ${prov_setsid:+\"$prov_setsid\"} \"$@\" 7<&- 8>&- & prov_pid=$!\n"
	"  { read -r prov_line; prov_stop; } <&7 >/dev/null 2>&1 8>&- &\n"
	"  { wait $prov_pid; set -- $?; kill -KILL $!; wait $!; } 2>/dev/null; return $1\n"
	"}\n";

static bool add_script(struct buf *text, struct str script, struct error *error)
{
	if (script.len > 0 && memchr(script.ptr, '\0', script.len))
		return error_set(error, "a NUL byte cannot be part of a name or an argument");
	buf_add_c(text, "prov_script ");
	words_quote(text, script);
	return true;
}

static bool add_inline_payload(struct target *target, struct buf *text,
                               const struct payload *payload, struct error *error)
{
	struct str data = { payload->data, payload->size };

	if (!payload->data) {
		struct buf *read = arena_buf(target->arena);

		if (!payload_read(payload, payload->size, read, error))
			return false;
		data = buf_str(read);
	}
	buf_add_c(text, "prov_payload() { ");
	request_add_printf(text, data);
	buf_add_c(text, "; }; ");
	return true;
}

static bool send_script(struct target *target, struct str script, const struct payload *payload,
                        bool is_long, struct request *request, struct reply *reply,
                        struct error *error)
{
	struct shell *shell = pool_shell(target, error);
	struct buf *text = arena_buf(target->arena);

	if (!shell)
		return false;
	if (payload && payload->size > shell->inline_limit) {
		buf_printf(text, "prov_payload() { prov_receive %" PRIu64 "; }; ", payload->size);
		request->payload = payload;
	} else if (payload && !add_inline_payload(target, text, payload, error)) {
		return false;
	}
	if (!add_script(text, script, error))
		return false;
	buf_add_c(text, request->payload || is_long ? " 7<&0 8>&1 </dev/null" : " </dev/null");
	request->text = buf_str(text);
	return pool_send(target, shell, request, reply, error);
}

bool target_script(struct target *target, struct str script, struct reply *reply,
                   struct error *error)
{
	return send_script(target, script, NULL, false, &(struct request){ 0 }, reply, error);
}

bool target_script_with(struct target *target, struct str script, const struct payload *payload,
                        struct reply *reply, struct error *error)
{
	return send_script(target, script, payload, false, &(struct request){ 0 }, reply, error);
}

bool target_script_long(struct target *target, struct str script, const struct payload *payload,
                        struct reply *reply, struct error *error)
{
	struct buf *text = arena_buf(target->arena);

	buf_printf(text, "%sprov_environment() { ", long_running);
	if (!environment_add_exports(target->arena, text, target->environment, error))
		return false;
	buf_add_c(text, "LC_ALL=C; }\n");
	buf_add(text, script);
	return send_script(target, buf_str(text), payload, true, &(struct request){ 0 }, reply,
	                   error);
}

bool target_script_into(struct target *target, struct str script,
                        bool (*sink)(void *state, struct str data, struct error *error),
                        void *state, struct reply *reply, struct error *error)
{
	struct request request = { .sink = sink, .state = state };

	return send_script(target, script, NULL, false, &request, reply, error);
}
