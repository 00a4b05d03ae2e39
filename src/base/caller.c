#include "base/caller.h"

#include "base/file.h"

const struct caller *remote_caller;

bool ssh_file_read(const char *path, struct buf *out, struct error *error)
{
	return (remote_caller ? remote_caller->read_ssh_file : file_read)(path, out, error);
}

bool ssh_file_exists(const char *path)
{
	struct buf content = { 0 };
	struct error ignored;
	bool exists =
		remote_caller ? ssh_file_read(path, &content, &ignored) : file_is_regular(path);

	buf_wipe(&content);
	return exists;
}
