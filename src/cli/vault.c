/* prov vault: makes, reads and changes files and values in Ansible's vault format. */
#include "base/caller.h"
#include "base/document.h"
#include "base/encrypted.h"
#include "base/file.h"
#include "base/path.h"
#include "base/prompt.h"
#include "base/suggest.h"
#include "base/warning.h"
#include "base/yaml.h"
#include "cli/editor.h"
#include "cli/project_flags.h"
#include "cli/vault_inline.h"
#include "report/report.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define STANDARD_STREAM "-"
#define PRIVATE_MODE 0600

static const struct flag flags[] = {
	{ "output", 0, "FILE", "write the result here; - is standard output" },
	{ "encrypt-vault-id", 0, "LABEL", "which of several passwords to encrypt with" },
	{ "new-vault-id", 0, "[LABEL@]SOURCE", "rekey: the new password" },
	{ "new-vault-password-file", 0, "FILE", "rekey: the new password" },
	{ "name", 'n', "NAME", "encrypt_string: the variable's name; one for each string" },
	{ "stdin-name", 0, "NAME", "encrypt_string: the name for the string on standard input" },
	{ "prompt", 'p', NULL, "encrypt_string: ask for the string" },
	{ "show-input", 0, NULL, "encrypt_string: show what is typed" },
	{ "skip-tty-check", 0, NULL, "create: start the editor without a terminal too" },
	{ "verbose", 'v' },
	{ 0 },
};

struct vault_command {
	struct config config;
	struct arena arena;
	const struct value *given;
	struct value *operands;         /* those after the action */
	const char *file;               /* the one that is being converted */
	struct vault_secret new_secret; /* to encrypt with */
	struct error error;
};

/* Makes a file's new content from its old. */
typedef bool convert_fn(struct vault_command *command, struct str old, struct buf *new);

static bool is_stream(const char *path)
{
	return strcmp(path, STANDARD_STREAM) == 0;
}

static bool read_input(struct vault_command *command, const char *path, struct buf *out)
{
	if (!is_stream(path))
		return file_read(path, out, &command->error);
	if (prompt_possible())
		warn_at(NO_LOC, "reading standard input; end it with Ctrl-D");
	return file_read_fd(STDIN_FILENO, "standard input", out, &command->error);
}

static bool write_output(struct vault_command *command, const char *path, struct str data)
{
	if (is_stream(path)) {
		report_write(data);
		return true;
	}
	if (file_exists(path) && !file_is_regular(path))
		return error_set(&command->error, "%s is not a regular file; - is standard output",
		                 path);
	return file_replace(path, data, PRIVATE_MODE, &command->error);
}

/* Before plain text goes in, since a file that is replaced keeps its mode. */
static bool make_private(struct vault_command *command, const char *path)
{
	if (is_stream(path) || !file_is_regular(path) || chmod(path, PRIVATE_MODE) == 0)
		return true;
	return error_set(&command->error, "cannot make %s private: %s", path, strerror(errno));
}

/* The label that was asked for, or NULL. */
static const char *wanted_label(const struct vault_command *command)
{
	return command->config.vault_encrypt_identity;
}

static bool choose_secret(struct vault_command *command)
{
	const char *label = wanted_label(command);
	struct buf *labels = arena_buf(&command->arena);
	const struct vault_secret *secret;

	for (size_t i = 0; (secret = vault_secret_at(i)); i++) {
		if (label ? strcmp(label, secret->label) == 0 : !vault_secret_at(1)) {
			command->new_secret = *secret;
			return true;
		}
		buf_printf(labels, "%s%s", i > 0 ? ", " : "", secret->label);
	}
	if (label)
		return error_set(&command->error, "no password has the label '%s'; there are: %s",
		                 label, buf_c(labels));
	error_format(&command->error, ERROR_GENERAL, NO_LOC, "several passwords could encrypt: %s",
	             buf_c(labels));
	return error_hint(&command->error, "choose one with --encrypt-vault-id LABEL");
}

static void encrypt_with_secret(const struct vault_command *command, struct str plain,
                                struct buf *out)
{
	vault_encrypt(plain, command->new_secret.password, command->new_secret.label,
	              str_c(command->config.vault_encrypt_salt), out);
}

