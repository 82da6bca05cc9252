! usage: solver STEPS SHELF
! Diffusion on a ring, which goes on from where the shelf left off.
program solver
    use, intrinsic :: iso_fortran_env, only: real64
    use mpi, only: MPI_COMM_WORLD, MPI_Finalize, MPI_Init
    use stowage
    implicit none
    type(stow_team) :: team
    type(stow_shelf) :: shelf
    type(stow_array) :: field
    real(real64), pointer :: u(:)
    real(real64) :: norm
    integer, target :: step = 0
    integer :: first, steps, lo(1), hi(1), i, ierror
    character(4096) :: word

    call MPI_Init(ierror)
    call get_command_argument(1, word)
    read (word, *) steps
    call get_command_argument(2, word)

    call stow_team_create(MPI_COMM_WORLD, team)
    call stow_shelf_open(team, word, shelf)
    call stow_shelf_array(shelf, "u", stow_spec(STOW_F64, [100], [stow_periodic(1)]), field)
    call stow_shelf_value(shelf, "step", step)
    call stow_array_local(field, u)
    call stow_array_box(field, lo, hi)
    u(lo(1):hi(1)) = [(mod(i * i, 17), i=lo(1), hi(1))]
    call stow_shelf_restore(shelf)

    first = step
    do while (step < steps)
        call stow_ghosts_update(field)
        u(lo(1):hi(1)) = (u(lo(1) - 1:hi(1) - 1) + u(lo(1) + 1:hi(1) + 1)) / 4 + u(lo(1):hi(1)) / 2
        step = step + 1
    end do
    call stow_shelf_commit(shelf, step)
    call stow_norm(field, STOW_NORM_2, norm)
    if (stow_team_rank(team) == 0) print "(a, i0, a, i0, a, f0.12)", &
        "steps ", first, " to ", step, " norm=", norm

    call stow_shelf_close(shelf)
    call stow_array_destroy(field)
    call stow_team_destroy(team)
    call MPI_Finalize(ierror)
end program solver
