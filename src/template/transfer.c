/* Values on their way into Lua and out of it, and the functions that read a handle. */
#include "base/unknown.h"
#include "base/vault.h"
#include "template/bridge.h"

bool value_is_final(const struct value *value)
{
	if (value->secrecy)
		return false;
	if (value->is_prefix) /* see pull_extended() */
		return true;
	switch (value->type) {
	case V_STRING:
		return !template_is_template(value);
	case V_LIST:
	case V_TUPLE:
		LIST_EACH (item, value)
			if (!value_is_final(item))
				return false;
		return true;
	case V_MAP:
		MAP_EACH (entry, value)
			if (!value_is_final(entry->value))
				return false;
		return true;
	case V_UNDEFINED:
	case V_OMIT:
	case V_VAULT:
	case V_VIEW:
		return false;
	default:
		return true;
	}
}

static struct value *decrypted(struct str plain, struct str ciphertext)
{
	return value_marked(&(struct value){ .type = V_STRING, .string = plain }, SECRECY_DECRYPTED,
	                    ciphertext);
}

struct value *value_decrypt(const struct value *vault, struct error *error)
{
	struct buf plain = { 0 };
	struct value *text = NULL;

	if (vault_decrypt(vault->string, &plain, error)) {
		secret_follow(buf_str(&plain));
		text = decrypted(buf_str(&plain), vault->string);
		text->loc = vault->loc;
	} else {
		error_place(error, vault->loc);
	}
	buf_wipe(&plain);
	return text;
}

static int push_handle(lua_State *lua, const struct value *value, int kind)
{
	lua_pushlightuserdata(lua, (void *)value);
	lua_pushinteger(lua, kind);
	return 2;
}

/* The source of a template is not what flows: its result does. */
static void notice_secrets(lua_State *lua, const struct value *value)
{
	if (value->secrecy && template_is_template(value))
		bridge_follow(lua);
	else if ((value->secrecy || value->type == V_STRING) &&
	         (secret_notice(value) || bridge_render(lua)->flow.has_secrets))
		bridge_follow(lua);
}

static int push_value(lua_State *lua, const struct value *value)
{
	if (!value) {
		lua_pushnil(lua);
		return 1;
	}
	notice_secrets(lua, value);
	switch (value->type) {
	case V_BOOL:
		lua_pushboolean(lua, value->boolean);
		return 1;
	case V_INT:
		lua_pushinteger(lua, value->integer);
		return 1;
	case V_FLOAT:
		lua_pushnumber(lua, value->number);
		return 1;
	case V_STRING:
		if (template_is_template(value))
			return push_handle(lua, value, KIND_TEMPLATE);
		if (value->secrecy == SECRECY_DECRYPTED)
			return push_handle(lua, value, KIND_DECRYPTED);
		if (value->spells)
			return push_handle(lua, value, KIND_SPELLED);
		lua_pushlstring(lua, value->string.ptr, value->string.len);
		lua_pushinteger(lua, value->trusted ? KIND_TRUSTED : V_STRING);
		return 2;
	case V_NULL:
		return push_handle(lua, value, value->spells ? KIND_NOTHING : V_NULL);
	case V_VIEW:
		if (!value_require_known(value, bridge_render(lua)->error)) {
			derived_refuse_effect(lua);
			return bridge_raise(lua);
		}
		return push_handle(lua, value, value->view.type->is_scope ? KIND_SCOPE : V_VIEW);
	default:
		return push_handle(lua, value, value->type);
	}
}

int bridge_push_latest(lua_State *lua, struct value *value)
{
	struct render *render = bridge_render(lua);

	value_release(render->latest);
	render->latest = value;
	return push_value(lua, value);
}

int bridge_push_kept(lua_State *lua, struct value *value)
{
	int count = bridge_push_latest(lua, value);

	if (count == 2 && lua_islightuserdata(lua, -2))
		vec_push(&bridge_render(lua)->kept, value_retain(value));
	return count;
}

static struct str text_at(lua_State *lua, int index)
{
	struct str text;

	text.ptr = lua_tolstring(lua, index, &text.len);
	return text;
}

