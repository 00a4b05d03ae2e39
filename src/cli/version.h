#ifndef PROV_CLI_VERSION_H
#define PROV_CLI_VERSION_H

#define PROV_VERSION "0.1.0"

#endif
