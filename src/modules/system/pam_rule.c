#include "modules/system/pam_rule.h"

#define BLANKS " \t\r\n"
#define SIMPLE_CONTROLS "required,requisite,sufficient,optional,include,substack,definitive"
#define ACTIONS "ignore,bad,die,ok,done,reset"
#define RETURN_VALUES                                                                              \
	"success,open_err,symbol_err,service_err,system_err,buf_err,perm_denied,auth_err,"         \
	"cred_insufficient,authinfo_unavail,user_unknown,maxtries,new_authtok_reqd,acct_expired,"  \
	"session_err,cred_unavail,cred_expired,cred_err,no_module_data,conv_err,authtok_err,"      \
	"authtok_recover_err,authtok_lock_busy,authtok_disable_aging,try_again,ignore,abort,"      \
	"authtok_expired,module_unknown,bad_item,conv_again,incomplete,default"

static bool next_token(struct str *rest, struct str *token)
{
	*rest = str_trim_left(*rest, BLANKS);
	if (!str_has_prefix(*rest, "["))
		return str_next_word(rest, token);
	size_t end = 1;

	while (end < rest->len && (rest->ptr[end] != ']' || rest->ptr[end - 1] == '\\'))
		end++;
	*token = str_slice(*rest, 0, end + 1);
	*rest = str_from(*rest, end + 1);
	return true;
}

void pam_add_arguments(struct arena *arena, struct vec *arguments, struct str text)
{
	struct str token;

	while (next_token(&text, &token))
		vec_push(arguments, arena_dup(arena, token));
}

static struct str inside_brackets(struct str control)
{
	return str_slice(control, 1, control.len - 1);
}

static bool is_bracketed(struct str control)
{
	return str_has_prefix(control, "[") && str_has_suffix(control, "]");
}

struct str pam_control(struct arena *arena, struct str text)
{
	struct buf *out = arena_buf(arena);
	struct str word;

	text = str_trim(text);
	if (!is_bracketed(text))
		return text;
	buf_add_char(out, '[');
	for (text = inside_brackets(text); str_next_word(&text, &word);)
		buf_printf(out, "%s%.*s", out->len > 1 ? " " : "", STR_FMT(word));
	buf_add_char(out, ']');
	return buf_str(out);
}

const char *pam_control_problem(struct arena *arena, struct str control)
{
	struct str pair, value, action;
	int64_t jump;

	if (!is_bracketed(control))
		return str_in_words(control, SIMPLE_CONTROLS)
		               ? NULL
		               : arena_printf(arena, "Rule control, %.*s, is not valid",
		                              STR_FMT(control));
	for (control = inside_brackets(control); str_next_word(&control, &pair);) {
		if (!str_split(pair, '=', &value, &action) || !str_in_words(value, RETURN_VALUES))
			return arena_printf(arena, "Rule control value, %.*s, is not valid",
			                    STR_FMT(value));
		if (!str_in_words(action, ACTIONS) && !(str_to_int(action, 10, &jump) && jump >= 0))
			return arena_printf(arena, "Rule control action, %.*s, is not valid",
			                    STR_FMT(action));
	}
	return NULL;
}

static bool continues(struct str line)
{
	return str_has_suffix(line, "\\") && !str_contains(line, "#");
}

static void parse_rule(struct arena *arena, struct pam_line *line, struct str text)
{
	size_t comment = str_find(text, STR("#"));

	if (comment != STR_NOT_FOUND) {
		line->comment = str_trim(str_from(text, comment));
		text = str_slice(text, 0, comment);
	}
	line->is_rule = next_token(&text, &line->type) && !str_has_prefix(line->type, "@") &&
	                next_token(&text, &line->control) && next_token(&text, &line->module);
	if (!line->is_rule)
		return;
	line->control = pam_control(arena, line->control);
	line->arguments = arena_vec(arena);
	pam_add_arguments(arena, line->arguments, text);
}

struct pam_line *pam_next_line(struct arena *arena, struct str *rest)
{
	struct str part;

	if (!str_next_line(rest, &part))
		return NULL;
	struct pam_line *line = ARENA_NEW(arena, struct pam_line);
	struct buf *joined = arena_buf(arena);

	line->text = part;
	while (continues(part) && rest->len > 0) {
		buf_printf(joined, "%.*s ", (int)part.len - 1, part.ptr);
		str_next_line(rest, &part);
		line->text.len = (size_t)(part.ptr - line->text.ptr) + part.len;
	}
	buf_add(joined, part);
	parse_rule(arena, line, buf_str(joined));
	return line;
}

struct str pam_line_text(struct arena *arena, const struct pam_line *line)
{
	if (!line->is_rule)
		return line->text;
	struct buf *out = arena_buf(arena);

	buf_printf(out, "%-10.*s %.*s %.*s", STR_FMT(line->type), STR_FMT(line->control),
	           STR_FMT(line->module));
	VEC_EACH (const char, argument, line->arguments)
		buf_printf(out, " %s", argument);
	if (line->comment.len > 0)
		buf_printf(out, " %.*s", STR_FMT(line->comment));
	return buf_str(out);
}
