#pragma once

// Where the presets and the HTML page's scripts are. An embedding program cannot find them from its
// own place, as pvrdma-sim does, so the CMake target defines this.
#ifndef PVRDMA_DATA_FOLDER
#define PVRDMA_DATA_FOLDER "/usr/share/pvrdma-sim"
#endif
