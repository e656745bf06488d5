/* Looks a file's markers up by name, for spawn points. They are fetched only when someone asks, so they cost a player
 * who waits for collision nothing. The file owns the bytes. Only the loop's thread may call it. */
#ifndef PROVIDERS_FILE_MARKERS_H
#define PROVIDERS_FILE_MARKERS_H

#include "providers/file/file.h"

/* Gives the place in the world of the first marker with that name, in a file that is open.
 *
 * GATHER_WAITING: file->markers.arrived will be called, from the loop; then ask again.
 * GATHER_NOT_FOUND: this file has no such marker.
 * GATHER_UNAVAILABLE, GATHER_FAILED: `error` says why. Nothing is remembered, so asking again tries again. */
enum gathering drft_marker_find(struct drft_file *file, const char *name, double position[3], struct error *error);

#endif
