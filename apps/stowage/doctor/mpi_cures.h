/* The cures that depend on the MPI that the command is built with. */
#ifndef DOCTOR_MPI_CURES_H
#define DOCTOR_MPI_CURES_H

#include <mpi.h>

#ifdef OPEN_MPI
#define NAME_NETWORK "OMPI_MCA_btl_tcp_if_include=eth0"
#define OTHER_PLACE ", or name one in OMPI_MCA_osc_sm_backing_directory"
#define ALLOW_WINDOWS "let OMPI_MCA_osc include sm: export OMPI_MCA_osc=^ucx"
#define ALLOW_RMA                                                                                  \
    "over TCP, export OMPI_MCA_osc=^ucx (Debian turns Open MPI 4's pt2pt off); on InfiniBand, "    \
    "try OMPI_MCA_osc=sm,ucx"
#define OTHER_RMA "try another one-sided component: OMPI_MCA_osc=^ucx, or OMPI_MCA_osc=sm,ucx"
#else
#define NAME_NETWORK "with MPICH, UCX_NET_DEVICES=eth0 or FI_TCP_IFACE=eth0"
#define OTHER_PLACE ""
#define ALLOW_WINDOWS "see that MPI may use shared memory"
#define ALLOW_RMA "try another network module: with MPICH, export MPIR_CVAR_CH4_NETMOD=ofi, or ucx"
#define OTHER_RMA ALLOW_RMA
#endif

#define LOWER_THREAD_LEVEL                                                                         \
    "Open MPI 4 has no RMA over TCP under MPI_THREAD_MULTIPLE: unset OMPI_MPI_THREAD_LEVEL"

#endif
