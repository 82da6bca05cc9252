! The calls on an array on devices, whoever made it, against the same calls on the host.
module device_work
    use, intrinsic :: iso_fortran_env, only: int64, real64
    use mpi_f08, only: MPI_Allreduce, MPI_COMM_WORLD, MPI_INTEGER, MPI_MAX
    use stowage
    use checks
    use own
    implicit none
    private
    public :: work_on

contains

    ! Both have the same boxes and the ghosts of `bordered`, and hold the model before and after.
    subroutine work_on(u, host)
        type(stow_array), intent(in) :: u, host
        call ghosts(u, host)
        call copies(u)
        call reductions(u, host)
        call shelves(u)
        call stow_team_finish(team)
    end subroutine work_on

    subroutine ghosts(u, host)
        type(stow_array), intent(in) :: u, host
        type(stow_plan) :: plan
        integer :: way, most_tiles
        call stow_ghosts_plan([u], plan)
        do way = 1, 5
            call stow_scale(host, 2.0_real64)
            call stow_ghosts_update(host)
            call stow_scale_enqueue(u, 2.0_real64)
            if (way == 1) call stow_ghosts_update(u)
            if (way == 2) call stow_ghosts_update_enqueue(u)
            if (way == 3) call stow_ghosts_begin(u)
            if (way == 3) call stow_ghosts_end_enqueue(u)
            if (way == 4) call stow_plan_run_enqueue(plan)
            if (way == 5) call stow_plan_begin(plan)
            if (way == 5) call stow_plan_end_enqueue(plan)
            call same_ghosts(u, host, "updated ghosts")
        end do
        call stow_plan_destroy(plan)
        call matches(u, 32 * model(N), "scaled cells")
        call MPI_Allreduce(stow_array_device_tile_count(u), most_tiles, 1, MPI_INTEGER, MPI_MAX, &
                           MPI_COMM_WORLD)
        if (most_tiles == 1) then  ! or there are ghosts that the host lacks
            call stow_ghosts_add(host)
            call stow_ghosts_add_enqueue(u)
            call same_cells(u, host, "added ghosts")
        end if
        call load(host, model(N))
        call stow_copy(u, host)
    end subroutine ghosts

    subroutine copies(u)
        type(stow_array), intent(in) :: u
        type(stow_array) :: v, turned, narrow
        real(real64) :: whole(N(1), N(2), N(3))
        call stow_array_like(u, v)
        call stow_fill_enqueue(v, 3.0_real64)
        call stow_copy_enqueue(v, u, to_box=stow_box([1, 1, 1], [2, 5, 12]), &
                               from_box=stow_box([6, 1, 1], [7, 5, 12]))
        whole = model(N)
        whole(:2, :, :) = whole(6:, :, :)
        whole(3:, :, :) = 3
        call matches(v, whole, "a fill, and a copy of a box")
        call stow_axpby_enqueue(v, 2.0_real64, u, -1.0_real64)
        call stow_axpby(v, 1.0_real64, u, 0.5_real64)
        call matches(v, 2 * model(N) - whole / 2, "axpby")

        call stow_array_create(team, stow_spec(STOW_I32, N, memory=STOW_MEMORY_DEVICE), narrow)
        call stow_convert_enqueue(narrow, u)
        call stow_convert(v, narrow)
        call matches(v, model(N), "conversions")

        call stow_array_create(team, stow_spec(STOW_F64, N([2, 1, 3]), memory=STOW_MEMORY_DEVICE), &
                               turned)
        call stow_copy_enqueue(turned, u, [2, 1, 3])
        call matches(turned, reshape(model(N), N([2, 1, 3]), order=[2, 1, 3]), "a transpose")
        call stow_array_destroy(turned)
        call stow_array_destroy(narrow)
        call stow_array_destroy(v)
    end subroutine copies

    subroutine reductions(u, host)
        type(stow_array), intent(in) :: u, host
        type(stow_reduction) :: pending(0:6)
        real(real64) :: wanted(0:6), found(0:6), total
        integer :: lowest(3), which
        integer(int64) :: highest(3)
        call stow_sum(host, wanted(STOW_REDUCE_SUM))
        call stow_dot(host, host, wanted(STOW_REDUCE_DOT))
        call stow_norm(host, STOW_NORM_2, wanted(STOW_REDUCE_NORM_2))
        call stow_norm(host, STOW_NORM_1, wanted(STOW_REDUCE_NORM_1))
        call stow_norm(host, STOW_NORM_MAX, wanted(STOW_REDUCE_NORM_MAX))
        call stow_min(host, wanted(STOW_REDUCE_MIN))
        call stow_max(host, wanted(STOW_REDUCE_MAX))
        do which = 0, 6
            if (which == STOW_REDUCE_DOT) call stow_reduce_enqueue(which, u, pending(which), u)
            if (which /= STOW_REDUCE_DOT) call stow_reduce_enqueue(which, u, pending(which))
        end do
        call stow_scale_enqueue(u, -1.0_real64)
        do which = 0, 4
            call stow_reduction_end(pending(which), found(which))
        end do
        call stow_reduction_end(pending(STOW_REDUCE_MIN), found(STOW_REDUCE_MIN), lowest)
        call stow_reduction_end(pending(STOW_REDUCE_MAX), found(STOW_REDUCE_MAX), highest)
        call check(all(found == wanted), "enqueued reductions")
        call check(all(lowest == 1 .and. highest == N), "their locations")
        call stow_sum(u, total)
        call check(total == -wanted(STOW_REDUCE_SUM), "a sum that waits")
        call stow_scale(u, -1.0_real64)
    end subroutine reductions

    subroutine shelves(u)
        type(stow_array), intent(in) :: u
        type(stow_shelf) :: shelf
        call stow_shelf_open(team, "work.shelf", shelf, afresh=.true.)
        call stow_shelf_add(shelf, "u", u)
        call stow_scale_enqueue(u, -1.0_real64)
        call stow_shelf_commit(shelf)
        call stow_shelf_close(shelf)
        call stow_fill_enqueue(u, 0.0_real64)
        call stow_shelf_open(team, "work.shelf", shelf)
        call stow_shelf_add(shelf, "u", u)
        call stow_shelf_restore(shelf)
        call stow_shelf_close(shelf)
        call stow_scale_enqueue(u, -1.0_real64)
        call matches(u, model(N), "a restore")
    end subroutine shelves

end module device_work
