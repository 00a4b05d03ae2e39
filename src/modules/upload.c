#include "modules/upload.h"

#include "modules/tool.h"
#include "target/request.h"

/*
 * Its stdin is the data on one line, then the program. `-x` is false on a noexec mount. bash skips
 * the trap on EXIT after a signal during a subshell that is its last command, hence the `exit`.
 */
static const char wrapper[] =
	"prov_folder=\n"
	"trap '[ -z \"$prov_folder\" ] || rm -rf \"$prov_folder\"' EXIT\n"
	"trap 'exit 143' HUP INT TERM\n"
	"prov_path=$PATH PATH=$PATH:/usr/bin:/bin\n"
	"for prov_base in \"${TMPDIR:-/tmp}\" \"${HOME:-/tmp}\" /var/tmp /dev/shm; do\n"
	"  prov_folder=$(mktemp -d \"$prov_base/.prov-XXXXXX\" 2>/dev/null) || continue\n"
	"  case $prov_folder in /*) ;; *) prov_folder=$PWD/$prov_folder ;; esac\n"
	"  prov_program=$prov_folder/$1\n"
	"  echo 2>/dev/null >\"$prov_program\" && chmod 700 \"$prov_program\" &&\n"
	"    [ -x \"$prov_program\" ] && break\n"
	"  rm -rf \"$prov_folder\"; prov_folder=\n"
	"done\n"
	"if [ -z \"$prov_folder\" ]; then\n"
	"  echo 'neither the temporary folders nor $HOME can hold a program' >&2; exit 126\n"
	"fi\n"
	"IFS= read -r prov_data && printf %b \"$prov_data\" >" UPLOADED_DATA " &&\n"
	"  cat >\"$prov_program\" || exit\n"
	"(PATH=$prov_path; prov_line=$2; set --; eval \"$prov_line\") </dev/null; exit";

static void add_escaped_line(struct buf *input, struct str data)
{
	for (size_t i = 0; i < data.len; i++) {
		unsigned char c = (unsigned char)data.ptr[i];

		if (c == '\\' || c < ' ' || c > '~')
			buf_printf(input, "\\0%03o", c);
		else
			buf_add_char(input, (char)c);
	}
	buf_add_char(input, '\n');
}

struct chain {
	struct str first;
	struct payload second;
};

static bool produce(void *state, size_t size, struct buf *out, struct error *error)
{
	struct chain *chain = state;
	struct str part = str_slice(chain->first, 0, size);

	buf_add(out, part);
	chain->first = str_from(chain->first, part.len);
	return payload_read(&chain->second, size - part.len, out, error);
}

static const struct payload *chained(struct arena *arena, struct str first, struct payload second)
{
	struct chain *chain = ARENA_NEW(arena, struct chain);
	struct payload *both = ARENA_NEW(arena, struct payload);

	*chain = (struct chain){ first, second };
	*both = (struct payload){ .size = first.len + second.size,
		                  .produce = produce,
		                  .state = chain };
	return both;
}

struct command upload_command(struct call *call, const struct upload *upload)
{
	struct buf *input = arena_buf(call->arena);
	struct command command = { ARGV(call, "/bin/sh", "-c", wrapper, "sh", upload->name,
		                        upload->line) };

	add_escaped_line(input, upload->data);
	buf_add(input, upload->program);
	if (upload->rest.size > 0)
		command.streamed_input = chained(call->arena, buf_str(input), upload->rest);
	else
		command.input = buf_str(input);
	return command;
}
