#include "template_probe.h"

#include "template/template.h"

#include <lauxlib.h>

/* prov raises tables. A string comes from Lua, and would reach the user as it is. */
static const char preparation[] =
	"local fail = ...\n"
	"local limits, problem = require('runtime.limits'), require('runtime.problem')\n"
	"limits.STEPS, limits.ITEMS, limits.TEXT_BYTES = 1000, 1000, 20000\n"
	"local from = problem.from\n"
	"function problem.from(caught)\n"
	"  local found = from(caught)\n"
	"  if found ~= caught and not found.message:find('past the limit') then\n"
	"    fail(found.message)\n"
	"  end\n"
	"  return found\n"
	"end\n"
	"for _, module in ipairs(require('bridge').modules) do require(module) end\n";

/* One for each pair of lines that ran one after the other. */
__attribute__((section("__libfuzzer_extra_counters"), used)) static uint8_t counters[1 << 16];
static size_t lines_run;
static lua_State *first_thread;

static void count_line(lua_State *lua, lua_Debug *running)
{
	static uint32_t previous;
	uint32_t place = (uint32_t)running->currentline;

	lua_getinfo(lua, "S", running);
	if (running->source[0] != '@') /* a compiled template */
		return;
	for (const char *at = running->source; *at; at++)
		place = place * 31 + (unsigned char)*at;
	place = place * 2654435761U >> 16;
	counters[(place ^ previous) % sizeof(counters)] |= 1;
	previous = place >> 1;
	lines_run++;
}

size_t probe_lines_run(void)
{
	return lines_run;
}

/* The engine clears its own hook after each call, so this puts ours on every thread. */
WRAP(void, lua_sethook, lua_State *lua, lua_Hook hook, int mask, int count)
{
	first_thread = first_thread ? first_thread : lua;
	__real_lua_sethook(lua, hook ? hook : count_line, hook ? mask : LUA_MASKLINE, count);
}

static int fail(lua_State *lua)
{
	fuzz_fail("Lua's own error reaches the user: %s", lua_tostring(lua, 1));
}

void probe_begin(void)
{
	struct error error;

	template_shutdown();
	first_thread = NULL;
	value_release(template_reference("filter", &error));
	EXPECT(first_thread && luaL_loadstring(first_thread, preparation) == LUA_OK);
	lua_pushcfunction(first_thread, fail);
	if (lua_pcall(first_thread, 1, 0, 0) != LUA_OK)
		fail(first_thread);
}
