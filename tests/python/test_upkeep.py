"""What people, their tools and their sites do to a shelf's files, between runs and during them."""

import contextlib
import ctypes
import os
import pickle
import shutil
import struct
import time
from pathlib import Path

import h5py
import numpy as np
import pytest
import stowage
from common import assert_same, damage, store, stored
from programs import BUILD, SOURCE, run

LINKED = np.arange(9000.0)  # so large that a commit which carries it links it
KEPT_SHELF = SOURCE / "tests/shelf/format-v1"
IN_ACCESS, IN_OPEN, IN_ISDIR = 0x1, 0x20, 0x40000000


def command(*words, **options):
    return run(BUILD / "bin/stowage", *words, **options)


def commit_steps(path, *steps, **options):
    with stowage.Shelf(path, **{"keep": "all", **options}) as shelf:
        for step in steps:
            shelf["u"] = np.full((4, 4), step + 0.5)
            shelf.commit(step=step)


def numbers(path):
    return sorted(int(file.stem) for file in path.glob("0*.h5"))


def step_of(path, **options):
    with stowage.Shelf(path, **options) as shelf:
        assert shelf["u"][0, 0] == shelf.step + 0.5
        return shelf.step


# ---- Naming a generation


def test_a_step_opens_in_python_and_in_the_command(path, tmp_path):
    commit_steps(path, 0, 10, 20, 30)
    commit_steps(path, 25, step=10)
    assert [step_of(path, step=step, read_only=True) for step in (0, 10, 25)] == [0, 10, 25]
    with pytest.raises(stowage.NotFoundError, match="step 20"):
        stowage.Shelf(path, step=20)
    command("export", f"{path}@step=10", "u", tmp_path / "u.npy")
    assert_same(np.load(tmp_path / "u.npy"), np.full((4, 4), 10.5))
    assert "step 30" in command("ls", f"{path}@step=30", status=1).stderr
    command("ls", f"{path}@step=", status=2)
    command("pin", f"{path}@step=0")
    command("rm", f"{path}@step=10")
    assert numbers(path) == [1, 3, 4, 5] and (path / "00000001.pin").exists()


@pytest.mark.parametrize("suffix", ["@1", "@1/", "@step=0"])
def test_the_commands_way_to_name_a_generation_makes_no_new_shelf(path, suffix):
    commit_steps(path, 0)
    with pytest.raises(stowage.Error):
        stowage.Shelf(f"{path}{suffix}")
    assert os.listdir(path.parent) == [path.name]


def test_a_deleted_number_never_names_other_data(path):
    commit_steps(path, 1, 2, 3)
    with stowage.Shelf(path, read_only=True) as shelf:
        sent = pickle.dumps(shelf)
    for number in 3, 2, 1:
        command("rm", f"{path}@{number}", "--force")
    commit_steps(path, 4)
    assert numbers(path) == [4]
    with pytest.raises(stowage.NotFoundError):
        pickle.loads(sent)


def test_a_collection_has_only_the_line_of_the_last_commit(path, tmp_path):
    commit_steps(path, 1, 2)
    commit_steps(path, 10, 20, afresh=True)
    commit_steps(path, 15, step=10)
    command("export", path, tmp_path / "run.xmf")
    text = (tmp_path / "run.xmf").read_text()
    assert [number for number in range(1, 6) if f"{number:08}.h5" in text] == [3, 5]


def test_a_file_that_is_given_the_highest_number_is_the_newest(path):
    commit_steps(path, 1, 2, 3)
    shutil.copy(path / "00000002.h5", path / "00000009.h5")
    assert step_of(path) == 2
    os.truncate(path / "00000002.h5", 100)
    commit_steps(path, 4)
    assert numbers(path) == [1, 2, 3, 9, 10]


# ---- Reading before a restore


def spoil_the_second_of_two(path):
    with stowage.Shelf(path) as shelf:
        for step in 10, 20:
            shelf["u"], shelf["step"] = np.full(1000, step + 0.5), step
            shelf.attrs("u").update(step=step, units="K")
            shelf.commit(step=step)
    damage(path, np.full(1000, 20.5), 2)


