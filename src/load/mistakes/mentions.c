#include "load/mistakes/mentions.h"

#include "base/file.h"
#include "base/path.h"
#include "base/vault.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

/* A playbook may lie in a directory that is no project, such as a home. */
#define MAX_ENTRIES 50000
#define MAX_FILE_SIZE (1 << 20)
#define MAX_TOTAL_SIZE (64 << 20)

struct search {
	struct survey *survey;
	struct table visited,
		loaded; /* directories, and files that are in the survey: by identity */
	size_t entries, size;
};

/* What counts in a file. Comments always do, and what is between {{ and }} never does. */
enum extent { COMMENTS, ASSIGNMENTS, ALL_WORDS };

/* Links give one file many paths. */
#define IDENTITY(status)                                                                           \
	((struct str){ (const char *)(uint64_t[]){ (status).st_dev, (status).st_ino },             \
	               2 * sizeof(uint64_t) })

static bool is_word_character(char c)
{
	return isalnum((unsigned char)c) || c == '_';
}

static bool is_assignment(struct str before, struct str after)
{
	before = str_trim_right(before, " \"'");
	after = str_trim_left(after, " \"'");
	return str_has_prefix(after, ":") ||
	       (str_has_prefix(after, "=") && !str_has_prefix(after, "==")) ||
	       str_has_suffix(before, "register:") || str_has_suffix(before, "_var:") ||
	       (str_has_suffix(before, "name:") && !after.len);
}

static void note_word(struct survey *survey, struct str line, size_t from, size_t to,
                      enum extent extent)
{
	struct str word = str_slice(line, from, to), after = str_from(line, to);
	/* Even if nothing reads it, such a key may be what a misspelt name means. */
	bool is_top_key = extent == ASSIGNMENTS && from == 0 && str_has_prefix(after, ":");
	struct variable *variable =
		is_top_key ? survey_variable(survey, word) : table_get(survey->by_name, word);

	if (variable && (extent == ALL_WORDS || is_assignment(str_slice(line, 0, from), after)))
		variable->is_mentioned = true;
}

static void search_line(struct survey *survey, struct str line, enum extent extent)
{
	bool is_in_braces = false;

	for (size_t at = 0, end; at < line.len; at = end) {
		char c = line.ptr[at];

		end = at + 1;
		if (is_word_character(c)) {
			while (end < line.len && is_word_character(line.ptr[end]))
				end++;
			if (extent != COMMENTS && !is_in_braces)
				note_word(survey, line, at, end, extent);
		} else if (c == '#' && (at == 0 || line.ptr[at - 1] == ' ')) {
			extent = ALL_WORDS;
		} else if ((c == '{' || c == '}') && end < line.len && line.ptr[end] == c) {
			is_in_braces = c == '{';
		}
	}
}

static void search_file(struct search *search, const char *path, const struct stat *status)
{
	struct str stem, extension;

	str_split_last(str_c(path_basename(path)), '.', &stem, &extension);

	enum extent extent = table_get(&search->loaded, IDENTITY(*status)) ? COMMENTS
	                     : str_in_words(extension, "md,rst,adoc,py")   ? ALL_WORDS
	                                                                   : ASSIGNMENTS;
	struct buf text = { 0 };
	struct error ignored;

	if (status->st_size > MAX_FILE_SIZE || str_in_words(extension, "j2,log,retry"))
		return;
	search->size += (size_t)status->st_size;
	if (file_read(path, &text, &ignored) && text.len && !memchr(buf_c(&text), 0, text.len)) {
		search->survey->has_unread_vars |=
			extent != COMMENTS && vault_is_encrypted(buf_str(&text));
		for (struct str rest = buf_str(&text), line; str_next_line(&rest, &line);)
			search_line(search->survey, line, extent);
	}
	buf_free(&text);
}

static void search_directory(struct search *search, const char *directory)
{
	struct arena arena = { 0 };
	struct vec names = { 0 };
	struct error ignored;
	struct stat status;

	if (stat(directory, &status) != 0 || !S_ISDIR(status.st_mode) ||
	    table_get(&search->visited, IDENTITY(status)))
		return;
	table_put(&search->visited, IDENTITY(status), search);
	file_list(directory, &names, &ignored);
	VEC_EACH (const char, name, &names) {
		const char *path = path_join(&arena, directory, name);

		if (++search->entries > MAX_ENTRIES || search->size > MAX_TOTAL_SIZE) {
			search->survey->has_unread_vars = true;
			break;
		}
		if (name[0] == '.' || lstat(path, &status) != 0)
			continue;
		if (S_ISDIR(status.st_mode) &&
		    !str_in_words(str_c(name), "templates,node_modules,site-packages"))
			search_directory(search, path);
		else if (stat(path, &status) == 0 && S_ISREG(status.st_mode))
			search_file(search, path, &status);
	}
	vec_free_all(&names, free);
	arena_free(&arena);
}

void mentions_search(struct survey *survey)
{
	const struct project *project = survey->validation->project;
	struct search search = { survey };
	struct stat status;

	VEC_EACH (const char, path, &project->document_paths) {
		if (stat(path, &status) == 0)
			table_put(&search.loaded, IDENTITY(status), path);
	}
	/* The nearest come first, in case a limit is reached. Of these paths, roles are
	 * directories. */
	VEC_EACH (const char, path, &project->used_paths)
		search_directory(&search, path);
	VEC_EACH (const char, directory, &project->playbook_directories)
		search_directory(&search, directory);
	LIST_EACH (source, project->config->inventory) {
		const char *path = value_c(source);

		search_directory(&search, file_is_regular(path)
		                                  ? path_directory(survey->arena, path)
		                                  : path);
	}
	VEC_EACH (const char, directory, &project->playbook_directories)
		search_directory(&search, project_top(survey->arena, directory));
	table_free(&search.visited, NULL);
	table_free(&search.loaded, NULL);
}
