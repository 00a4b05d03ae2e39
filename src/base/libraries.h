/* The libraries that prov loads at their first use, and that remote mode must still take along. */
#ifndef PROV_BASE_LIBRARIES_H
#define PROV_BASE_LIBRARIES_H

#define LIBCURL_FILE "libcurl.so.4"
#define LIBARCHIVE_FILE "libarchive.so.13"
#define LIBSQLITE_FILE "libsqlite3.so.0"

#endif
