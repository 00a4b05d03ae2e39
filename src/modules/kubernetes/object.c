#include "modules/kubernetes/object.h"

#include "modules/kubernetes/ready.h"
#include "modules/kubernetes/secrets.h"
#include "modules/kubernetes/view.h"

#include <string.h>

/* Seconds for a custom resource to appear, after someone else's definition and after our own. */
#define FOREIGN_KIND_SECONDS 3
#define OWN_KIND_SECONDS 30

bool kube_locate(struct kube *kube, struct kube_object *object, bool must_exist)
{
	struct call *call = kube->call;
	struct value *definition = object->definition;
	struct kube_kind *asked = ARENA_NEW(call->arena, struct kube_kind);
	const struct kube_kind *kind;

	object->selection.kind = asked;
	object->selection.name = data_filled(call->arena, definition, "metadata.name");
	object->selection.namespace = data_filled(call->arena, definition, "metadata.namespace");
	/* Copies, since the definition gets the server's spelling. */
	*asked = (struct kube_kind){
		arena_dup(call->arena, value_str(map_get(definition, "apiVersion"))),
		arena_dup(call->arena, value_str(map_get(definition, "kind"))),
		.namespaced = object->selection.namespace != NULL,
	};

	bool may_appear = must_exist && strchr(asked->api_version, '.');

	if (!kube_await_kind(kube, asked->api_version, asked->name,
	                     may_appear ? FOREIGN_KIND_SECONDS : 0, &kind))
		return false;
	if (!kind)
		return !must_exist ||
		       call_fail(call, "the server has no such kind in %s", asked->api_version);
	object->selection.kind = kind;
	map_set(definition, "apiVersion", value_cstring(kind->api_version));
	map_set(definition, "kind", value_cstring(kind->name));
	return !kind->namespaced || object->selection.namespace ||
	       call_fail(call, "it needs a namespace: give 'namespace' or metadata.namespace");
}

static bool read_before(struct kube *kube, struct kube_object *object)
{
	const struct value *found;

	if (!object->selection.name || !object->selection.kind->plural)
		return true;
	found = kube_find(kube, &object->selection);
	object->before = list_at(found, 0);
	return found != NULL;
}

static void record(struct kube *kube, struct kube_object *object, const struct value *after)
{
	struct call *call = kube->call;

	object->changed = kube_compare(call, kube_title(call->arena, &object->selection),
	                               object->before, after);
	if (object->changed)
		result_changed(call);
}

static bool send_patch(struct kube *kube, const struct kube_policy *policy,
                       struct kube_request *request, struct kube_object *object)
{
	struct arena *arena = kube->call->arena;
	struct value *types = value_in(arena, value_list());

	list_extend(types, policy->merge_types);
	if (!list_len(types)) {
		list_push(types, value_cstring("strategic-merge"));
		list_push(types, value_cstring("merge"));
	}
	object->method = "update";
	LIST_EACH (type, types) {
		request->content_type =
			arena_printf(arena, "application/%s-patch+json", value_c(type));
		if (kube_send(kube, request, &object->after))
			return true;
		/* Custom resources know no strategic merge. */
		if (kube->status != 415)
			break;
	}
	return false;
}

static bool send_definition(struct kube *kube, const struct kube_policy *policy,
                            struct kube_object *object)
{
	struct arena *arena = kube->call->arena;
	struct value *query =
		data_map(arena, "fieldManager", value_cstring(policy->manager), "fieldValidation",
	                 value_cstring(policy->validation), "dryRun",
	                 value_cstring(kube->call->check ? "All" : NULL), NULL);
	struct kube_selection all = { object->selection.kind, object->selection.namespace };
	struct kube_request request = { "PATCH", kube_path(arena, &object->selection), query,
		                        object->definition };