@pytest.mark.parametrize("read", [lambda s: s["step"], lambda s: s.attrs("u")["step"]])
def test_what_was_read_is_not_paired_with_an_older_generation(path, read):
    spoil_the_second_of_two(path)
    with stowage.Shelf(path) as shelf:
        assert read(shelf) == 20
        with pytest.raises(stowage.DamagedError, match="was read from it already"):
            shelf.attach("u")
    with stowage.Shelf(path) as shelf:
        assert read(shelf) == 10
        assert shelf.attach("u").local[0] == 10.5
        shelf.commit()
    command("rm", f"{path}@2")
    assert not list(path.glob("*.suspect"))


def test_an_attribute_that_both_generations_have_allows_falling_back(path):
    spoil_the_second_of_two(path)
    with stowage.Shelf(path) as shelf:
        assert shelf.attrs("u")["units"] == "K"
        assert shelf.attach("u").local[0] == 10.5


# ---- Copies, purges and moves


@pytest.mark.parametrize("is_copy", [False, True])
def test_a_far_later_generation_of_another_run_is_not_resumed(path, tmp_path, is_copy):
    other = tmp_path / "other.shelf"
    commit_steps(path, 1, 2)
    if is_copy:
        shutil.copytree(path, other, symlinks=True)
    else:
        commit_steps(other, 101, 102)
    commit_steps(path, 3, 4)
    commit_steps(other, 103, 104)
    commit_steps(other, 105, 106, afresh=False)
    commit_steps(other, 107, 108, afresh=not is_copy)
    shutil.copy(other / "00000008.h5", path)
    with pytest.raises(stowage.ConflictError, match="generation 8"):
        stowage.Shelf(path)
    (path / "00000008.h5").unlink()
    assert step_of(path) == 4


def test_a_copy_that_lacks_the_newest_is_refused_until_that_is_given_up(path):
    commit_steps(path, 1, 2, 3)
    (path / "00000003.h5").unlink()
    for options in {}, {"read_only": True}:
        with pytest.raises(stowage.DamagedError, match="generation 3"):
            stowage.Shelf(path, **options)
    command("verify", path, status=1)
    command("prune", path, "--keep", 1, status=1)
    assert os.readlink(path / "latest.h5") == "00000003.h5" and numbers(path) == [1, 2]
    assert step_of(path, generation=1) == 1
    command("rm", f"{path}@3")
    assert step_of(path) == 2
    commit_steps(path, 4)
    assert numbers(path) == [1, 2, 4]


@pytest.mark.parametrize("twin", ["absent", "intact", "cut short", "rotten"])
def test_a_copy_that_followed_the_link_resumes_from_the_newest(path, tmp_path, twin):
    commit_steps(path, 1, 2, 3)
    copy = Path(shutil.copytree(path, tmp_path / "copy.shelf"))
    if twin == "absent":
        (copy / "00000003.h5").unlink()
    elif twin == "cut short":
        os.truncate(copy / "00000003.h5", 100)
    elif twin == "rotten":
        damage(copy, np.full((4, 4), 3.5), 3)
        stowage.Shelf(copy).close()
        wanted = (path / "latest.h5").read_bytes()
        assert any(file.read_bytes() == wanted for file in copy.iterdir())
        return
    assert step_of(copy, read_only=True) == 3 and not (copy / "latest.h5").is_symlink()
    assert step_of(copy) == 3
    commit_steps(copy, 4, 5, keep=2)
    assert sorted(os.listdir(copy)) == ["00000004.h5", "00000005.h5", "latest.h5"]


def test_the_files_of_a_fork_that_ran_further_are_not_resumed(path, tmp_path):
    commit_steps(path, 1)
    fork = Path(shutil.copytree(path, tmp_path / "fork.shelf", symlinks=True))
    commit_steps(path, 2)
    commit_steps(fork, 102, 103, 104)
    for name in "00000003.h5", "00000004.h5":
        shutil.copy(fork / name, path)
    with pytest.raises(stowage.ConflictError, match="does not continue"):
        stowage.Shelf(path)


def age(path, days):
    for file in path.rglob("*"):
        os.utime(file, (time.time() - days * 86400,) * 2, follow_symlinks=False)


def purge(path, days):
    for file in list(path.rglob("*")):
        if not file.is_dir() and file.lstat().st_mtime < time.time() - days * 86400:
            file.unlink()


