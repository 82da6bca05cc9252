! The one call of <stowage/local.h> that the solver needs.
module heat_local
    use, intrinsic :: iso_c_binding, only: c_bool, c_char, c_double, c_int, c_int64_t, c_null_char
    use mpi_f08, only: MPI_Bcast, MPI_COMM_WORLD, MPI_Comm_rank, MPI_LOGICAL
    use stowage, only: STOW_ERR_NOT_FOUND
    implicit none
    private
    public :: may_have_local_commit

    type, bind(C) :: local_info
        integer(c_int64_t) :: generation, step
        real(c_double) :: time
        integer(c_int64_t) :: made, ranks, hosts, bytes
        logical(c_bool) :: has_step, has_time
        character(kind=c_char) :: directory(4096)
        integer(c_int64_t) :: reserved(16)
    end type local_info

    interface
        integer(c_int) function stow_local_describe(path, info) bind(C)
            import
            character(kind=c_char), intent(in) :: path(*)
            type(local_info), intent(out) :: info
        end function stow_local_describe
    end interface

contains

    ! Collective. False if the shelf is known to have none after its newest generation.
    logical function may_have_local_commit(path) result(may)
        character(*), intent(in) :: path
        type(local_info) :: info
        integer :: rank
        call MPI_Comm_rank(MPI_COMM_WORLD, rank)
        may = .true.
        if (rank == 0) may = stow_local_describe(path // c_null_char, info) /= STOW_ERR_NOT_FOUND
        call MPI_Bcast(may, 1, MPI_LOGICAL, 0, MPI_COMM_WORLD)
    end function may_have_local_commit

end module heat_local
