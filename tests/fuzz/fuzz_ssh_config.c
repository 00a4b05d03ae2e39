/* ssh_config and ssh's arguments, up to the route that they describe. */
#include "harness.h"

#include "transport/config/directive.h"
#include "transport/ssh/route.h"

/* The settings of each hop, or else the line of the error. */
static const struct value *plan(struct arena *arena, const char *arguments, struct str config)
{
	const char *path = fuzz_file(".ssh/config", config);
	struct login login = { .host = "web", .ssh_args = arguments };
	struct value *outcome = value_in(arena, value_list());
	struct error error = { 0 };
	const struct route *route = route_plan(arena, &login, &error);

	if (!route) {
		EXPECT(error.message[0]);
		if (error.loc.file == path)
			expect_placed(&error, config);
		list_push(outcome, value_int(error.loc.line));
	}
	for (; route; route = route->jump) {
		const struct ssh_settings *settings = &route->settings;

		EXPECT(settings->host[0] && settings->user);
		EXPECT(settings->port > 0 && settings->port <= UINT16_MAX);
		EXPECT(settings->timeout >= 0 && settings->alive_interval >= 0);
		EXPECT(!settings->proxy_jump || !settings->proxy_command);
		list_push(outcome, value_cstring(settings->address));
		list_push(outcome, value_cstring(settings->user));
		list_push(outcome, value_cstring(settings->proxy_command));
		VEC_EACH (const char, file, settings->identity_files)
			list_push(outcome, value_cstring(file));
	}
	ssh_config_forget();
	return outcome;
}

void fuzz_begin(void)
{
	fuzz_file(".ssh/more", STR("Host jump\n  Port 2200\n  User hop\n"));
}

/* A first line that starts with a dash holds the arguments. */
void fuzz_one(struct arena *arena, struct str input)
{
	struct str arguments = STR("");

	if (str_has_prefix(input, "-"))
		str_split(input, '\n', &arguments, &input);

	const char *line = arena_dup(arena, arguments);
	const struct value *on_unix = plan(arena, line, input);

	expect_same(on_unix, plan(arena, line, as_saved_on_windows(arena, input)));
}
