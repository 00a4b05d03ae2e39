#include "report/diff.h"

#include <setjmp.h>
#include <stdlib.h>

#include <cmocka.h>

static void assert_diff(const char *before, const char *after, const char *expected)
{
	struct buf diff = { 0 };
	diff_unified(&diff, str_c(before), str_c(after));
	assert_string_equal(buf_c(&diff), expected);
	buf_free(&diff);
}

static void hunks_read_as_those_of_diff(void **state)
{
	(void)state;
	assert_diff("a\n", "a\n", "");
	assert_diff("", "a\n", "@@ -0,0 +1 @@\n+a\n");
	assert_diff("a\nb\n", "", "@@ -1,2 +0,0 @@\n-a\n-b\n");
	assert_diff("a", "a\n", "@@ -1 +1 @@\n-a\n\\ No newline at end of file\n+a\n");
	assert_diff("a\n1\n2\n3\n4\n5\n6\nb\n", "1\n2\n3\n4\n5\n6\n",
	            "@@ -1,8 +1,6 @@\n-a\n 1\n 2\n 3\n 4\n 5\n 6\n-b\n");
	assert_diff("a\n1\n2\n3\n4\n5\n6\n7\nb\n", "1\n2\n3\n4\n5\n6\n7\n",
	            "@@ -1,4 +1,3 @@\n-a\n 1\n 2\n 3\n@@ -6,4 +5,3 @@\n 5\n 6\n 7\n-b\n");
}

/* Asserts that the diff turns `before` into `after`, and returns how many lines it changes. */
static size_t count_edits(struct str before, struct str after)
{
	struct buf diff = { 0 }, patched = { 0 };
	diff_unified(&diff, before, after);
	size_t edits = 0;
	long next = 1;
	struct str rest = buf_str(&diff), old;
	for (struct str line; str_next_line(&rest, &line);) {
		char sign = line.ptr[0];
		if (sign == '@') {
			for (long from = strtol(line.ptr + 4, NULL, 10); next < from; next++) {
				assert_true(str_next_line(&before, &old));
				buf_printf(&patched, "%.*s\n", STR_FMT(old));
			}
			continue;
		}
		if (sign != '+') {
			assert_true(str_next_line(&before, &old) && str_eq(old, str_from(line, 1)));
			next++;
		}
		if (sign != '-')
			buf_printf(&patched, "%.*s\n", STR_FMT(str_from(line, 1)));
		edits += sign != ' ';
	}
	buf_add(&patched, before);
	assert_true(str_eq(buf_str(&patched), after));
	buf_free(&diff);
	buf_free(&patched);
	return edits;
}

enum { MOST_LINES = 30 };

/* For lines of one character. */
static size_t fewest_edits(struct str a, struct str b)
{
	size_t cost[MOST_LINES + 1][MOST_LINES + 1];
	for (size_t x = 0; x <= a.len / 2; x++) {
		for (size_t y = 0; y <= b.len / 2; y++) {
			if (!x || !y)
				cost[x][y] = x + y;
			else if (a.ptr[2 * x - 2] == b.ptr[2 * y - 2])
				cost[x][y] = cost[x - 1][y - 1];
			else
				cost[x][y] = 1 + (cost[x - 1][y] < cost[x][y - 1] ? cost[x - 1][y]
				                                                  : cost[x][y - 1]);
		}
	}
	return cost[a.len / 2][b.len / 2];
}

static struct buf random_lines(unsigned *seed, int count, int kinds)
{
	struct buf text = { 0 };
	while (count--)
		buf_printf(&text, "%d\n", rand_r(seed) % kinds);
	return text;
}

static void small_diffs_are_right_and_shortest(void **state)
{
	(void)state;
	unsigned seed = 1;
	for (int i = 0; i < 3000; i++) {
		struct buf a = random_lines(&seed, rand_r(&seed) % MOST_LINES, 2 + i % 8);
		struct buf b = random_lines(&seed, rand_r(&seed) % MOST_LINES, 2 + i % 8);
		assert_int_equal(count_edits(buf_str(&a), buf_str(&b)),
		                 fewest_edits(buf_str(&a), buf_str(&b)));
		buf_free(&a);
		buf_free(&b);
	}
}

static void many_edits_in_a_large_file_stay_apart(void **state)
{
	(void)state;
	struct buf a = { 0 }, b = { 0 };
	for (int i = 0; i < 50000; i++) {
		buf_printf(&a, "%d\n", i);
		buf_printf(&b, i % 10 ? "%d\n" : "new %d\n", i);
	}
	assert_int_equal(count_edits(buf_str(&a), buf_str(&b)), 10000);
	buf_free(&a);
	buf_free(&b);
}

static void a_diff_that_costs_too_much_is_still_right(void **state)
{
	(void)state;
	unsigned seed = 2;
	struct buf a = random_lines(&seed, 30000, 1000), b = random_lines(&seed, 30000, 1000);
	assert_in_range(count_edits(buf_str(&a), buf_str(&b)), 1, 60000);
	buf_free(&a);
	buf_free(&b);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(hunks_read_as_those_of_diff),
		cmocka_unit_test(small_diffs_are_right_and_shortest),
		cmocka_unit_test(many_edits_in_a_large_file_stay_apart),
		cmocka_unit_test(a_diff_that_costs_too_much_is_still_right),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
