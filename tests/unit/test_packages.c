#include "base/file.h"
#include "modules/packages/dpkg.h"
#include "modules/packages/openpgp.h"
#include "modules/packages/pip_requirement.h"
#include "modules/packages/rpm.h"

#include <setjmp.h>
#include <stdlib.h>

#include <cmocka.h>

#define KEY_FILE "tests/system/packages/key.asc"

static void assert_ascending(int (*compare)(struct str, struct str), const char *const *versions,
                             size_t count)
{
	for (size_t i = 0; i < count; i++) {
		for (size_t k = 0; k < count; k++) {
			int order = compare(str_c(versions[i]), str_c(versions[k]));

			if ((order < 0) != (i < k) || (order > 0) != (i > k))
				fail_msg("%s against %s gave %d", versions[i], versions[k], order);
		}
	}
}

static void debian_versions_are_ordered(void **state)
{
	static const char *const versions[] = { "1.0~~",
		                                "1.0~rc1",
		                                "1.0",
		                                "1.0-1~bpo1",
		                                "1.0-1",
		                                "1.0-10",
		                                "1.0a",
		                                "1.0+dfsg",
		                                "1.0-2-1",
		                                "1.0.1",
		                                "1.9",
		                                "1.10",
		                                "99999999999999999999999",
		                                "1:0.1" };

	(void)state;
	assert_ascending(dpkg_compare_versions, versions, COUNT_OF(versions));
	assert_int_equal(dpkg_compare_versions(STR("0:1.01-0"), STR("1.1")), 0);
}

static void rpm_versions_are_ordered(void **state)
{
	static const char *const versions[] = { "1.0~rc1", "1.0",   "1.0^git1", "1.0a",
		                                "1.0.0",   "1.0.1", "1.9",      "1.10" };

	(void)state;
	assert_ascending(rpm_compare_versions, versions, COUNT_OF(versions));
	assert_int_equal(rpm_compare_versions(STR("1_01"), STR("1.1")), 0);
}

static void rpm_names_take_many_forms(void **state)
{
	static const char *const same[] = { "java",
		                            "ja*",
		                            "java.x86_64",
		                            "java-17.2",
		                            "java-17.*",
		                            "java-1:17.2-3.el9",
		                            "java-17.2-3.el9.x86_64",
		                            "java >= 17",
		                            "java=17.2" };
	static const char *const other[] = { "jav",         "java-*",      "java.i686", "java-17",
		                             "java-2:17.2", "java < 17.2", "javac > 1" };
	struct arena arena = { 0 };
	const struct rpm_package *java = rpm_read_line(&arena, &STR("java 1 17.2 3.el9 x86_64"));

	(void)state;
	for (size_t i = 0; i < COUNT_OF(same); i++)
		assert_true(rpm_matches(&arena, java, same[i]));
	for (size_t i = 0; i < COUNT_OF(other); i++)
		assert_false(rpm_matches(&arena, java, other[i]));
	assert_true(rpm_supersedes(&arena, java, "java-17.2-2.el9.x86_64"));
	assert_false(rpm_supersedes(&arena, java, "java-18.0"));
	assert_false(rpm_supersedes(&arena, java, "java-11-openjdk"));
	arena_free(&arena);
}

static void requirements_are_compared(void **state)
{
	static const char *const met[] = { "green-tea",       "Green.Tea[hot,iced]==2.1",
		                           "green_tea>=2,<3", "green_tea~=2.0",
		                           "green_tea==2.*",  "green_tea>2.1rc1" };
	static const char *const unmet[] = { "green",           "green_tea!=2.1",
		                             "green_tea>2.1",   "green_tea~=2.0.0",
		                             "green_tea>=2.10", "green_tea==2.1.post1" };
	struct str frozen = STR("milk==1\ngreen_tea==2.1.0\n");

	(void)state;
	for (size_t i = 0; i < COUNT_OF(met); i++)
		assert_true(requirement_is_met(str_c(met[i]), frozen, false));
	for (size_t i = 0; i < COUNT_OF(unmet); i++)
		assert_false(requirement_is_met(str_c(unmet[i]), frozen, false));
}

static void keys_have_the_fingerprints_that_gpg_gives(void **state)
{
	struct arena arena = { 0 };
	struct buf *text = arena_buf(&arena), *crlf = arena_buf(&arena);
	struct error error;

	(void)state;
	assert_true(file_read(KEY_FILE, text, &error));
	buf_add_replaced(crlf, buf_str(text), STR("\n"), STR("\r\n"));

	const struct vec *keys = openpgp_keys(&arena, buf_str(crlf));

	assert_int_equal(keys->len, 2);
	assert_string_equal(((struct openpgp_key *)keys->items[0])->fingerprint,
	                    "EDD5A150B11725703E750D2E6068EF845791DA4D");
	assert_string_equal(((struct openpgp_key *)keys->items[1])->long_id, "44AFBD88940FE988");
	for (size_t length = 0; length < text->len; length++)
		assert_in_range(openpgp_keys(&arena, str_slice(buf_str(text), 0, length))->len, 0,
		                2);
	assert_int_equal(openpgp_keys(&arena, STR("\xC6\xFF\xFF\xFF\xFF\xFF\x04"))->len, 0);
	arena_free(&arena);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(debian_versions_are_ordered),
		cmocka_unit_test(rpm_versions_are_ordered),
		cmocka_unit_test(rpm_names_take_many_forms),
		cmocka_unit_test(requirements_are_compared),
		cmocka_unit_test(keys_have_the_fingerprints_that_gpg_gives),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
