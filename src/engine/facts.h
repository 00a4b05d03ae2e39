/* What tasks leave behind on a host: facts, variables and registered results. */
#ifndef PROV_ENGINE_FACTS_H
#define PROV_ENGINE_FACTS_H

#include "engine/scope.h"

/* The `ansible_facts` of one result. */
struct new_facts {
	struct value *facts; /* borrowed from the result, but owned in host_task->all_new_facts */
	unsigned module_flags;
	bool also_facts;   /* set_fact's cacheable */
	struct host *host; /* with delegate_facts, the delegate; otherwise NULL */
	bool is_replayed;  /* by --resume, so the fact cache has had them */
};

/* Whether it is a variable that no gathered fact may set. */
bool facts_name_is_reserved(struct str name);
void facts_store(struct run *run, struct host *host, const struct new_facts *new_facts);
/* Gives a host the facts that an earlier run has cached. */
void facts_restore(struct host_state *state, const struct value *facts);
/* Shows them to the task's own conditions and later items, before they are stored. */
void facts_preview(struct scope *scope, const struct new_facts *new_facts);
void facts_register(struct run *run, struct host *host, struct str name, const struct value *value);
void facts_clear(struct host_state *state);

#endif
