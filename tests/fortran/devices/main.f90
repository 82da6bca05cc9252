! Runs the checks of arrays on devices, and leaves shelves in the current directory.
program main
    use mpi_f08, only: MPI_COMM_WORLD, MPI_Finalize, MPI_Init
    use stowage
    use checks, only: me, ranks, team
    use own, only: backend, own_free_all
    use test_made, only: choose, run_made
    use test_mistakes, only: run_mistakes
    use test_wrapped, only: run_wrapped
    implicit none

    call MPI_Init()
    call stow_team_create(MPI_COMM_WORLD, team)
    me = stow_team_rank(team)
    ranks = stow_team_size(team)
    call choose()
    call run_made()
    call run_wrapped()
    call run_mistakes()
    if (me == 0) print "(a)", trim(merge("cuda  ", "opencl", backend == STOW_CUDA))
    call stow_team_destroy(team)
    call own_free_all()
    call MPI_Finalize()
end program main
