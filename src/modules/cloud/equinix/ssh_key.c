#include "modules/cloud/equinix/metal.h"

/* The type and the base64 part count; the comment does not. */
static bool same_key(struct object *object, const struct value *wanted, const struct value *actual)
{
	struct str ours = value_str(wanted), theirs = value_str(actual), a, b;

	(void)object;
	for (int i = 0; i < 2; i++)
		if (!str_next_word(&ours, &a) || !str_next_word(&theirs, &b) || !str_eq(a, b))
			return false;
	return true;
}

static const char *keys_path(struct object *object)
{
	return wanted(object, "project_id") ? metal_project_path(object, "ssh-keys") : "/ssh-keys";
}

static bool prepare(struct object *object)
{
	return !str_contains(value_str(wanted(object, "key")), "PRIVATE KEY") ||
	       call_fail_arg(object->call, "key", "key is a private key: give the public one");
}

/* A key does not say whose it is, so only the project's list can show that it would move. */
static bool check_project(struct object *object)
{
	bool listed;

	if (!wanted(object, "project_id"))
		return true;
	return metal_is_listed(object->api, keys_path(object), "ssh_keys",
	                       wanted_text(object, "id"), &listed) &&
	       (listed ||
	        call_fail_arg(object->call, "project_id", "cannot change project_id of the %s",
	                      object_title(object)));
}

static bool find(struct object *object)
{
	const struct value *label = wanted(object, "label");
	struct value *keys;

	if (wanted(object, "id"))
		return api_find(object->api, metal_path(object, "ssh-keys"), NULL, &keys) &&
		       (!keys || (check_project(object) && object_match(object, keys)));
	keys = api_list(object->api, keys_path(object), NULL, "ssh_keys");
	LIST_EACH (key, keys)
		if (same_key(object, wanted(object, "key"), map_get(key, "key")))
			object_match(object, key);
	if (label && list_len(object->matches) == 0)
		LIST_EACH (key, keys)
			if (same_value(object, label, map_get(key, "label")))
				object_match(object, key);
	return keys != NULL;
}

static bool create(struct object *object, struct value *body)
{
	return metal_write(object, "POST", keys_path(object), body);
}

static bool update(struct object *object, struct value *body)
{
	return metal_write(object, "PUT", metal_path(object, "ssh-keys"), body);
}

static bool remove_key(struct object *object)
{
	return api_delete(object->api, metal_path(object, "ssh-keys"), NULL);
}

static const struct field fields[] = {
	{ "label", FIELD_REQUIRED },
	{ "key", FIELD_REQUIRED, .same = same_key },
	{ "tags", .same = same_set },
	{ 0 },
};

static const struct resource ssh_key = {
	.noun = "SSH key",
	.service = &metal_service,
	.named_by = "label,project_id",
	.fields = fields,
	.returned = "id,label,key,fingerprint,tags",
	.prepare = prepare,
	.find = find,
	.create = create,
	.update = update,
	.remove = remove_key,
};

static bool run(struct call *call)
{
	return reconcile(call, &ssh_key);
}

static const struct param params[] = {
	{ "key", P_STR, .aliases = "public_key", .help = "The public key, by which it is found." },
	{ "label", P_STR, .aliases = "name", .help = "Its name. It finds a key that differs." },
	{ "id", P_STR, .help = "Finds it by its id instead." },
	{ "project_id", P_STR, .help = "The project that has it. Without one, it is the user's." },
	{ "tags", P_LIST, .help = "All of its tags." },
	{ 0 },
};

static const struct returned returns[] = {
	{ "id", "The key's id. Beside it are `label`, `key`, `fingerprint` and `tags`." },
	{ 0 },
};

const struct module module_equinix_ssh_key = {
	.name = "equinix_ssh_key",
	.collection = "equinix.cloud",
	.aliases = "metal_ssh_key,metal_project_ssh_key",
	.summary = "Manage an SSH key that Equinix Metal installs on new devices.",
	.notes = METAL_NOTE,
	.example = "- equinix_ssh_key:\n"
		   "    label: deploy\n"
		   "    key: \"{{ lookup('file', 'deploy.pub') }}\"\n",
	.params = params,
	.shared_params = metal_params,
	.one_of = "id,key,label",
	.returns = returns,
	.run = run,
};
