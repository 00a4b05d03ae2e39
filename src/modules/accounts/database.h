/* The host's users and groups: through getent where there is one, else from the files in /etc. */
#ifndef PROV_MODULES_ACCOUNTS_DATABASE_H
#define PROV_MODULES_ACCOUNTS_DATABASE_H

#include "modules/tool.h"

enum passwd_field { PW_NAME, PW_PASSWORD, PW_UID, PW_GID, PW_COMMENT, PW_HOME, PW_SHELL };
enum group_field { GR_NAME, GR_PASSWORD, GR_GID, GR_MEMBERS };
enum shadow_field {
	SP_NAME,
	SP_HASH,
	SP_CHANGED,
	SP_MIN,
	SP_MAX,
	SP_WARN,
	SP_INACTIVE,
	SP_EXPIRES
};
enum { RECORD_FIELDS = 9 };

/* One line of passwd, group or shadow. Fields that it lacks are empty. */
struct record {
	bool exists;
	const char *field[RECORD_FIELDS];
};

struct record record_parse(struct arena *arena, struct str line);
/* -1 if the field is not a number. */
int64_t record_number(const struct record *record, int field);

/*
 * Scripts for tool_ask(), which honour the argument `local`. The first two print one record or
 * nothing, and leave it in $entry.
 */
const char *lookup_script(struct call *call, const char *database, const char *name);
const char *lookup_group_script(struct call *call, const char *name_or_gid);
const char *all_groups_script(const struct call *call);
/* lookup_script() in passwd, which also sets $home and $uid. */
const char *lookup_user_script(struct call *call, const char *name);
/* Asks one such script: one round trip. */
bool lookup_now(struct call *call, const char *script, struct record *out);

/* Whose programs change accounts. */
enum toolset { TOOLS_SHADOW, TOOLS_BUSYBOX, TOOLS_LIBUSER };

#define TOOLSET_SCRIPT "! prov_find useradd && prov_find adduser"
enum toolset toolset_of(const struct call *call, const struct query *toolset_script);

/* For BusyBox, which has no usermod: sets those of the RECORD_FIELDS `fields` that are not NULL. */
bool record_edit(struct call *call, const char *database, const char *name,
                 const char *const *fields);

#endif
