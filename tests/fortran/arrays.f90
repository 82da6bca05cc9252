! Teams, splays, and the bounds of the local part.
module test_arrays
    use, intrinsic :: iso_fortran_env, only: int64, real64
    use stowage
    use checks
    implicit none
    private
    public :: run_arrays

contains

    subroutine run_arrays()
        call teams()
        call slabs_and_empty_ranks()
        call cuts_and_custom_boxes()
        call grids_clones_and_derived_splays()
        call node_grain()
        call ragged_rows()
    end subroutine run_arrays

    subroutine teams()
        use mpi, only: MPI_COMM_WORLD, MPI_Comm_free, MPI_Comm_rank, MPI_Comm_split
        type(stow_team) :: half, alone
        integer :: comm, rank, ierror
        call MPI_Comm_rank(MPI_COMM_WORLD, rank, ierror)
        call check(rank == me, "the rank")
        call MPI_Comm_split(MPI_COMM_WORLD, mod(me, 2), me, comm, ierror)
        call stow_team_create(comm, half, ranks_per_node=1)
        call MPI_Comm_free(comm, ierror)
        call check(stow_team_rank(half) == me / 2, "the rank in a half")
        call check(stow_team_size(half) == (ranks + 1 - mod(me, 2)) / 2, "the size of a half")
        call check(stow_team_node_count(half) == stow_team_size(half), "nodes of one rank")
        call check(stow_team_node_of(half, me / 2) == me / 2, "the node of a rank")
        call check(stow_team_size(alone) == 1, "no team")
        call stow_team_destroy(half)
        call stow_team_destroy(half)
    end subroutine teams

    subroutine owns(u, rank, lo, hi, what)
        type(stow_array), intent(in) :: u
        integer, intent(in) :: rank, lo(:), hi(:)
        character(*), intent(in) :: what
        integer(int64) :: first(size(lo)), last(size(lo))
        integer :: owners(2)
        call stow_array_box(u, first, last, rank)
        call check(all(first == lo .and. last == hi), what)
        call stow_array_owner(u, lo, owners(1))
        call stow_array_owner(u, last, owners(2))
        call check(all(owners == rank), what // ": the owner")
    end subroutine owns

    subroutine slabs_and_empty_ranks()
        type(stow_array) :: u
        real(real64), pointer :: p(:, :)
        integer :: lo(2), hi(2)
        call stow_array_create(team, stow_spec(STOW_F64, [5, max(ranks - 1, 1)], &
            axis=[stow_axis(stow_open(2), stow_open(1)), stow_open(3)], &
            splay=stow_splay_equal()), u)
        call stow_array_local(u, p)
        call stow_array_box(u, lo, hi)
        if (me > 0 .and. me == ranks - 1) then
            call check(associated(p) .and. size(p) == 0, "an empty rank's pointer")
            call check(all(lo == 1 .and. hi == 0), "an empty rank's box")
        else
            call owns(u, me, [1, me + 1], [5, me + 1], "a slab")
            call check(all(lbound(p) == [-1, me - 2] .and. ubound(p) == [6, me + 4]), "bounds")
            call check(is_contiguous(p) .and. all(p == 0), "contiguous zeros")
        end if
        call stow_array_destroy(u)
    end subroutine slabs_and_empty_ranks

    subroutine cuts_and_custom_boxes()
        type(stow_array) :: u
        type(stow_box) :: boxes(ranks)
        integer :: r
        call stow_array_create(team, stow_spec(STOW_I32, [3_int64, 2_int64 * ranks], &
            splay=stow_splay_cuts([1, ranks], [(2 * r + 1, r=1, ranks - 1)])), u)
        call owns(u, me, [1, 2 * me + 1], [3, 2 * me + 2], "cuts")
        call stow_array_destroy(u)
        if (ranks == 4) then
            call stow_array_create(team, stow_spec(STOW_I32, [9, 9], &
                splay=stow_splay_cuts([2, 2], [3_int64, 8_int64], STOW_PLACE_COLUMN_MAJOR)), u)
            call owns(u, 1, [3, 1], [9, 7], "cuts on two axes")
            call stow_array_destroy(u)
        end if
        boxes = [(stow_box([ranks - r, 1], [ranks - r, 4]), r=0, ranks - 1)]
        call stow_array_create(team, stow_spec(STOW_I32, [ranks, 4], &
            splay=stow_splay_custom(boxes)), u)
        call owns(u, me, [ranks - me, 1], [ranks - me, 4], "custom boxes")
        call stow_array_destroy(u)
    end subroutine cuts_and_custom_boxes

    subroutine grids_clones_and_derived_splays()
        type(stow_array) :: u, v
        integer :: lo(1), hi(1)
        call stow_array_create(team, stow_spec(STOW_F32, [4 * ranks, 50], &
            splay=stow_splay_grid([0, 1], STOW_PLACE_ROW_MAJOR), memory=STOW_MEMORY_PRIVATE), u)
        call owns(u, me, [4 * me + 1, 1], [4 * me + 4, 50], "pencils")
        call stow_array_create(team, stow_spec(STOW_F32, [3, 2 * ranks, 101], &
            splay=stow_splay_derived(u, coarsen=[0, 2, 0], refine=[0, 0, 2], lengthen=[0, 0, 1], &
                                     is_new=[.true., .false., .false.])), v)
        call owns(v, me, [1, 2 * me + 1, 1], [3, 2 * me + 2, 101], "a derived splay")
        call stow_array_destroy(u)
        call stow_array_destroy(v)
        call stow_array_create(team, stow_spec(STOW_F32, [7], splay=stow_splay_clone()), u)
        call stow_array_box(u, lo, hi)
        call check(lo(1) == 1 .and. hi(1) == 7, "a clone")
        call stow_array_destroy(u)
    end subroutine grids_clones_and_derived_splays

    ! The last axis is too short to slice, so a rank's part is not contiguous.
    subroutine node_grain()
        type(stow_array) :: u
        real(real64), pointer :: p(:, :, :), tile(:, :, :)
        real(real64) :: whole(3, 12, 1)
        integer :: lo(3), hi(3)
        whole = model(shape(whole))
        call make(stow_spec(STOW_F64, shape(whole), grain=STOW_GRAIN_NODE, &
                            axis=stow_open([1, 1, 1]), splay=stow_splay_clone()), u)
        call stow_array_local(u, p)
        call stow_array_box(u, lo, hi)
        call check(all(lbound(p) == lo - 1 .and. ubound(p) == hi + 1), "bounds at node grain")
        call check(is_contiguous(p) .eqv. hi(2) - lo(2) == 11, "contiguity")
        call stow_array_tile(u, tile)
        call check(all(lbound(tile) == 1 .and. ubound(tile) == shape(whole)), "a tile's bounds")
        call check(all(tile == whole), "a tile")
        call stow_array_destroy(u)
    end subroutine node_grain

    subroutine ragged_rows()
        type(stow_array) :: u
        integer, pointer :: p(:, :)
        integer :: from
        call stow_array_create(team, stow_spec(STOW_I32, [2, 0], splay=stow_splay_ragged(me)), u)
        call stow_ragged_resize(u, 3_int64)
        call stow_array_local(u, p)
        call check(all(lbound(p) == [1, 3 * me + 1] .and. shape(p) == [2, 3]), "ragged bounds")
        p = reshape([me, 1, me, 2, me, 3], [2, 3])
        if (me == 0) call stow_ragged_send(u, [0], stat, errmsg)
        if (me > 0) call stow_ragged_send(u, [0, 0, 0], stat, errmsg)
        call refused(STOW_ERR_ARGUMENT, "rank")
        call stow_ragged_send(u, [mod(me + 1, ranks), STOW_DROP_ROW, mod(me + 1, ranks)])
        call stow_array_local(u, p)
        from = modulo(me - 1, ranks)
        call check(all([p] == [from, 1, from, 3]), "rows that were sent")
        call stow_array_destroy(u)
    end subroutine ragged_rows

end module test_arrays