@pytest.mark.parametrize("asynchronous", [False, True])
@pytest.mark.parametrize("restarts", [False, True])
def test_a_purge_by_age_takes_nothing_that_a_live_run_needs(path, restarts, asynchronous):
    shelf = stowage.Shelf(path)
    shelf["initial"] = LINKED
    for step in range(4):
        shelf.commit(step=step, pinned=step == 1)
    age(path, 40)
    if restarts:
        shelf.close()
        shelf = stowage.Shelf(path)
    with shelf:
        shelf.commit(step=4, asynchronous=asynchronous)
    purge(path, 30)
    assert numbers(path) == [2, 4, 5] and (path / "00000002.pin").exists()
    for file in path.glob("0*.h5"):
        with h5py.File(file) as opened:
            assert_same(opened["initial"], LINKED)


def test_what_a_purge_has_left_can_be_saved(path):
    store(path, initial=LINKED)
    commit_steps(path, 1, 2, keep=2)
    shutil.rmtree(path / "linked")
    with pytest.raises(stowage.DamagedError, match="initial|linked"):
        stowage.Shelf(path)
    command("rm", path, "initial")
    assert step_of(path) == 2


@pytest.mark.parametrize("asynchronous", [False, True])
@pytest.mark.parametrize("how", ["moved", "deleted"])
def test_a_writer_stays_out_of_a_shelf_that_has_taken_its_name(path, how, asynchronous):
    old, moved = stowage.Shelf(path), path.with_name("moved")
    old["carried"] = LINKED
    for _ in range(3):
        old.commit()
    path.rename(moved) if how == "moved" else shutil.rmtree(path)
    with stowage.Shelf(path) as new:
        for _ in range(2):
            new["run"] = 2
            new.commit()
        before = sorted(path.rglob("*"))
        with contextlib.nullcontext() if how == "moved" else pytest.raises(stowage.Error):
            old["run"] = 1
            old.commit(asynchronous=asynchronous)
            old.wait()
        old.close(discard=True)
        assert sorted(path.rglob("*")) == before
        new.commit()
    assert stored(path, "run") == 2
    if how == "moved":
        assert stored(moved, "run") == 1 and numbers(moved) == [3, 4]
        assert_same(stored(moved, "carried"), LINKED)


def test_a_generation_and_its_links_stay_while_h5py_has_it_open(path):
    store(path, mesh=LINKED)
    store(path)
    with h5py.File(path / "latest.h5", locking=True) as file:
        for _ in range(3):
            store(path, mesh=-LINKED)
        assert "reading" in command("prune", path, "--keep", 1).stdout
        assert "reading" in command("rm", f"{path}@2", status=1).stderr
        assert_same(file["mesh"], LINKED)
    store(path, mesh=-LINKED)
    assert numbers(path) == [5, 6] and not list(path.glob("linked/*"))


@pytest.mark.parametrize(
    "words", [("prune", "--keep", 1), ("rm", "u"), ("import", "v.npy"), ("rm",)]
)
def test_a_shelf_that_another_host_has_signed_is_changed_only_by_force(path, tmp_path, words):
    """A lock that holds only on its own host looks like this from the others."""
    commit_steps(path, 1, 2)
    np.save(tmp_path / "v.npy", LINKED)
    line = [words[0], path if words[1:] else f"{path}@1", *words[1:]]
    with stowage.Shelf(path):
        signature = (path / ".lock").read_text()
    (path / ".lock").write_text(signature.replace(" on host ", " on host not-"))
    for _ in range(2):
        assert "--force" in command(*line, status=1, cwd=tmp_path).stderr
    assert numbers(path) == [1, 2]
    command(*line, "--force", cwd=tmp_path)
    assert numbers(path) != [1, 2] and not (path / ".lock").exists()


# ---- Exports


def datasets(group):
    for name in group:
        if not name.startswith("."):
            member = group[name]
            found = datasets(member) if isinstance(member, h5py.Group) else [("", member)]
            yield from ((f"{name}/{rest}", dataset) for rest, dataset in found)


def contents_of(dataset):
    raw = np.empty(dataset.shape, f"V{dataset.dtype.itemsize}")
    if raw.size:
        dataset.id.read(h5py.h5s.ALL, h5py.h5s.ALL, raw, dataset.id.get_type())
    attributes = {key: np.asarray(value).tolist() for key, value in dataset.attrs.items()}
    del attributes["stowage_first_checksum"]  # a place in the file
    return dataset.dtype, dataset.shape, raw.tobytes(), attributes


