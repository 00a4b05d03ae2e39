/* Questions to the person at the terminal, one at a time, from any thread. */
#ifndef PROV_BASE_PROMPT_H
#define PROV_BASE_PROMPT_H

#include "base/buf.h"
#include "base/error.h"

/* Whether standard input is a terminal that prov may read. */
bool prompt_possible(void);

/*
 * Appends the answer, without its newline. Without a terminal it reads a line of standard input.
 * False at the end of input, or if the run is cancelled.
 */
bool prompt_ask(const char *question, bool echo, struct buf *answer, struct error *error);

/* Lets the report hold its output back while a question is open. */
void prompt_listen(void (*listener)(bool open));

#endif
