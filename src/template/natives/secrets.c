/* Password hashes, vault text and unpredictable bytes. */
#include "base/digest.h"
#include "base/guess.h"
#include "base/password.h"
#include "base/secret.h"
#include "base/vault.h"
#include "template/native.h"

/* crypt(password, setting) */
static struct value *native_crypt(struct native_call *call)
{
	struct buf hash = { 0 };

	if (password_hash(&hash, value_c(call->args[0]), value_c(call->args[1])))
		return native_take_text(&hash);
	error_format(call->error, ERROR_UNSUPPORTED, NO_LOC,
	             "this system's libcrypt cannot make that hash");
	return NULL;
}

/* vault_encrypt(text, password, label?, salt) */
static struct value *native_vault_encrypt(struct native_call *call)
{
	struct buf text = { 0 };

	vault_encrypt(value_str(call->args[0]), value_str(call->args[1]), value_c(call->args[2]),
	              value_str(call->args[3]), &text);
	return native_take_text(&text);
}

/* vault_decrypt(text, password). Text that is not encrypted stays as it is. */
static struct value *native_vault_decrypt(struct native_call *call)
{
	struct str text = value_str(call->args[0]);
	struct buf plain = { 0 };
	struct value *result = NULL;

	if (!vault_is_encrypted(text))
		return value_string(text);
	if (guess_permits(call->error) &&
	    vault_decrypt_with(text, value_str(call->args[1]), &plain, call->error)) {
		secret_follow(buf_str(&plain));
		result = value_string(buf_str(&plain));
	}
	buf_wipe(&plain);
	return result;
}

static struct value *native_is_vault_text(struct native_call *call)
{
	return value_bool(vault_is_encrypted(value_str(call->args[0])));
}

static struct value *native_random_word(struct native_call *call)
{
	uint32_t word;

	(void)call;
	random_fill(&word, sizeof(word));
	return value_int(word);
}

const struct native natives_secrets[] = {
	{ "crypt", native_crypt, .blocks = true, .is_pure = true },
	{ "vault_encrypt", native_vault_encrypt },
	{ "vault_decrypt", native_vault_decrypt },
	{ "is_vault_text", native_is_vault_text, .is_pure = true },
	{ "random_word", native_random_word, .draws = true },
	{ 0 },
};
