#include "transport/become_method.h"

#include "base/path.h"
#include "base/words.h"
#include "transport/portable.h"

#include <string.h>

#define SUDO_PROMPT "[prov-become-password]"

/* su cannot be given a prompt, and asks in the host's language. First letters vary in case. */
#define PASSWORD_WORDS                                                                                                    \
	"assword,asswort,assord,ot de passe,ontraseña,ontrasenya,enha,achtwoord,ösenord,"                               \
	"dgangskode,alasana,asło,eslo,elszó,arola,arolă,ozinka,andi,ароль,арола,ωδικός,密码,密碼," \
	"口令,パスワード,암호,ật khẩu"

static bool contains_any(struct str text, const char *phrases)
{
	struct str rest = str_c(phrases);

	for (struct str phrase; str_next_field(&rest, ',', &phrase);)
		if (str_find(text, phrase) != STR_NOT_FOUND)
			return true;
	return false;
}

static struct str last_line(struct str text)
{
	struct str earlier, last;

	str_split_last(text, '\n', &earlier, &last);
	return last;
}

static bool is_sudo_prompt(struct str text)
{
	struct str line = last_line(text);

	/* A message that quotes the command has the prompt in quotes. */
	return str_contains(line, SUDO_PROMPT) && !str_contains(line, SUDO_PROMPT "'");
}

static bool is_usual_prompt(struct str text)
{
	struct str line = str_trim(last_line(text));

	return (str_has_suffix(line, ":") || str_has_suffix(line, "：")) &&
	       contains_any(line, PASSWORD_WORDS);
}

static const char *or_else(const char *text, const char *otherwise)
{
	return text && *text ? text : otherwise;
}

/* The flag without its -n, which would keep the program from asking. Empty if nothing is left. */
static const char *let_ask(struct arena *arena, const char *flag)
{
	struct buf *kept = arena_buf(arena);

	if (strcmp(flag, "-n") == 0 || strcmp(flag, "--non-interactive") == 0)
		return "";
	if (flag[0] != '-' || flag[1 + strspn(flag + 1, "AbEHiknPSs")])
		return flag;
	buf_add_replaced(kept, str_c(flag), STR("n"), STR(""));
	return buf_c(kept);
}

/* As in Ansible, the executable may be several words, such as `sudo su -`. */
static struct buf *begin_command(struct arena *arena, const struct become *become,
                                 const char *default_flags, struct error *error)
{
	struct buf *command = arena_buf(arena);
	struct str text = str_c(become->flags ? become->flags : default_flags);
	const struct value *flags = value_in(arena, words_split(text, false, error));

	if (!flags) {
		error_prefix(error, "in become_flags");
		return NULL;
	}
	buf_add_c(command, or_else(become->executable, become->method));
	LIST_EACH (flag, flags) {
		const char *word = become->password ? let_ask(arena, value_c(flag)) : value_c(flag);

		if (*word)
			buf_printf(command, " %s", portable_word(arena, word));
	}
	return command;
}

static const char *sudo_command(struct arena *arena, const struct become *become, const char *shell,
                                struct error *error)
{
	struct buf *command = begin_command(arena, become, "-H -S -n", error);

	if (!command)
		return NULL;
	if (become->password)
		buf_printf(command, "%s -p '" SUDO_PROMPT "'", become->flags ? " -S" : "");
	else if (become->flags)
		buf_add_c(command, " -n");
	buf_printf(command, " -u %s %s", portable_word(arena, become->user), shell);
	return buf_c(command);
}

static const char *su_command(struct arena *arena, const struct become *become, const char *shell,
                              struct error *error)
{
	struct buf *command = begin_command(arena, become, "", error);

	if (!command)
		return NULL;
	buf_printf(command, " %s -c %s", portable_word(arena, become->user),
	           portable_word(arena, arena_printf(arena, "exec %s", shell)));
	return buf_c(command);
}

static const char *doas_command(struct arena *arena, const struct become *become, const char *shell,
                                struct error *error)
{
	struct buf *command = begin_command(arena, become, "", error);

	if (!command)
		return NULL;
	buf_printf(command, "%s -u %s %s", become->password ? "" : " -n",
	           portable_word(arena, become->user), shell);
	return buf_c(command);
}

static const struct become_method methods[] = {
	{ "sudo", sudo_command, is_sudo_prompt },
	{ "su", su_command, is_usual_prompt },
	{ "doas", doas_command, is_usual_prompt, .asks_on_terminal = true },
};

const struct become_method *become_method_find(const char *name, struct error *error)
{
	struct str short_name = str_c(or_else(name, "sudo"));

	if (!str_take_prefix(&short_name, "ansible.builtin.") &&
	    !str_take_prefix(&short_name, "ansible.legacy."))
		str_take_prefix(&short_name, "community.general.");
	for (size_t i = 0; i < COUNT_OF(methods); i++)
		if (str_is(short_name, methods[i].name))
			return &methods[i];
	error_format(error, ERROR_UNSUPPORTED, NO_LOC, "the become method '%s' is not supported",
	             name);
	error_hint(error, "use sudo, su or doas");
	return NULL;
}

bool become_wants_terminal_stdin(struct arena *arena, const struct become *become)
{
	struct str rest = str_c(or_else(become->executable, become->method)), first = { 0 };

	str_next_word(&rest, &first);
	return str_is(str_c(become->method), "su") &&
	       !str_in_words(str_c(path_basename(arena_dup(arena, first))), "sudo,doas");
}

bool become_says_no_terminal(struct str said)
{
	return contains_any(said, "tty,terminal");
}

bool become_says_no_password(struct str said)
{
	return contains_any(said, "password is required,uthentication required,"
	                          "uthorization required,authentication is required");
}

bool become_says_wrong_password(struct str said)
{
	return contains_any(said,
	                    "uthentication fail,uthorization fail,ncorrect password,su: Sorry");
}
