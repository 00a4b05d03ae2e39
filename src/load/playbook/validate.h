/* Finds, without a host, what will fail when it is reached. */
#ifndef PROV_LOAD_PLAYBOOK_VALIDATE_H
#define PROV_LOAD_PLAYBOOK_VALIDATE_H

#include "load/playbook/project.h"

struct finding {
	struct error error;
	bool is_certain; /* no condition guards it */
};

/* Zero it, then set the first two to four. */
struct validation {
	struct project *project;
	struct arena *arena;
	/* Also reads the role's files that a templated include may mean, and Python modules. */
	bool is_thorough;
	bool is_role_alone;    /* the play that will use it is unknown */
	struct survey *survey; /* if set, it is told of each task: see load/mistakes/survey.h */
	struct vec *findings;  /* each once; NULL while there are none */
	/* Its keys are the variables that may come from where the survey cannot look. May be NULL.
	 */
	struct value *outside_names;
	bool may_have_new_files; /* an earlier task may have made some on the controller */
	struct table *known;
	struct table *sound_texts[2]; /* of templates, and of conditions */
};

void validation_add(struct validation *validation, const struct error *error, bool is_certain);
/* Follows the includes whose names are plain. */
void validate_plays(struct validation *validation, const struct vec *plays);
/* The templates in a map of variables, unless it was validated before. */
void validate_vars(struct validation *validation, const struct value *vars, bool is_certain);

#endif
