/* What the parallel HDF5 rivals share. */
#ifndef BENCH_RIVAL_HDF5_H
#define BENCH_RIVAL_HDF5_H

#include "contender.h"
#include "scratch.h"

#include <hdf5.h>

#define HDF5(call) REQUIRE((call) >= 0)

extern const library hdf5_library;

/* Finds out, for the library's version, which MPI-IO is in use. */
void identify_mpi_io(const work *w);

/* After the close, which writes too; and on every rank, as each host has its own cache. */
void make_durable(const path *written);

#endif