static struct value *pull_item(lua_State *lua, int table, size_t position)
{
	lua_rawgeti(lua, table, (lua_Integer)position);
	struct value *item = bridge_pull(lua, lua_gettop(lua));
	lua_pop(lua, 1);
	return item;
}

static struct value *pull_container(lua_State *lua, int table, struct value *container)
{
	size_t count = lua_rawlen(lua, table);

	for (size_t at = 2; at <= count; at++) {
		struct value *item = pull_item(lua, table, at);

		if (container->type == V_MAP)
			map_set_key(container, item, pull_item(lua, table, ++at));
		else
			list_push(container, item);
	}
	return container;
}

/* Whether Lua would give these items back as they are. */
static bool is_settled(const struct value *container)
{
	LIST_EACH (item, container)
		if (item->spells)
			return false;
	MAP_EACH (entry, container)
		if (entry->value->spells)
			return false;
	return value_is_final(container);
}

/*
 * { kind, a prefix or false, a list or dict of further items }. A long result becomes a prefix if
 * it is settled, so that the next template can add to it or hand it on without reading it.
 */
static struct value *pull_extended(lua_State *lua, int table)
{
	const struct value *start = lua_touserdata(lua, -2);
	struct value *more = pull_item(lua, table, 3), *whole;

	if (is_settled(more)) {
		whole = start ? value_extended(start, more) : value_extended(more, NULL);
	} else if (start) {
		whole = value_copy(start);
		whole->loc = NO_LOC;
		list_extend(whole, more);
		map_update(whole, more);
	} else {
		return more;
	}
	value_release(more);
	return whole;
}

/* The table is { kind, contents... }; its first three elements are on top of the stack. */
static struct value *pull_by_kind(lua_State *lua, int table)
{
	int kind = (int)lua_tointeger(lua, -3);

	switch (kind) {
	case V_LIST:
		return pull_container(lua, table, value_list());
	case V_TUPLE:
		return pull_container(lua, table, value_tuple());
	case V_MAP:
		return pull_container(lua, table, value_map());
	case KIND_EXTENDED:
		return pull_extended(lua, table);
	case KIND_TRUSTED:
	case KIND_SPELLED: {
		struct value *text = value_trusted(text_at(lua, -2), NO_LOC);

		/* What a template gave is never a template again. */
		text->trusted = lua_toboolean(lua, -1) && !template_is_template(text);
		text->spells = kind == KIND_SPELLED;
		return text;
	}
	case KIND_DECRYPTED:
		return decrypted(text_at(lua, -2), text_at(lua, -1));
	case V_BIGINT:
	case V_VAULT:
		return value_with_text((enum value_type)kind, text_at(lua, -2));
	case V_DATE:
	case V_DATETIME:
	case V_DURATION:
		return value_moment((enum value_type)kind,
		                    (struct moment){ lua_tointeger(lua, -2),
		                                     (int32_t)lua_tointeger(lua, -1),
		                                     !lua_isnil(lua, -1) });
	case V_OMIT:
		return value_omit();
	default: {
		struct value *null = value_null();

		null->spells = lua_toboolean(lua, -2);
		return null;
	}
	}
}

static struct value *pull_table(lua_State *lua, int table)
{
	if (!lua_checkstack(lua, 4))
		out_of_memory();
	for (int i = 1; i <= 3; i++)
		lua_rawgeti(lua, table, i);
	struct value *value = pull_by_kind(lua, table);
	lua_pop(lua, 3);
	return value;
}

struct value *bridge_pull(lua_State *lua, int index)
{
	switch (lua_type(lua, index)) {
	case LUA_TBOOLEAN:
		return value_bool(lua_toboolean(lua, index));
	case LUA_TNUMBER:
		return lua_isinteger(lua, index) ? value_int(lua_tointeger(lua, index))
		                                 : value_float(lua_tonumber(lua, index));
	case LUA_TSTRING:
		return value_string(text_at(lua, index));
	case LUA_TLIGHTUSERDATA:
		return value_retain(lua_touserdata(lua, index));
	case LUA_TTABLE:
		return pull_table(lua, index);
	default:
		return value_null();
	}
}

