! Copies and reductions, against Fortran's own.
module test_copies
    use, intrinsic :: iso_fortran_env, only: int64, real64
    use stowage
    use checks
    implicit none
    private
    public :: run_copies

    integer, parameter :: N(3) = [7, 5, 6]

contains

    subroutine run_copies()
        call boxes_and_axes()
        call sections_on_the_root()
        call real_reductions()
        call complex_reductions()
    end subroutine run_copies

    subroutine boxes_and_axes()
        type(stow_array) :: u, v
        type(stow_plan) :: plan
        real(real64) :: from(N(1), N(2), N(3)), to(N(2), N(3), N(1))
        from = model(N)
        call make(stow_spec(STOW_F64, N), u)
        call make(stow_spec(STOW_F64, shape(to), splay=stow_splay_equal()), v)
        call stow_copy(v, u, axes=[2, 3, 1])
        to = reshape(from, shape(to), order=[3, 1, 2])
        call holds(v, to, "permuted axes")
        call stow_copy(v, u, to_box=stow_box([2, 1, 4], [5, 2, 7]), &
                       from_box=stow_box([4_int64, 3_int64, 1_int64], [7_int64, 4_int64, 4_int64]))
        to(2:5, 1:2, 4:7) = from(4:7, 3:4, 1:4)
        call holds(v, to, "boxes")
        call stow_copy(v, u, to_box=stow_box([3, 1, 1], [0, 5, 6]), &
                       from_box=stow_box([1, 1, 1], [-4, 5, 6]))
        call holds(v, to, "boxes with no cells")
        call stow_copy_plan(v, u, plan, [3_int64, 2_int64, 1_int64], &
                            stow_box([1, 1, 2], [5, 5, 2]), stow_box([7, 1, 2], [7, 5, 6]))
        call stow_plan_run(plan)
        call stow_plan_destroy(plan)
        to(:, 1:5, 2) = transpose(from(7, :, 2:6))
        call holds(v, to, "a plan")
        call stow_array_destroy(v)
        call stow_array_like(u, v)
        call stow_copy_plan(v, u, plan)
        call stow_plan_run(plan)
        call holds(v, from, "a plan for everything")
        call stow_plan_destroy(plan)
        call stow_array_destroy(u)
        call stow_array_destroy(v)
    end subroutine boxes_and_axes

    subroutine sections_on_the_root()
        type(stow_array) :: u
        real(real64) :: big(14, 5, 8), wanted(14, 5, 8), nothing(0, 0, 0)
        big = model(shape(big))
        call stow_array_create(team, stow_spec(STOW_F64, N), u)
        if (me == ranks - 1) call stow_scatter(u, big(::2, 5:1:-1, 2:7), ranks - 1)
        if (me /= ranks - 1) call stow_scatter(u, nothing, ranks - 1)
        call holds(u, big(::2, 5:1:-1, 2:7), "a scatter")
        wanted = big
        if (me == 0) wanted(14:1:-2, :, 3:) = big(::2, 5:1:-1, 2:7)
        call stow_gather(u, big(14:1:-2, :, 3:), 0)
        call check(all(big == wanted), "a gather")
        call stow_array_destroy(u)
    end subroutine sections_on_the_root

    subroutine real_reductions()
        type(stow_array) :: u, v
        real(real64) :: whole(N(1), N(2), N(3)), x(7)
        integer :: low(3)
        integer(int64) :: high(3)
        whole = model(N)
        whole(6, 2, 5) = -1e6_real64
        whole(3, 5, 1) = 9e5_real64
        call make(stow_spec(STOW_F64, N), u)
        call make(stow_spec(STOW_F64, N), v)
        call load(u, whole)
        call stow_sum(u, x(1))
        call stow_dot(u, v, x(2))
        call stow_norm(u, STOW_NORM_1, x(3))
        call stow_norm(u, STOW_NORM_2, x(4))
        call stow_norm(u, STOW_NORM_MAX, x(5))
        call stow_min(u, x(6))
        call stow_max(u, x(7))
        call check(all(x == [sum(whole), sum(whole * model(N)), sum(abs(whole)), &
            sqrt(sum(whole**2)), maxval(abs(whole)), minval(whole), maxval(whole)]), "reductions")
        call stow_min(u, x(1), low)
        call stow_max(u, x(2), high)
        call check(all(x(:2) == x(6:)), "extremes with locations")
        call check(all(low == minloc(whole) .and. high == maxloc(whole)), "locations")
        call stow_array_destroy(u)
        call stow_array_destroy(v)
    end subroutine real_reductions

    subroutine complex_reductions()
        type(stow_array) :: u, v
        complex(real64) :: a(9), b(9), total, dot
        integer :: i
        a = [(cmplx(i, -2 * i, real64), i=1, 9)]
        b = [(cmplx(3, i * i, real64), i=1, 9)]
        call stow_array_create(team, stow_spec(STOW_C128, [9]), u)
        call stow_array_like(u, v)
        call stow_scatter(u, a, 0)
        call stow_scatter(v, b, 0)
        call stow_sum(u, total)
        call stow_dot(u, v, dot)
        call check(total == sum(a) .and. dot == dot_product(a, b), "complex reductions")
        call stow_array_destroy(u)
        call stow_array_destroy(v)
        call integer_reductions()
    end subroutine complex_reductions

    subroutine integer_reductions()
        type(stow_array) :: u, v
        integer(int64), parameter :: large = 2_int64**53 + 1
        integer(int64) :: total, dot
        call stow_array_create(team, stow_spec(STOW_I64, [3]), u)
        call stow_array_like(u, v)
        call stow_fill(u, large)
        call stow_fill(v, -3_int64)
        call stow_sum(u, total)
        call stow_dot(u, v, dot)
        call check(total == 3*large .and. dot == -9*large, "integer reductions")
        call stow_array_destroy(u)
        call stow_array_destroy(v)
    end subroutine integer_reductions

end module test_copies
