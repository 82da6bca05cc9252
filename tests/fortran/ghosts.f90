! Ghosts, against a serial model.
module test_ghosts
    use, intrinsic :: iso_fortran_env, only: real64
    use stowage
    use checks
    implicit none
    private
    public :: run_ghosts

    integer, parameter :: N(3) = [7, 5, 6]

contains

    subroutine run_ghosts()
        call updates(STOW_GRAIN_RANK)
        call updates(STOW_GRAIN_NODE)
        call additions()
    end subroutine run_ghosts

    pure real(real64) function padded(i, j, k)
        integer, intent(in) :: i, j, k
        integer :: reflected
        reflected = merge(1 - j, j, j < 1)
        padded = modulo(i - 1, N(1)) + 1 + 100 * reflected + 10000 * merge(2 - k, k, k < 1)
        if (j > N(2)) padded = -4.5_real64
    end function padded

    subroutine has_ghosts(u, what)
        type(stow_array), intent(in) :: u
        character(*), intent(in) :: what
        real(real64), pointer :: p(:, :, :)
        integer :: lo(3), hi(3), i, j, k
        call stow_array_local(u, p)
        call stow_array_box(u, lo, hi)
        call check(all(lbound(p) == lo - [2, 2, 1] .and. ubound(p) == hi + [2, 1, 0]), what)
        call check(all([p] == [(((padded(i, j, k), i=lo(1) - 2, hi(1) + 2), &
                                 j=lo(2) - 2, hi(2) + 1), k=lo(3) - 1, hi(3))]), what)
        call stow_ghosts_release(u)
    end subroutine has_ghosts

    subroutine updates(grain)
        integer, intent(in) :: grain
        type(stow_array) :: u(4)
        type(stow_spec) :: spec
        type(stow_plan) :: plan
        integer :: i
        spec = stow_spec(STOW_F64, N, corners=.true., grain=grain, axis=[stow_periodic(2), &
            stow_axis(stow_mirror(2), stow_fixed(1, -4.5_real64)), &
            stow_axis(stow_mirror(1), stow_open(0), STOW_NODE_CENTRED)])
        do i = 1, 4
            call make(spec, u(i))
        end do
        call stow_ghosts_update(u(1))
        call has_ghosts(u(1), "an update")
        call stow_ghosts_begin(u(3))
        call stow_ghosts_end(u(3))
        call has_ghosts(u(3), "two halves")
        call stow_ghosts_plan(u(2::2), plan)
        call stow_plan_run(plan)
        call has_ghosts(u(2), "a plan's first array")
        call has_ghosts(u(4), "a plan's second array")
        call stow_plan_destroy(plan)
        call stow_fill(u(2), 8.0_real64)
        call stow_array_swap(u(1), u(2))
        call holds(u(1), 0 * model(N) + 8, "a fill and a swap")
        do i = 1, 4
            call stow_array_destroy(u(i))
        end do
    end subroutine updates

    ! Each cell gives its value to the next along the second axis.
    subroutine additions()
        type(stow_array) :: u
        type(stow_plan) :: plan
        real(real64), pointer :: p(:, :, :)
        real(real64) :: whole(N(1), N(2), N(3))
        integer :: lo(3), hi(3), round
        whole = model(N)
        call stow_array_create(team, stow_spec(STOW_F64, N, axis=stow_periodic([0, 1, 0]), &
                                               splay=stow_splay_grid([1, 0, 1])), u)
        call stow_ghosts_add_plan([u], plan)
        call stow_array_local(u, p)
        call stow_array_box(u, lo, hi)
        do round = 1, 2
            p = 0
            p(:, lo(2) + 1:hi(2) + 1, :) = whole(:, lo(2):hi(2), :)
            if (round == 1) call stow_ghosts_add(u)
            if (round == 2) call stow_plan_begin(plan)
            if (round == 2) call stow_plan_end(plan)
            call holds(u, cshift(whole, -1, 2), "added ghosts")
        end do
        call stow_plan_destroy(plan)
        call stow_array_destroy(u)
    end subroutine additions

end module test_ghosts
