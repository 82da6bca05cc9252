! stowage-heat-fortran: stowage-heat's solver in Fortran. Each resumes from the other's shelf.
program heat
    use, intrinsic :: iso_fortran_env, only: error_unit, int64, real64
    use mpi_f08, only: MPI_COMM_WORLD, MPI_Finalize, MPI_Init_thread, MPI_THREAD_FUNNELED, &
                       MPI_THREAD_MULTIPLE
    use stowage
    use heat_flags, only: flags_type, read_flags
    use heat_stencil, only: diffuse, initialise
    implicit none

    type(flags_type) :: flags
    type(stow_team) :: team
    type(stow_shelf) :: shelf
    type(stow_job) :: job
    type(stow_array) :: u, next
    integer(int64), target :: step = 0
    integer(int64) :: shelved_step = -1
    logical :: speaks, may_run
    integer :: exit_status

    call start_mpi()
    call stow_team_create(MPI_COMM_WORLD, team)
    speaks = stow_team_rank(team) == 0
    call read_flags(speaks, flags, may_run, exit_status)
    if (may_run) call start()
    if (may_run) call simulate()

    call stow_job_destroy(job)
    call stow_shelf_close(shelf)
    call stow_array_destroy(next)
    call stow_array_destroy(u)
    call stow_team_destroy(team)
    call MPI_Finalize()
    if (exit_status == STOW_EXIT_RESUME) stop STOW_EXIT_RESUME
    if (exit_status == 2) stop 2
    if (exit_status /= 0) stop 1

contains

    ! With threads that may call MPI, a background commit stops a rank only to copy its own cells.
    subroutine start_mpi()
        character(8) :: word
        integer :: i, wanted, provided
        wanted = MPI_THREAD_FUNNELED
        do i = 1, command_argument_count()
            call get_command_argument(i, word)
            if (word == "--async") wanted = MPI_THREAD_MULTIPLE
        end do
        call MPI_Init_thread(wanted, provided)
    end subroutine start_mpi

    subroutine start()
        logical :: resumed, is_local
        call stow_array_create(team, stow_spec(STOW_F64, flags%extents, grain=flags%grain, &
            axis=spread(stow_periodic(1), 1, size(flags%extents))), u)
        call stow_array_like(u, next)
        call initialise(u)
        if (.not. allocated(flags%shelf)) return

        call stow_job_defer_signals()
        call stow_shelf_open(team, flags%shelf, shelf, local=flags%local, & ! absent if unallocated
                             reversed_axes=.true.) ! as C stores it
        call stow_job_create(shelf, job, catches_signals=.true., every_steps=flags%every, &
                             time_limit=flags%time_limit, mtbf=flags%mtbf)
        call stow_shelf_add(shelf, "u", u)
        call stow_shelf_value(shelf, "step", step)
        call stow_shelf_restore(shelf, resumed)
        if (.not. resumed) return

        call stow_shelf_describe(shelf, "u", is_local=is_local)
        if (.not. is_local) shelved_step = step
        may_run = step >= 0 .and. step <= flags%steps
        if (.not. may_run) exit_status = 1
        if (speaks .and. may_run) print "(a, i0)", "resumed step=", step
        if (speaks .and. .not. may_run) write (error_unit, "(3a, i0, a, i0)") &
            "stowage-heat-fortran: ", flags%shelf, " is at step ", step, &
            ", so it cannot run to --steps ", flags%steps
    end subroutine start

    subroutine simulate()
        character(:), allocatable :: why
        real(real64) :: total
        integer :: advice
        advice = STOW_GO_ON
        do while (step < flags%steps .and. advice /= STOW_COMMIT_AND_STOP)
            call stow_ghosts_update(u)
            call diffuse(u, next)
            call stow_array_swap(u, next)
            step = step + 1
            if (allocated(flags%shelf)) call stow_job_check(job, step, advice)
            if (advice == STOW_COMMIT_NOW) call commit()
            if (is_local_step(advice)) &
                call stow_shelf_commit(shelf, step, asynchronous=flags%in_background, local=.true.)
        end do
        if (allocated(flags%shelf)) then
            call commit()
            call stow_shelf_wait(shelf)  ! the last line says that all is durable
        end if
        if (step < flags%steps) then
            call stow_job_describe(job, why=why)
            if (speaks) print "(a, i0, 2a)", "stopped step=", step, " by ", why
            exit_status = STOW_EXIT_RESUME
        else
            call stow_sum(u, total)
            if (speaks) print "(a, i0, a, g0.17)", "step=", step, " sum=", total
        end if
    end subroutine simulate

    ! The last step goes to the shelf in any case.
    logical function is_local_step(advice)
        integer, intent(in) :: advice
        is_local_step = advice == STOW_COMMIT_LOCALLY
        if (advice == STOW_GO_ON .and. flags%local_every > 0) &
            is_local_step = mod(step, int(flags%local_every, int64)) == 0
        if (step == flags%steps) is_local_step = .false.
    end function is_local_step

    subroutine commit()
        if (step == shelved_step) return
        call stow_shelf_commit(shelf, step, asynchronous=flags%in_background)
        shelved_step = step
    end subroutine commit

end program heat