def everything(path):
    with h5py.File(path) as file:
        return {name: contents_of(dataset) for name, dataset in datasets(file)}


def test_an_export_imported_again_has_the_same_bits_and_attributes(path, tmp_path):
    """That shelf has a column-major array, a ragged one, per-rank state, a link and geometry."""
    exported = tmp_path / "all.h5"
    command("export", KEPT_SHELF, exported)
    command("verify", exported)
    command("import", path, exported)
    wanted = everything(KEPT_SHELF / "latest.h5")
    assert len(wanted) == 11
    assert everything(exported) == wanted and everything(path / "latest.h5") == wanted
    with stowage.Shelf(path) as shelf:
        assert (shelf.step, shelf.time) == (200, 1.5)


def test_squares_and_packs_come_back_from_an_export(path, tmp_path, shm):
    square, back = np.asfortranarray(np.arange(9).reshape(3, 3)), tmp_path / "back.shelf"
    run(BUILD / "tests/bin/shelf_packs", "--write", path)
    store(path, square=square)
    command("export", path, tmp_path / "all.h5")
    command("import", back, tmp_path / "all.h5")
    wanted = everything(path / "latest.h5")
    assert len(wanted) > 2 and everything(back / "latest.h5") == wanted
    with stowage.Shelf(back) as shelf:
        assert_same(shelf["square"], square)
        assert shelf["square"].flags.f_contiguous and shelf.step is None


@pytest.mark.parametrize("byte", [0, -1])
def test_a_flipped_bit_in_an_export_is_found_and_never_imported(path, tmp_path, byte):
    exported, back = tmp_path / "all.h5", tmp_path / "back.shelf"
    store(path, good=LINKED, rotten=np.arange(40_000.0))
    command("export", path, exported)
    with h5py.File(exported) as file:
        offset = file["rotten"].id.get_offset() + byte % file["rotten"].nbytes
    contents = bytearray(exported.read_bytes())
    contents[offset] ^= 1
    exported.write_bytes(contents)
    assert "rotten" in command("verify", exported, status=1).stdout
    for source in exported, f"{exported}:rotten":
        assert "damaged" in command("import", back, source, status=1).stderr
        assert not back.exists()
    command("import", back, f"{exported}:good")
    assert_same(stored(back, "good"), LINKED)


# ---- Work, counted


@contextlib.contextmanager
def watching(directory):
    """Fills a list with the mask and the member's name of each open and read, by any process."""
    libc, events = ctypes.CDLL(None), []
    descriptor = libc.inotify_init1(os.O_NONBLOCK)
    if (
        descriptor < 0
        or libc.inotify_add_watch(descriptor, bytes(directory), IN_ACCESS | IN_OPEN) < 0
    ):
        pytest.skip("there is no inotify")
    with open(descriptor, "rb", buffering=0) as queue:
        yield events
        data, at = queue.read(1 << 20) or b"", 0
    while at < len(data):
        _, mask, _, length = struct.unpack_from("iIII", data, at)
        events.append((mask, data[at + 16 : at + 16 + length].rstrip(b"\0").decode()))
        at += 16 + length


def listings(path, work):
    with watching(path) as events:
        work()
    return events.count((IN_ACCESS | IN_ISDIR, ""))


def counted(key):
    """By the kernel, of this process and of the children that have ended."""
    if not os.path.exists("/proc/self/io"):
        pytest.skip("this kernel does not count I/O")
    return int(dict(map(str.split, Path("/proc/self/io").read_text().splitlines()))[f"{key}:"])


def test_reading_one_name_opens_no_linked_file_but_its_own_and_its_spare(path):
    with stowage.Shelf(path) as shelf:
        for frame in range(5):
            shelf[f"frame{frame}"] = LINKED + frame
            shelf.commit()
        shelf.commit()
    with h5py.File(path / "latest.h5") as file:
        copies = file[".stowage/links"][()].reshape(5, 2, 2)[2].tolist()
    own = {f"{number:08}-{identity % 2**64:016x}.h5" for number, identity in copies}
    assert len(os.listdir(path / "linked")) > 4
    with watching(path / "linked") as events:
        assert_same(stored(path, "frame2"), LINKED + 2)
        command("export", path, "frame2", path.with_name("frame.npy"))
    assert set() < {name for _, name in events if name} <= own