static bool encrypt_text(struct vault_command *command, struct str old, struct buf *new)
{
	if (vault_is_encrypted(old))
		return error_set(&command->error, "it is already encrypted");
	encrypt_with_secret(command, old, new);
	return true;
}

static bool has_inline_values(struct str text)
{
	return !vault_is_encrypted(text) && vault_inline_may_be_in(text);
}

static bool decrypt_text(struct vault_command *command, struct str old, struct buf *new)
{
	if (vault_decrypt(old, new, &command->error))
		return true;
	return has_inline_values(old) &&
	       error_hint(&command->error, "`prov vault view` shows its !vault values");
}

static bool view_text(struct vault_command *command, struct str old, struct buf *new)
{
	if (has_inline_values(old))
		return vault_inline_view(&command->arena, command->file, old, new, &command->error);
	return decrypt_text(command, old, new);
}

static bool rekey_text(struct vault_command *command, struct str old, struct buf *new)
{
	struct buf *plain = arena_secret_buf(&command->arena);

	if (has_inline_values(old))
		return vault_inline_rekey(&command->arena, command->file, old, &command->new_secret,
		                          str_c(command->config.vault_encrypt_salt), new,
		                          &command->error);
	if (!decrypt_text(command, old, plain))
		return false;
	if (vault_inline_may_be_in(buf_str(plain)))
		warn_at(NO_LOC,
		        "the encrypted values within the encrypted file %s keep their password",
		        command->file);
	encrypt_with_secret(command, buf_str(plain), new);
	return true;
}

/* Nothing is written until every file has been converted, so one bad file changes none. */
static bool convert_files(struct vault_command *command, convert_fn *convert, const char *output)
{
	struct vec *results = arena_vec(&command->arena);

	if (list_len(command->operands) == 0)
		list_push(command->operands, value_cstring(STANDARD_STREAM));
	LIST_EACH (file, command->operands) {
		struct buf *old = arena_secret_buf(&command->arena);
		struct buf *new = arena_secret_buf(&command->arena);

		command->file = loc_file(value_c(file));
		if (!read_input(command, value_c(file), old))
			return false;
		if (!convert(command, buf_str(old), new))
			return error_prefix(&command->error, "%s", value_c(file));
		vec_push(results, new);
	}
	VEC_EACH (struct buf, result, results) {
		const char *path =
			output ? output : value_c(list_at(command->operands, result_index));

		if ((convert != rekey_text && !make_private(command, path)) ||
		    !write_output(command, path, buf_str(result)))
			return false;
	}
	return true;
}

static bool encrypt_files(struct vault_command *command)
{
	return choose_secret(command) &&
	       convert_files(command, encrypt_text, flag_text(command->given, "output"));
}

static bool decrypt_files(struct vault_command *command)
{
	return convert_files(command, decrypt_text, flag_text(command->given, "output"));
}

static bool view_files(struct vault_command *command)
{
	return convert_files(command, view_text, STANDARD_STREAM);
}

static bool rekey_files(struct vault_command *command)
{
	const char *file = flag_text(command->given, "new-vault-password-file");
	const char *id = flag_text(command->given, "new-vault-id");
	const char *label = flag_text(command->given, "encrypt-vault-id");

	if (file && id)
		return error_set(&command->error,
		                 "give --new-vault-id or --new-vault-password-file, not both");
	if (file)
		id = arena_printf(&command->arena, "%s@%s", label ? label : "",
		                  path_absolute(&command->arena, file));
	if (!id && wanted_label(command))
		return choose_secret(command) && convert_files(command, rekey_text, NULL);
	if (!config_read_vault_id(&command->config, id ? id : "prompt", true, &command->arena,
	                          &command->new_secret, &command->error))
		return false;
	if (label && strcmp(label, command->new_secret.label) != 0)
		return error_set(&command->error, "the new password's label is '%s', not '%s'",
		                 command->new_secret.label, label);
	return convert_files(command, rekey_text, NULL);
}

/* The file may be a manifest, with several documents. */
static bool parses(struct vault_command *command, const char *path, struct str text,
                   struct error *error)
{
	struct error ignored;

