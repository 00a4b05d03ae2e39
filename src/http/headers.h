/* Header lines, to and from maps. */
#ifndef PROV_HTTP_HEADERS_H
#define PROV_HTTP_HEADERS_H

#include "http/http.h"

/* Whether it may be a method or the name of a header. */
bool header_is_token(struct str text);
/* Appends "Name: value" for each entry, as curl takes them. Refuses what would add a line. */
bool header_lines(struct arena *arena, const struct value *headers, struct vec *lines,
                  struct error *error);
/* Takes one line of an answer's head. A status line starts the headers anew. */
void header_receive(struct arena *arena, struct http_response *response, struct str line);

#endif
