/*
 * A search of the project's text for variables that the plays do not define. Another inventory or
 * a file with a computed name may set them, or a README or a comment may ask the user to.
 */
#ifndef PROV_LOAD_MISTAKES_MENTIONS_H
#define PROV_LOAD_MISTAKES_MENTIONS_H

#include "load/mistakes/survey.h"

/* Sets each variable's `is_mentioned`, and the survey's `has_unread_vars` if it cannot read all. */
void mentions_search(struct survey *survey);

#endif
