/* One play, batch after batch. */
#ifndef PROV_ENGINE_STAGE_H
#define PROV_ENGINE_STAGE_H

#include "engine/state.h"

/* False if no later play may start: a whole batch failed, or the run is stopped. */
bool stage_play(struct run *run, struct play *play);

#endif