static const struct value *handle_argument(lua_State *lua)
{
	luaL_checktype(lua, 1, LUA_TLIGHTUSERDATA);
	return lua_touserdata(lua, 1);
}

static int handle_open(lua_State *lua)
{
	return push_value(lua, handle_argument(lua));
}

/* Returns nothing for a view, whose keys have to be listed. */
static int handle_length(lua_State *lua)
{
	const struct value *value = handle_argument(lua);

	if (value->type == V_VIEW)
		return 0;

	lua_pushinteger(lua, (lua_Integer)list_len(value) + (lua_Integer)map_len(value));
	return 1;
}

/* at(sequence, position from 1) */
static int handle_at(lua_State *lua)
{
	return push_value(lua, list_at(handle_argument(lua), (size_t)lua_tointeger(lua, 2) - 1));
}

/* search(sequence, text) -> its position from 1, or 0; nothing if Lua must compare the items */
static int handle_search(lua_State *lua)
{
	size_t position;

	if (!search_list(handle_argument(lua), text_at(lua, 2), &position))
		return 0;
	lua_pushinteger(lua, (lua_Integer)position);
	return 1;
}

static const struct map_entry *entry_argument(lua_State *lua)
{
	const struct value *map = handle_argument(lua);
	size_t index = (size_t)lua_tointeger(lua, 2) - 1;

	luaL_argcheck(lua, index < map_len(map), 2, "no such entry");
	return &map->map.entries[index];
}

/* key_at(map, position from 1) */
static int handle_key_at(lua_State *lua)
{
	return push_value(lua, entry_argument(lua)->key);
}

static int handle_value_at(lua_State *lua)
{
	return push_value(lua, entry_argument(lua)->value);
}

/* Pushes what a view has for a key, or for NULL, the list of its keys. */
static int push_from_view(lua_State *lua, const struct value *view, const struct str *key)
{
	struct render *render = bridge_render(lua);
	struct value *found = key ? NULL : view->view.type->keys(view->view.state, render->error);

	if (key ? !mapping_get(view, *key, &found, render->error) : !found) {
		derived_refuse_effect(lua);
		return bridge_raise(lua);
	}
	if (render->trial)
		derived_note_read(render->trial, view, key, found);
	return bridge_push_kept(lua, found);
}

/* get(mapping, exported key). Returns nil for a missing key. */
static int handle_get(lua_State *lua)
{
	const struct value *mapping = handle_argument(lua);
	bool is_text = lua_type(lua, 2) == LUA_TSTRING;
	struct value *found = NULL;

	if (mapping->type == V_VIEW) {
		struct str name = is_text ? text_at(lua, 2) : STR("");

		return is_text ? push_from_view(lua, mapping, &name) : push_value(lua, NULL);
	}
	if (is_text)
		return push_value(lua, map_get_str(mapping, text_at(lua, 2)));
	struct value *key = bridge_pull(lua, 2);
	found = map_get_key(mapping, key);
	value_release(key);
	return push_value(lua, found);
}

/* keys(mapping) -> the handle of a list */
static int handle_keys(lua_State *lua)
{
	const struct value *mapping = handle_argument(lua);

	if (mapping->type == V_VIEW)
		return push_from_view(lua, mapping, NULL);

	struct value *keys = value_list();

	MAP_EACH (entry, mapping)
		list_push(keys, value_retain(entry->key));
	return bridge_push_kept(lua, keys);
}

/* text(handle) -> the text of a type that keeps one, and whether it is trusted */
static int handle_text(lua_State *lua)
{
	const struct value *value = handle_argument(lua);

	lua_pushlstring(lua, value->string.ptr, value->string.len);
	lua_pushboolean(lua, value->trusted);
	return 2;
}

/* moment(handle) -> microseconds, offset from UTC if it has one */
static int handle_moment(lua_State *lua)
{
	struct moment moment = handle_argument(lua)->moment;

	lua_pushinteger(lua, moment.microseconds);
	if (moment.has_zone)
		lua_pushinteger(lua, moment.utc_offset);
	return 1 + moment.has_zone;
}

