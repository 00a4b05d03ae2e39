#include "modules/packages/apt_planned.h"

#define APT_NOTES "apt"

/* "Inst NAME [OLD] (NEW SOURCE [ARCHITECTURE])", "Remv NAME [OLD]" or "Purg NAME [OLD]". */
static void read_action(struct simulation *simulation, struct str line)
{
	struct str action, name, rest, version;

	if (!str_next_word(&line, &action) || !str_next_word(&line, &name))
		return;
	if (str_in_words(action, "Remv,Purg"))
		simulation_note(simulation, PLANNED_PACKAGES, name, value_null());
	else if (str_is(action, "Inst") && str_split(line, '(', &rest, &line) &&
	         str_next_word(&line, &version))
		simulation_note(simulation, PLANNED_PACKAGES, name, value_string(version));
}

void apt_planned_read(struct call *call, const struct value *argv, struct str output)
{
	struct simulation *simulation = call->target->simulation;
	const struct value *planned = simulation_notes(simulation, PLANNED_PACKAGES);
	bool removes = list_has_string(argv, STR("remove"));
	struct str line, name, version;

	/* apt-get knows nothing of what earlier tasks would do to the packages that it is given. */
	LIST_EACH (word, argv) {
		str_split(value_str(word), '=', &name, &version);
		if (!map_get_str(planned, name))
			continue;
		simulation_note(simulation, PLANNED_PACKAGES, name,
		                removes ? value_null() : value_string(version));
		result_changed(call);
	}
	while (str_next_line(&output, &line))
		read_action(simulation, line);
	simulation->is_followed = true;
}

void apt_planned_update(struct call *call)
{
	call->target->simulation->is_followed = true;
	simulation_note(call->target->simulation, APT_NOTES, STR("update"), value_null());
}

bool apt_planned_doubt_upgrades(struct call *call)
{
	if (simulation_notes(call->target->simulation, APT_NOTES))
		simulation_doubt(call->target->simulation, DOUBT_IF_UNCHANGED,
		                 "the package lists may have newer versions once they are fetched");
	return true;
}

bool apt_planned_install_unlisted(struct call *call, const char *name, bool is_installed)
{
	struct simulation *simulation = call->target->simulation;

	if (!simulation_notes(simulation, APT_NOTES))
		return false;
	if (is_installed)
		return true;
	simulation_note(simulation, PLANNED_PACKAGES, str_c(name), value_string(STR("")));
	result_changed(call);
	result_bool(call, "known_after_apply", true);
	result_set(call, "msg",
	           value_printf("installs %s, if the package lists have it once they are fetched",
	                        name));
	return true;
}
