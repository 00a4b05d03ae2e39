#include "modules/cloud/openstack/addresses.h"

#include <arpa/inet.h>
#include <string.h>

const char *address_normalized(struct arena *arena, struct str text)
{
	struct str address, length;
	bool is_range = str_split(text, '/', &address, &length);
	int family = str_contains(address, ":") ? AF_INET6 : AF_INET;
	int64_t bits = family == AF_INET6 ? 128 : 32, prefix = bits;
	const char *plain = arena_dup(arena, address);
	unsigned char bytes[sizeof(struct in6_addr)];
	char spelled[INET6_ADDRSTRLEN];

	if (strlen(plain) != address.len || inet_pton(family, plain, bytes) != 1 ||
	    (is_range && !str_to_int(length, 10, &prefix)) || prefix < 0 || prefix > bits)
		return NULL;
	for (int64_t bit = prefix; bit < bits; bit++)
		bytes[bit / 8] &= (unsigned char)~(0x80U >> (bit % 8));
	inet_ntop(family, bytes, spelled, sizeof(spelled));
	return is_range ? arena_printf(arena, "%s/%d", spelled, (int)prefix)
	                : arena_dup(arena, str_c(spelled));
}

struct value *addresses_normalized(struct arena *arena, const struct value *value)
{
	const char *text = address_normalized(arena, value_str(value));
	struct value *normal;

	if (text)
		normal = value_cstring(text);
	else if (value_is(value, V_LIST))
		normal = value_list();
	else if (value_is(value, V_MAP))
		normal = value_map();
	else
		return (struct value *)value;
	normal->loc = value->loc;
	LIST_EACH (item, value)
		list_push(normal, value_retain(addresses_normalized(arena, item)));
	MAP_EACH (entry, value)
		map_set_key(normal, value_retain(entry->key),
		            value_retain(addresses_normalized(arena, entry->value)));
	return value_in(arena, normal);
}