	encrypted_add(path, text);
	return value_in(&command->arena, document_parse(text, path, error)) ||
	       value_in(&command->arena, yaml_parse_all(text, path, true, &ignored));
}

/* A vault may hold any text, such as a key or a template: only YAML or JSON has to stay so. */
static bool must_parse(struct vault_command *command, const char *path, struct str old)
{
	struct str absolute = str_c(path_absolute(&command->arena, path)), stem, ending;
	struct error ignored;

	str_split_last(absolute, '.', &stem, &ending);
	if (str_in_words(ending, "yml,yaml,json") || str_contains(absolute, "/group_vars/") ||
	    str_contains(absolute, "/host_vars/"))
		return parses(command, path, old, &ignored);
	return !str_is(ending, "j2") &&
	       value_is(value_in(&command->arena, document_parse(old, NULL, &ignored)), V_MAP);
}

enum edit_choice { CHOICE_EDIT, CHOICE_SAVE, CHOICE_QUIT };

/* At the end of the input, nobody is there to choose. */
static enum edit_choice ask_edit_choice(struct vault_command *command)
{
	struct error ignored;

	for (;;) {
		struct buf *answer = arena_buf(&command->arena);

		if (!prompt_ask(
			    "Edit again? [Y]es, [n]o and discard the changes, or [s]ave anyway: ",
			    true, answer, &ignored))
			return CHOICE_QUIT;

		struct str word = str_trim(buf_str(answer));

		if (word.len == 0 || str_in_words(word, "y,Y,yes,e"))
			return CHOICE_EDIT;
		if (str_in_words(word, "n,N,no,q"))
			return CHOICE_QUIT;
		if (str_in_words(word, "s,S,save"))
			return CHOICE_SAVE;
	}
}

static bool edit_until_valid(struct vault_command *command, const char *path, struct str old,
                             struct buf **edited)
{
	bool is_checked = must_parse(command, path, old);
	enum edit_choice edit_choice = CHOICE_EDIT;
	struct error problem;

	for (struct str text = old; edit_choice == CHOICE_EDIT; text = buf_str(*edited)) {
		*edited = arena_secret_buf(&command->arena);
		if (!editor_edit(command->config.editor, path_basename(path), text, *edited,
		                 &command->error))
			return false;
		if (!is_checked || str_eq(old, buf_str(*edited)) ||
		    parses(command, path, buf_str(*edited), &problem))
			return true;
		report_error(&problem);
		edit_choice = ask_edit_choice(command);
	}
	return edit_choice == CHOICE_SAVE ||
	       error_set(&command->error, "the edited text does not parse, so %s was not saved",
	                 path);
}

/* `old` is NULL for a new file. */
static bool edit_and_save(struct vault_command *command, const char *path, const struct buf *old,
                          bool must_save)
{
	const char *directory = path_dirname(&command->arena, path_absolute(&command->arena, path));
	struct str text = old ? buf_str(old) : STR("");
	struct buf *encrypted = arena_secret_buf(&command->arena), *edited;

	/* Found out later, this would cost the user's edits. */
	if (access(directory, W_OK) != 0)
		return error_set(&command->error, "cannot write in %s: %s", directory,
		                 strerror(errno));
	if (!edit_until_valid(command, path, text, &edited))
		return false;
	if (!must_save && str_eq(text, buf_str(edited)))
		return true;
	encrypt_with_secret(command, buf_str(edited), encrypted);
	return file_replace(path, buf_str(encrypted), PRIVATE_MODE, &command->error);
}

static bool edit_file(struct vault_command *command, const char *path)
{
	struct buf *encrypted = arena_secret_buf(&command->arena);
	struct buf *plain = arena_secret_buf(&command->arena);
	const struct vault_secret *matching;
	bool changes_password = flag_count(command->given, "encrypt-vault-id") > 0;

	if (!file_read(path, encrypted, &command->error))
		return false;
	matching = vault_open(buf_str(encrypted), plain, &command->error);
	if (!matching)
		return error_prefix(&command->error, "%s", path);
	command->new_secret =
		(struct vault_secret){ arena_dup(&command->arena, vault_label(buf_str(encrypted))),
		                       matching->password };
	return (!changes_password || choose_secret(command)) &&
	       edit_and_save(command, path, plain, changes_password);
}

