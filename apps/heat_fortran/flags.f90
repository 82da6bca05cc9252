! The command line, which is a part of stowage-heat's.
module heat_flags
    use, intrinsic :: iso_fortran_env, only: error_unit, real64
    use heat_settings, only: choice, duration, last_complaint, whole_number
    use stowage, only: STOW_GRAIN_NODE, STOW_GRAIN_RANK
    implicit none
    private
    public :: read_flags

    type, public :: flags_type
        integer, allocatable :: extents(:)  ! the reverse of --size
        integer :: steps = -1, every = 0, local_every = 0, grain = STOW_GRAIN_RANK
        real(real64) :: time_limit = 0, mtbf = 0
        character(:), allocatable :: shelf, local
        logical :: in_background = .false.
    end type flags_type

    character(*), parameter :: USAGE(*) = [character(88) :: &
        "usage: stowage-heat-fortran --size N[,N[,N]] --steps S [--shelf DIR] [--every K]", &
        "                            [--time-limit T] [--mtbf T] [--async] [--grain rank|node]", &
        "                            [--local DIR] [--local-every K]", &
        "", &
        "stowage-heat in Fortran. The options mean the same, so each resumes the other's run.", &
        "The last number of --size is the contiguous axis, which is Fortran's first."]

contains

    subroutine read_flags(speaks, flags, may_run, exit_status)
        logical, intent(in) :: speaks
        type(flags_type), intent(out) :: flags
        logical, intent(out) :: may_run
        integer, intent(out) :: exit_status
        character(:), allocatable :: problem
        integer :: i, line
        may_run = .false.
        exit_status = 0
        problem = ""
        i = 1
        do while (i <= command_argument_count() .and. problem == "")
            if (argument(i) == "--help") then
                if (speaks) print "(a)", (trim(USAGE(line)), line=1, size(USAGE))
                return
            else if (argument(i) == "--async") then
                flags%in_background = .true.
                i = i + 1
            else
                call take(argument(i), argument(i + 1), flags, problem)
                i = i + 2
            end if
        end do
        if (problem == "") problem = missing(flags)
        may_run = problem == ""
        if (may_run) return
        exit_status = 2
        if (speaks) write (error_unit, "(3a)") "stowage-heat-fortran: ", problem, " (see --help)"
    end subroutine read_flags

    subroutine take(option, text, flags, problem)
        character(*), intent(in) :: option, text
        type(flags_type), intent(inout) :: flags
        character(:), allocatable, intent(inout) :: problem
        real(real64) :: seconds
        logical :: ok
        select case (option)
        case ("--size")
            flags%extents = numbers_in_reverse(text)
            ok = size(flags%extents) <= 3 .and. all(flags%extents > 0)
        case ("--steps")
            flags%steps = whole_number(text)
            ok = flags%steps >= 0
        case ("--every")
            flags%every = whole_number(text)
            ok = flags%every > 0
        case ("--local-every")
            flags%local_every = whole_number(text)
            ok = flags%local_every > 0
        case ("--time-limit", "--mtbf")
            seconds = duration(option, text)
            if (option == "--time-limit") flags%time_limit = seconds
            if (option == "--mtbf") flags%mtbf = seconds
            ok = seconds > 0
            if (seconds < 0) then
                problem = last_complaint()
                return
            end if
        case ("--shelf")
            flags%shelf = text
            ok = text /= ""
        case ("--local")
            flags%local = text
            ok = text /= ""
        case ("--grain")
            flags%grain = merge(STOW_GRAIN_NODE, STOW_GRAIN_RANK, choice(text, "node") == 0)
            ok = choice(text, "rank|node") >= 0
        case default
            problem = option // " is not an option"
            return
        end select
        if (.not. ok) problem = option // ' cannot be "' // text // '"'
    end subroutine take

    function missing(flags) result(problem)
        type(flags_type), intent(in) :: flags
        character(:), allocatable :: problem
        problem = ""
        if (.not. allocated(flags%shelf) .and. &
            (flags%every > 0 .or. flags%time_limit > 0 .or. flags%in_background)) &
            problem = "--every, --time-limit and --async need --shelf"
        if (.not. allocated(flags%shelf) .and. flags%mtbf > 0) problem = "--mtbf needs --shelf"
        if (.not. allocated(flags%local) .and. flags%local_every > 0) &
            problem = "--local-every needs --local"
        if (.not. allocated(flags%shelf) .and. allocated(flags%local)) &
            problem = "--local needs --shelf"
        if (.not. allocated(flags%extents) .or. flags%steps < 0) &
            problem = "--size and --steps are required"
    end function missing

    function argument(i) result(text)
        integer, intent(in) :: i
        character(:), allocatable :: text
        integer :: length
        call get_command_argument(i, length=length)
        allocate (character(length) :: text)
        if (length > 0) call get_command_argument(i, text)
    end function argument

    recursive function numbers_in_reverse(text) result(numbers)
        character(*), intent(in) :: text
        integer, allocatable :: numbers(:)
        integer :: comma
        comma = index(text, ",", back=.true.)
        numbers = [whole_number(text(comma + 1:))]
        if (comma > 0) numbers = [numbers, numbers_in_reverse(text(:comma - 1))]
    end function numbers_in_reverse

end module heat_flags
