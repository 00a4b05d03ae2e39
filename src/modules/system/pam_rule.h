/* One line of a PAM service file. Everything lives in the arena. */
#ifndef PROV_MODULES_SYSTEM_PAM_RULE_H
#define PROV_MODULES_SYSTEM_PAM_RULE_H

#include "base/value.h"

#define PAM_TYPES "account,-account,auth,-auth,password,-password,session,-session"

struct pam_line {
	struct str text; /* as it was read */
	bool is_rule;    /* not blank, a comment or an @include */
	struct str type, control, module;
	struct vec *arguments; /* C strings */
	struct str comment;    /* after a rule, from its # */
};

/* Takes the next line off `rest`, with those that backslashes join to it. NULL at the end. */
struct pam_line *pam_next_line(struct arena *arena, struct str *rest);
/* Appends the words of `text`, of which [one in brackets] may hold spaces. */
void pam_add_arguments(struct arena *arena, struct vec *arguments, struct str text);
/* With single spaces, so that equal controls compare as equal. */
struct str pam_control(struct arena *arena, struct str text);
/* What PAM would refuse in this control, or NULL. */
const char *pam_control_problem(struct arena *arena, struct str control);
/* Without a newline. */
struct str pam_line_text(struct arena *arena, const struct pam_line *line);

#endif