def test_reading_one_name_reads_no_other_header(path):
    store(path, **{f"u{i}": np.full(3, i) for i in range(100)})
    with h5py.File(path / "latest.h5") as file:
        headers = [h5py.h5o.get_info(file[f"u{i}"].id).addr for i in range(100) if i != 42]
    with open(path / "latest.h5", "r+b") as file:
        for address in headers:
            file.seek(address)
            file.write(b"spoilt!!")
    assert_same(stored(path, "u42"), np.full(3, 42))
    with pytest.raises(stowage.DamagedError):
        stored(path, "u41")


def test_the_command_lists_a_shelf_no_more_often_for_more_generations(path):
    counts = []
    for steps in range(3), range(3, 30):
        commit_steps(path, *steps)
        lines = ["verify", path], ["ls", path], ["export", path, path.with_name("run.xmf")]
        lines += ["prune", path, "--dry-run", "--keep", 1], ["ls", f"{path}@step=0"]
        counts.append([listings(path, lambda line=line: command(*line)) for line in lines])
    assert counts[0] == counts[1] and all(counts[0])


def test_commits_list_a_long_series_seldom_enough_that_their_share_stays_the_same(tmp_path):
    def entries_listed(length):
        path = tmp_path / f"{length}.shelf"
        commit_steps(path, 0)
        for number in range(2, length + 1):
            os.link(path / "00000001.h5", path / f"{number:08}.h5")
        (path / "latest.h5").unlink()
        with stowage.Shelf(path) as shelf:
            shelf.commit()
            return length * listings(path, lambda: [shelf.commit() for _ in range(16)])

    assert 0 < entries_listed(2000) < 2 * entries_listed(200)


def test_a_run_that_adds_a_name_at_each_commit_does_not_reopen_all_the_others(path):
    def add_frames(shelf, count):
        for _ in range(count):
            shelf[f"frame{len(shelf)}"] = np.full(1 << 15, 0.5)
            shelf.commit()

    opens = []
    with stowage.Shelf(path) as shelf:
        for total in 66, 124:
            add_frames(shelf, total - len(shelf))
            with watching(path / "linked") as events:
                add_frames(shelf, 8)
            opens.append(sum(mask == IN_OPEN for mask, _ in events))
    shutil.rmtree(path)
    assert 0 < opens[1] < 1.4 * opens[0]


def test_a_linked_copy_is_read_once_however_many_generations_link_it(path):
    mesh = np.arange(1 << 17, dtype="f8")
    store(path, mesh=mesh)
    commit_steps(path, *range(20), trusting=True)
    for words in ["verify"], ["prune", "--keep", 2]:
        before = counted("rchar")
        command(words[0], path, *words[1:])
        assert 2 * mesh.nbytes < counted("rchar") - before < 8 * mesh.nbytes


def test_ignoring_the_result_of_a_close_draws_a_warning(tmp_path):
    source = tmp_path / "ignoring.c"
    source.write_text(
        "#include <stowage/shelf.h>\n"
        "void careless(stow_shelf *shelf) { stow_shelf_close(shelf); }\n"
        "void deliberate(stow_shelf *shelf) { stow_shelf_discard(shelf); }\n"
    )
    includes = f"-I{SOURCE}/include", f"-I{BUILD}/include"
    said = run(os.environ["STOW_TEST_MPICC"], *includes, "-c", source, cwd=tmp_path).stderr
    assert "ignoring.c:2:" in said and "unused-result" in said and "ignoring.c:3:" not in said


# ---- Local commits


def test_a_local_commit_comes_back_with_its_step(path, tmp_path):
    u = stowage.Array((6, 5), "f8")
    with stowage.Shelf(path, local=tmp_path / "local") as shelf:
        shelf.add("u", u)
        for step in 1, 2:
            u.local[...] = step + 0.5
            shelf.commit(step=step, local=step == 2)
    assert numbers(path) == [1] and "local commit of step 2" in command("ls", path).stdout
    assert "1 of its 1 piece" in command("verify", path).stdout
    u.local[...] = 0
    with stowage.Shelf(path) as shelf:
        shelf.add("u", u)
        assert shelf.restore() and shelf.step == 2
    assert_same(u.local, np.full((6, 5), 2.5))
    (piece,) = tmp_path.glob("local/*/*")
    os.truncate(piece, 100)
    assert "1 file damaged" in command("verify", path, status=1).stdout
