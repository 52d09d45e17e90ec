/* Reads numbers past HDF5's own filters and conversions, which are several times slower and keep to
 * one thread. The calling thread alone asks HDF5 for the stored bytes, while the others decode. */
#ifndef INPUT_H5_INFLATE_H
#define INPUT_H5_INFLATE_H

#include "input/h5.h"

/* h5py's. */
enum { H5_LZF_FILTER = 32000 };

/* Like h5_array_read. Returns false if anything is unusual or wrong, and HDF5 is then to read it,
 * or to say what the fault is. */
bool h5_inflate(const h5_array *array, size_t first, size_t count, hid_t type, void *out);

#endif
