/* vars_prompt. */
#ifndef PROV_ENGINE_PROMPTS_H
#define PROV_ENGINE_PROMPTS_H

#include "engine/scope.h"

/* Asks the play's questions, and adds the answers to its variables. */
bool prompts_ask(struct scope *scope, struct play *play, struct error *error);

#endif
