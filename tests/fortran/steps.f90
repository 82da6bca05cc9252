! Opening a generation by its step, and a local commit, in a program that never starts MPI.
program steps
    use, intrinsic :: iso_fortran_env, only: int64
    use stowage
    use checks
    implicit none
    character(*), parameter :: PATH = "steps.shelf"
    type(stow_shelf) :: shelf
    integer(int64), target :: counter
    integer(int64) :: step
    logical :: resumed

    ! Starting afresh hides the steps that an earlier run of this test has left.
    call stow_shelf_open(team, PATH, shelf, keep=3, afresh=.true.)
    call stow_shelf_value(shelf, "counter", counter)
    do step = -1, 1
        counter = 7 + step
        call stow_shelf_commit(shelf, step=step * 2_int64**33)
    end do
    call stow_shelf_close(shelf)

    do step = -1, 1
        call stow_shelf_open(team, PATH, shelf, read_only=.true., step=step * 2_int64**33)
        call stow_shelf_value(shelf, "counter", counter)
        call stow_shelf_restore(shelf, resumed)
        call check(resumed .and. counter == 7 + step, "the generation of a step")
        call stow_shelf_close(shelf)
    end do
    call stow_shelf_open(team, PATH, shelf, step=5_int64, stat=stat, errmsg=errmsg)
    call refused(STOW_ERR_NOT_FOUND, "step 5")

    call stow_shelf_open(team, PATH, shelf, local="steps.local")
    call stow_shelf_value(shelf, "counter", counter)
    call stow_shelf_restore(shelf)
    step = stow_shelf_generation(shelf)
    counter = 99
    call stow_shelf_commit(shelf, local=.true.)
    call check(stow_shelf_generation(shelf) == step, "a local commit makes no generation")
    call stow_shelf_close(shelf)
    counter = 0
    call stow_shelf_open(team, PATH, shelf, local="steps.local")
    call stow_shelf_value(shelf, "counter", counter)
    call stow_shelf_restore(shelf)
    call check(counter == 99, "the local commit")
    call stow_shelf_close(shelf)
end program steps
