/* prov under the name of one of Ansible's commands, such as ansible-playbook. */
#ifndef PROV_CLI_ANSIBLE_NAMES_H
#define PROV_CLI_ANSIBLE_NAMES_H

#include "base/arena.h"
#include "runner/exit_status.h"

/*
 * For main(): returns the words after the program's name. Under one of Ansible's names, they start
 * with the subcommand that stands for it, and live in the arena.
 */
char **ansible_names_translate(struct arena *arena, char **argv);
/* Answers --version, as the command whose name prov has. */
enum exit_status print_version(void);

#endif
