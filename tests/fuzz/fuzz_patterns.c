/* Host patterns and --limit against a fixed inventory, and host names with ranges and ports. */
#include "harness.h"

#include "load/inventory.h"
#include "load/inventory/address.h"

#define HOSTS                                                                                      \
	"lone\n[web]\nw[1:3].example\n[db]\nd[a:b]:2222\n10.0.0.1\nfe80::1\n"                      \
	"[prod]\nw1.example\nda\n[empty]\n[site:children]\nweb\ndb\n"

static struct config config;
static struct inventory *inventory;

/* NULL if the pattern is refused. */
static struct vec *matching(struct arena *arena, struct str pattern, bool within_limit)
{
	struct vec *hosts = arena_vec(arena), *seen = arena_vec(arena);
	struct error error = { 0 };

	if (!inventory_match(inventory, pattern, within_limit, hosts, &error)) {
		EXPECT(error.message[0] && hosts->len == 0);
		return NULL;
	}
	VEC_EACH (struct host, host, hosts) {
		EXPECT(!vec_contains(seen, host));
		EXPECT(inventory_host(inventory, str_c(host->name)) == host);
		vec_push(seen, host);
	}
	return hosts;
}

/* As a limit on `all`, a pattern leaves the listed hosts that it matches. */
static void match_and_limit(struct arena *arena, const char *pattern)
{
	const struct vec *hosts = matching(arena, str_c(pattern), false);
	struct error error;

	if (!inventory_limit(inventory, pattern, &error) || !hosts || !pattern[0] ||
	    str_contains(str_c(pattern), "@"))
		return;

	const struct vec *all = matching(arena, STR("all"), false);
	const struct vec *limited = matching(arena, STR("all"), true);

	EXPECT(all && limited);
	VEC_EACH (struct host, host, all)
		EXPECT(vec_contains(hosts, host) == vec_contains(limited, host));
}

static void expand(struct arena *arena, struct str input)
{
	struct error error = { 0 };
	struct address address;

	if (!address_parse(input, true, &address))
		EXPECT(str_eq(address.host, input) && address.port == 0);
	EXPECT(address.port >= 0 && str_find(input, address.host) != STR_NOT_FOUND);

	const struct value *names = value_in(arena, address_expand(address.host, &error));

	EXPECT(names ? list_len(names) <= MAX_RANGE_HOSTS : error.message[0]);
	LIST_EACH (name, names)
		EXPECT(!str_contains(value_str(name), "["));
	if (!str_contains(address.host, "["))
		EXPECT(list_len(names) == 1 && list_has_string(names, address.host));
}

void fuzz_begin(void)
{
	struct error error;

	EXPECT(config_load(&config, &error));
	config.inventory = value_in(&config.arena, value_list());
	list_push(config.inventory, value_cstring(fuzz_file("hosts.ini", STR(HOSTS))));
	fuzz_file("retry", STR("w2.example\r\n\ndb\n"));
}

void fuzz_one(struct arena *arena, struct str input)
{
	static unsigned uses;
	struct error error;

	/* An inventory keeps each limit that it was given. */
	if (uses++ % 1000 == 0) {
		inventory_free(inventory);
		EXPECT((inventory = inventory_load(&config, &error)));
	}
	match_and_limit(arena, arena_dup(arena, input));
	expand(arena, input);
}
