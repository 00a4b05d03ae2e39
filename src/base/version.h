#ifndef PROV_BASE_VERSION_H
#define PROV_BASE_VERSION_H

#define PROV_VERSION "0.1.0"
/* In `ansible-playbook --version`, this starts the line that tells prov from Ansible. */
#define PROV_VERSION_LINE "  prov version = "

#endif