/* place(handle) -> file or nil, line, column */
static int handle_place(lua_State *lua)
{
	struct loc loc = handle_argument(lua)->loc;

	lua_pushstring(lua, loc.file);
	lua_pushinteger(lua, loc.line);
	lua_pushinteger(lua, loc.column);
	return 3;
}

/* is_final(handle, must_be_open): with the flag, it must hold no secret either. */
static int handle_is_final(lua_State *lua)
{
	const struct value *value = handle_argument(lua);

	lua_pushboolean(lua,
	                value_is_final(value) && !(lua_toboolean(lua, 2) && secret_is_in(value)));
	return 1;
}

static int handle_is_prefix(lua_State *lua)
{
	lua_pushboolean(lua, handle_argument(lua)->is_prefix);
	return 1;
}

/*
 * shortcut(handle of a template, that of its variables) -> the handle of a list: the trusted
 * strings that were read, then the resulting text. Nothing if Lua must render it.
 */
static int handle_shortcut(lua_State *lua)
{
	const struct value *template = handle_argument(lua);
	struct value *strings = value_list();
	struct value *result = shortcut_render(lua_touserdata(lua, 2), template->string, strings);

	if (value_is(result, V_STRING)) {
		list_push(strings, result);
		return bridge_push_latest(lua, strings);
	}
	value_release(result);
	value_release(strings);
	return 0;
}

static int handle_is_secret(lua_State *lua)
{
	lua_pushboolean(lua, handle_argument(lua)->secrecy >= SECRECY_WHOLE);
	return 1;
}

/* decrypt(handle of a !vault value, decrypted or not) -> its text, its ciphertext */
static int handle_decrypt(lua_State *lua)
{
	struct render *render = bridge_render(lua);
	const struct value *value = handle_argument(lua);

	derived_refuse_effect(lua);
	if (value->type == V_VAULT) {
		struct value *text = value_decrypt(value, render->error);

		if (!text)
			return bridge_raise(lua);
		value_release(render->latest);
		value = render->latest = text;
		bridge_follow(lua);
	}
	lua_pushlstring(lua, value->string.ptr, value->string.len);
	lua_pushstring(lua, value_note(value).ptr);
	return 2;
}

void bridge_open_handles(lua_State *lua)
{
	static const luaL_Reg functions[] = {
		{ "open", handle_open },
		{ "length", handle_length },
		{ "at", handle_at },
		{ "search", handle_search },
		{ "get", handle_get },
		{ "keys", handle_keys },
		{ "text", handle_text },
		{ "moment", handle_moment },
		{ "place", handle_place },
		{ "is_final", handle_is_final },
		{ "is_prefix", handle_is_prefix },
		{ "shortcut", handle_shortcut },
		{ "is_secret", handle_is_secret },
		{ "decrypt", handle_decrypt },
		{ "key_at", handle_key_at },
		{ "value_at", handle_value_at },
		{ 0 },
	};
	static const char *const kinds[] = {
		[V_NULL] = "none",
		[V_BIGINT] = "bigint",
		[V_STRING] = "str",
		[V_LIST] = "list",
		[V_TUPLE] = "tuple",
		[V_MAP] = "dict",
		[V_DATE] = "date",
		[V_DATETIME] = "datetime",
		[V_DURATION] = "timedelta",
		[V_UNDEFINED] = "undefined",
		[V_OMIT] = "omit",
		[V_VAULT] = "vault",
		[V_VIEW] = "view",
		[KIND_TRUSTED] = "trusted",
		[KIND_TEMPLATE] = "template",
		[KIND_SCOPE] = "scope",
		[KIND_SPELLED] = "spelled",
		[KIND_NOTHING] = "nothing",
		[KIND_DECRYPTED] = "decrypted",
		[KIND_EXTENDED] = "extended",
	};

	luaL_setfuncs(lua, functions, 0);
	lua_newtable(lua);
	for (size_t i = 0; i < COUNT_OF(kinds); i++) {
		if (!kinds[i])
			continue;
		lua_pushinteger(lua, (lua_Integer)i);
		lua_setfield(lua, -2, kinds[i]);
	}
	lua_setfield(lua, -2, "kinds");
}
