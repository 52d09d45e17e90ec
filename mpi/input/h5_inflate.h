/* Reads gzipped chunks past HDF5's own filter, which is several times slower. */
#ifndef INPUT_H5_INFLATE_H
#define INPUT_H5_INFLATE_H

#include "input/h5.h"

/* Like h5_array_read, for numbers in one dimension. Returns false if anything is unusual or wrong,
 * and HDF5 is then to read it, or to say what the fault is. */
bool h5_inflate(const h5_array *array, size_t first, size_t count, hid_t type, void *out);

#endif
