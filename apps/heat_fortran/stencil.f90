! The numerics. The axes are stowage-heat's in reverse, and the parentheses keep its order of
! operations, so that the bits are the same.
module heat_stencil
    use, intrinsic :: iso_fortran_env, only: int64, real64
    use stowage
    implicit none
    private
    public :: initialise, diffuse

    real(real64), parameter :: RATE = 0.1_real64

contains

    subroutine initialise(array)
        type(stow_array), intent(in) :: array
        real(real64), pointer :: line(:), plane(:, :), volume(:, :, :)
        integer :: ndim, lo(3), hi(3), i, j, k
        ndim = size(stow_array_shape(array))
        call stow_array_box(array, lo(:ndim), hi(:ndim))
        associate (n => stow_array_shape(array))
            select case (ndim)
            case (1)
                call stow_array_local(array, line)
                do i = lo(1), hi(1)
                    line(i) = hill(i, n(1), 0)
                end do
            case (2)
                call stow_array_local(array, plane)
                do concurrent (j = lo(2):hi(2), i = lo(1):hi(1))
                    plane(i, j) = hill(j, n(2), 0) * hill(i, n(1), 1)
                end do
            case default
                call stow_array_local(array, volume)
                do concurrent (k = lo(3):hi(3), j = lo(2):hi(2), i = lo(1):hi(1))
                    volume(i, j, k) = (hill(k, n(3), 0) * hill(j, n(2), 1)) * hill(i, n(1), 2)
                end do
            end select
        end associate
    end subroutine initialise

    pure real(real64) function hill(i, n, tilt)
        integer, intent(in) :: i, tilt
        integer(int64), intent(in) :: n
        real(real64) :: x
        x = (i - 0.5_real64) / real(n, real64)
        hill = ((4 * x) * (1 - x)) * (x + tilt)
    end function hill

    subroutine diffuse(array, next)
        type(stow_array), intent(in) :: array, next
        real(real64), pointer :: u1(:), v1(:), u2(:, :), v2(:, :), u3(:, :, :), v3(:, :, :)
        select case (size(stow_array_shape(array)))
        case (1)
            call stow_array_local(array, u1)
            call stow_array_local(next, v1)
            call diffuse_1d(u1, v1)
        case (2)
            call stow_array_local(array, u2)
            call stow_array_local(next, v2)
            call diffuse_2d(u2, v2)
        case default
            call stow_array_local(array, u3)
            call stow_array_local(next, v3)
            call diffuse_3d(u3, v3)
        end select
    end subroutine diffuse

    ! As ordinary arguments the arrays start at 1, ghosts included, and are known not to overlap.
    pure subroutine diffuse_1d(u, v)
        real(real64), intent(in) :: u(:)
        real(real64), intent(inout) :: v(:)
        integer :: i
        do i = 2, size(u) - 1
            v(i) = u(i) + (RATE * ((u(i - 1) + u(i + 1)) - (2 * u(i))))
        end do
    end subroutine diffuse_1d

    pure subroutine diffuse_2d(u, v)
        real(real64), intent(in) :: u(:, :)
        real(real64), intent(inout) :: v(:, :)
        real(real64) :: around
        integer :: i, j
        do j = 2, size(u, 2) - 1
            do i = 2, size(u, 1) - 1
                around = ((u(i, j - 1) + u(i, j + 1)) + u(i - 1, j)) + u(i + 1, j)
                v(i, j) = u(i, j) + (RATE * (around - (4 * u(i, j))))
            end do
        end do
    end subroutine diffuse_2d

    pure subroutine diffuse_3d(u, v)
        real(real64), intent(in) :: u(:, :, :)
        real(real64), intent(inout) :: v(:, :, :)
        real(real64) :: around
        integer :: i, j, k
        do k = 2, size(u, 3) - 1
            do j = 2, size(u, 2) - 1
                do i = 2, size(u, 1) - 1
                    around = ((u(i, j, k - 1) + u(i, j, k + 1)) + u(i, j - 1, k)) + u(i, j + 1, k)
                    around = (around + u(i - 1, j, k)) + u(i + 1, j, k)
                    v(i, j, k) = u(i, j, k) + (RATE * (around - (6 * u(i, j, k))))
                end do
            end do
        end do
    end subroutine diffuse_3d

end module heat_stencil
