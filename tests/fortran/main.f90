! usage: fortran_calls [fail_in_c | fail_counting | fail_in_fortran | before_mpi | component]
! Without an argument it runs all the checks, and leaves shelves in the current directory.
program main
    use mpi_f08, only: MPI_COMM_WORLD, MPI_Finalize, MPI_Init
    use stowage
    use checks, only: me, ranks, team
    use test_access, only: run_access
    use test_arrays, only: run_arrays
    use test_copies, only: run_copies
    use test_ghosts, only: run_ghosts
    use test_refusals, only: fail, run_refusals
    use test_shelves, only: run_shelves
    use test_types, only: run_types
    implicit none
    character(20) :: way

    call get_command_argument(1, way)
    if (way == "before_mpi") call stow_team_create(MPI_COMM_WORLD, team)
    call MPI_Init()
    call stow_team_create(MPI_COMM_WORLD, team)
    me = stow_team_rank(team)
    ranks = stow_team_size(team)
    if (way /= "") call fail(way)
    call run_arrays()
    call run_types()
    call run_ghosts()
    call run_copies()
    call run_access()
    call run_shelves()
    call run_refusals()
    if (me == 0) print "(a, i0, 2a)", "nodes=", stow_team_node_count(team), " ", stow_version()
    call stow_team_destroy(team)
    call MPI_Finalize()
end program main
