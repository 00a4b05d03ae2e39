/* One request and its answer, without redirects or retries: the part that libcurl does. */
#ifndef PROV_HTTP_TRANSFER_H
#define PROV_HTTP_TRANSFER_H

#include "http/libcurl.h"
#include "http/url.h"

struct transfer {
	struct arena *arena;
	const struct http_request *request; /* with its defaults filled in */
	struct url url;
	CURL *easy;    /* keeps the cookies from one redirect to the next */
	int64_t limit; /* when this attempt is given up */
	struct http_response *response;
	struct error *error;
	bool final; /* its failure is one that trying again cannot mend */
};

bool transfer_run(struct transfer *transfer);
/* Whether sending it twice does no more than sending it once. */
bool method_is_repeatable(const char *method);

#endif