static bool edit_files(struct vault_command *command)
{
	LIST_EACH (file, command->operands)
		if (!edit_file(command, value_c(file)))
			return false;
	return true;
}

static bool create_file(struct vault_command *command)
{
	const char *path = value_c(list_at(command->operands, 0));

	if (file_exists(path)) {
		error_format(&command->error, ERROR_GENERAL, NO_LOC, "%s exists", path);
		return error_hint(&command->error, "change it with `prov vault edit`");
	}
	if (!isatty(STDOUT_FILENO) && flag_count(command->given, "skip-tty-check") == 0) {
		error_format(&command->error, ERROR_GENERAL, NO_LOC, "the editor needs a terminal");
		return error_hint(&command->error, "if yours does not, give --skip-tty-check");
	}
	return choose_secret(command) && edit_and_save(command, path, NULL, true);
}

static bool add_variable(struct vault_command *command, const char *name, struct str plain,
                         struct buf *out)
{
	struct buf *encrypted = arena_buf(&command->arena);
	struct str rest;
	struct str line;

	if (plain.len == 0)
		return error_set(&command->error, "the string to encrypt is empty");
	encrypt_with_secret(command, plain, encrypted);
	if (name && *name)
		buf_printf(out, "%s: ", name);
	buf_add_c(out, "!vault |\n");
	for (rest = buf_str(encrypted); str_next_line(&rest, &line);)
		buf_printf(out, "          %.*s\n", STR_FMT(line));
	return true;
}

static bool add_prompted_variable(struct vault_command *command, const char *name, struct buf *out)
{
	struct buf *typed_name = arena_secret_buf(&command->arena);
	struct buf *plain = arena_secret_buf(&command->arena);

	return (name ||
	        prompt_ask("Variable name (or none): ", true, typed_name, &command->error)) &&
	       prompt_ask("String to encrypt: ", flag_count(command->given, "show-input") > 0,
	                  plain, &command->error) &&
	       add_variable(command, name ? name : buf_c(typed_name), buf_str(plain), out);
}

static bool add_piped_variable(struct vault_command *command, const char *name, struct buf *out)
{
	struct buf *plain = arena_secret_buf(&command->arena);

	return read_input(command, STANDARD_STREAM, plain) &&
	       add_variable(command, name, buf_str(plain), out);
}

static bool encrypt_strings(struct vault_command *command)
{
	const struct value *names = map_get(command->given, "name");
	const char *stdin_name = flag_text(command->given, "stdin-name");
	const char *output = flag_text(command->given, "output");
	bool asks = flag_count(command->given, "prompt") > 0;
	bool piped = stdin_name || list_has_string(command->operands, STR(STANDARD_STREAM)) ||
	             (!asks && list_len(command->operands) == 0);
	struct buf *out = arena_buf(&command->arena);
	size_t named = 0;
	bool ok = choose_secret(command);

	if (ok && asks && piped)
		return error_set(&command->error,
		                 "--prompt cannot be used with a string on standard input");
	if (ok && asks)
		ok = add_prompted_variable(command, value_c(list_at(names, named++)), out);
	if (ok && piped) {
		if (!stdin_name && list_len(command->operands) <= 1)
			stdin_name = value_c(list_at(names, named++));
		ok = add_piped_variable(command, stdin_name, out);
	}
	LIST_EACH (text, command->operands)
		if (ok && !is_stream(value_c(text)))
			ok = add_variable(command, value_c(list_at(names, named++)),
			                  value_str(text), out);
	if (ok && named < list_len(names))
		return error_set(&command->error, "there are more names than strings");
	return ok && write_output(command, output ? output : STANDARD_STREAM, buf_str(out));
}