	if (policy->method == KUBE_APPLY && object->selection.name) {
		object->method = "apply";
		request.content_type = "application/apply-patch+yaml";
		map_set(query, "force", value_cstring(policy->takes_fields ? "true" : NULL));
	} else if (!object->before) {
		object->method = "create";
		request.method = "POST";
		request.path = kube_path(arena, &all);
	} else if (policy->method == KUBE_REPLACE) {
		object->method = "replace";
		request.method = "PUT";
		if (!data_at(object->definition, "metadata.resourceVersion"))
			data_set(object->definition, "metadata.resourceVersion",
			         value_retain(data_at(object->before, "metadata.resourceVersion")));
	} else {
		return send_patch(kube, policy, &request, object);
	}
	return kube_send(kube, &request, &object->after);
}

/* In check mode, what an earlier step would have made is not there. */
static bool assume_creation(struct kube *kube, struct kube_object *object, const char *missing)
{
	struct call *call = kube->call;

	result_warn(call, "%s was not checked by the server, which does not have its %s yet",
	            kube_title(call->arena, &object->selection), missing);
	object->method = object->method ? object->method : "create";
	object->after = object->definition;
	record(kube, object, object->after);
	return true;
}

/* So that the next task, whatever it is, finds the kind that a CustomResourceDefinition adds. */
static bool await_defined_kind(struct kube *kube, const struct value *definition)
{
	struct arena *arena = kube->call->arena;
	const char *name = data_text(arena, definition, "spec.names.kind");
	const struct kube_kind *kind;

	LIST_EACH (version, data_at(definition, "spec.versions")) {
		const char *api_version =
			arena_printf(arena, "%s/%s", data_text(arena, definition, "spec.group"),
		                     data_text(arena, version, "name"));

		if (!value_truthy(map_get(version, "served")))
			continue;
		if (!kube_await_kind(kube, api_version, name, OWN_KIND_SECONDS, &kind))
			return false;
		if (!kind)
			return call_fail(kube->call,
			                 "after %d s the server does not offer %s in %s",
			                 OWN_KIND_SECONDS, name, api_version);
	}
	return true;
}

bool kube_ensure(struct kube *kube, const struct kube_policy *policy, struct kube_object *object)
{
	struct call *call = kube->call;

	if (!kube_locate(kube, object, !call->check) ||
	    !kube_encode_secret(call, object->definition) || !read_before(kube, object))
		return false;
	if (!object->before && policy->only_existing) {
		result_warn(call, "%s does not exist, so it is not patched",
		            kube_title(call->arena, &object->selection));
		return true;
	}
	if (!object->selection.kind->plural)
		return assume_creation(kube, object, "kind");
	if (!send_definition(kube, policy, object))
		return call->check && kube->status == 404 && !object->before &&
		       assume_creation(kube, object, "namespace");
	kube_note_secret(call->arena, object->after);
	object->selection.name = data_filled(call->arena, object->after, "metadata.name");
	record(kube, object, object->after);
	return call->check || !object->changed ||
	       !data_is(object->after, "kind", "CustomResourceDefinition") ||
	       await_defined_kind(kube, object->after);
}

bool kube_delete(struct kube *kube, const struct value *options, struct kube_object *object)
{
	struct call *call = kube->call;
	struct kube_request request = { "DELETE", .body = options, .may_be_missing = true };
	const struct value *grace = map_get(options, "gracePeriodSeconds");

	object->method = "delete";
	if (!kube_locate(kube, object, false) || !read_before(kube, object))
		return false;
	if (!object->selection.kind->plural)
		result_warn(call, "the server has no kind %s in %s, so there is nothing to delete",
		            object->selection.kind->name, object->selection.kind->api_version);
	if (!object->before)
		return true;

	/* One that is on its way out can only be hurried. */
	const struct value *left = data_at(object->before, "metadata.deletionGracePeriodSeconds");

	if (data_at(object->before, "metadata.deletionTimestamp") &&
	    !(value_is(grace, V_INT) && value_is(left, V_INT) && grace->integer < left->integer))
		return true;
	request.path = kube_path(call->arena, &object->selection);
	if (!call->check && !kube_send(kube, &request, &object->after))
		return false;
	if (call->check || object->after)
		record(kube, object, NULL);
	return true;
}
