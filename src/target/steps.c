/* Several scripts in one request. After each, both streams get a note with its status. */
#include "base/words.h"
#include "target/environment.h"
#include "target/markers.h"
#include "target/target.h"

/* Takes one step's output, and its status, off the front of a stream. */
static bool take_step(struct arena *arena, const char *marker, struct str *rest, struct str *output,
                      int *status)
{
	struct str piece, data = STR("");
	enum piece kind = marker_next(str_c(marker), rest, &piece);
	int64_t number;

	if (kind == PIECE_DATA) {
		data = piece;
		kind = marker_next(str_c(marker), rest, &piece);
	}
	if (kind != PIECE_NOTE || !str_to_int(piece, 10, &number))
		return false;
	*output = (struct str){ arena_dup(arena, data), data.len };
	*status = (int)(number & 0xFF);
	return true;
}

static bool share_out(struct arena *arena, const char *marker, struct reply whole,
                      struct step *steps, size_t count, struct error *error)
{
	for (size_t i = 0; i < count; i++) {
		struct reply *reply = &steps[i].reply;

		*reply = (struct reply){ .out = STR(""), .err = STR("") };
		if (!steps[i].script)
			continue;
		if (!take_step(arena, marker, &whole.out, &reply->out, &reply->status) ||
		    !take_step(arena, marker, &whole.err, &reply->err, &reply->status))
			return error_set(error,
			                 "a script on the host ended early, with status %d: %.*s",
			                 whole.status, STR_FMT(str_trim(whole.err)));
	}
	return true;
}

bool target_steps(struct target *target, struct step *steps, size_t count, struct error *error)
{
	struct buf *text = arena_buf(target->arena);
	char marker[MARKER_LENGTH + 1];
	struct reply whole;

	marker_make(marker);
	buf_printf(text, "(prov_nonce=%s; ", marker + 1);
	if (!environment_add_exports(target->arena, text, target->environment, error))
		return false;
	buf_add_c(text, EXPORT_SYSTEM_PATH "LC_ALL=C\n");
	for (size_t i = 0; i < count; i++)
		if (steps[i].script)
			buf_printf(text, "prov_step %s\n",
			           words_quoted(target->arena, steps[i].script));
	buf_add_char(text, ')');
	return target_script(target, buf_str(text), &whole, error) &&
	       share_out(target->arena, marker, whole, steps, count, error);
}