static const struct action {
	const char *name;
	bool (*run)(struct vault_command *command);
	const char *flags;   /* which of this file's flags it takes */
	size_t fewest, most; /* operands; a `most` of 0 is any number */
	bool makes_password; /* so one that is typed is asked for twice */
} actions[] = {
	{ "create", create_file, "encrypt-vault-id,skip-tty-check", 1, 1, true },
	{ "decrypt", decrypt_files, "output" },
	{ "edit", edit_files, "encrypt-vault-id", 1 },
	{ "encrypt", encrypt_files, "encrypt-vault-id,output", .makes_password = true },
	{ "encrypt_string", encrypt_strings,
	  "encrypt-vault-id,output,name,stdin-name,prompt,show-input", .makes_password = true },
	{ "rekey", rekey_files, "encrypt-vault-id,new-vault-id,new-vault-password-file", 1 },
	{ "view", view_files, NULL, 1 },
};

static enum exit_status check_usage(const struct action *action,
                                    const struct vault_command *command)
{
	size_t count = list_len(command->operands);

	for (const struct flag *flag = flags; flag->name; flag++)
		if (flag->help && flag_count(command->given, flag->name) > 0 &&
		    !str_in_words(str_c(flag->name), action->flags))
			return usage_error("vault %s does not take --%s", action->name, flag->name);
	if (count < action->fewest || (action->most > 0 && count > action->most))
		return usage_error("vault %s needs %s file", action->name,
		                   action->most > 0 ? "exactly one" : "a");
	if (count > 1 && action->run != encrypt_strings && flag_count(command->given, "output") > 0)
		return usage_error("--output takes the result of one file only");
	return EXIT_OK;
}

static bool unlock(struct vault_command *command, const struct action *action)
{
	struct config *config = &command->config;

	if (!project_load_config(config, command->given, &command->error))
		return false;
	if (flag_count(command->given, "encrypt-vault-id") > 0)
		config->vault_encrypt_identity = flag_text(command->given, "encrypt-vault-id");
	if (list_len(config->vault_identity_list) == 0 && !config->vault_password_file)
		config->ask_vault_pass = true;
	/* A piped answer would be the first line of the very text that is to be converted. */
	if (config->ask_vault_pass && !prompt_possible() &&
	    flag_count(command->given, "prompt") == 0 &&
	    (list_len(command->operands) == 0 ||
	     list_has_string(command->operands, STR(STANDARD_STREAM)))) {
		error_format(&command->error, ERROR_GENERAL, NO_LOC,
		             "cannot ask for a password while standard input holds the text");
		return error_hint(&command->error, "use --vault-password-file FILE");
	}
	return (action->makes_password ? config_unlock_new_vaults
	                               : caller->unlock_vaults)(config, &command->error);
}

static enum exit_status run_action(const struct action *action, const struct value *given,
                                   const struct value *operands)
{
	struct vault_command command = { .given = given };
	enum exit_status status;

	command.operands = value_in(&command.arena, value_list());
	for (size_t i = 1; i < list_len(operands); i++)
		list_push(command.operands, value_retain(list_at(operands, i)));
	status = check_usage(action, &command);
	if (status == EXIT_OK && !(unlock(&command, action) && action->run(&command)))
		status = exit_with(&command.error);
	config_free(&command.config);
	arena_free(&command.arena);
	return status;
}

static enum exit_status run(const struct value *given, const struct value *operands)
{
	struct suggestion suggestion = { .word = value_str(list_at(operands, 0)) };

	for (size_t i = 0; i < COUNT_OF(actions); i++) {
		if (str_is(suggestion.word, actions[i].name))
			return run_action(&actions[i], given, operands);
		suggest_offer(&suggestion, str_c(actions[i].name));
	}
	if (suggestion.best[0])
		return usage_error("there is no 'vault %.*s'; did you mean '%s'?",
		                   STR_FMT(suggestion.word), suggestion.best);
	return usage_error(
		"vault needs one of create, decrypt, edit, encrypt, encrypt_string, rekey "
		"and view");
}

const struct subcommand subcommand_vault = {
	.name = "vault",
	.usage = "(create | decrypt | edit | encrypt | rekey | view) FILE... | encrypt_string "
		 "[TEXT...]",
	.summary = "Encrypt and decrypt files and values",
	.flags = { flags, vault_flags },
	.run = run,
};
