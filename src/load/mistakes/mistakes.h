/* The rules that need the whole project. Each adds its findings to the survey's validation. */
#ifndef PROV_LOAD_MISTAKES_MISTAKES_H
#define PROV_LOAD_MISTAKES_MISTAKES_H

#include "load/mistakes/survey.h"

void mistakes_in_variables(struct survey *survey);
void mistakes_in_modes(struct survey *survey);

#endif
