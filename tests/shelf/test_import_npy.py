"""stow_import() on files that NumPy writes."""

import numpy as np
from importing import REALS, TEAMS, Job, Status, import_all, noise


def save(path, values):
    np.save(path, values, allow_pickle=True)
    return path


@TEAMS
def test_values_arrive_with_numpys_indices_in_either_order(tmp_path, ranks):
    arrays = [noise(order + code, 5, 7) for order in "<>" for code in [*REALS, "c8", "c16"]]
    arrays += [noise(">i2", *shape) for shape in [(), (3, 0), (1,), (4, 3, 5), (2, 1, 3, 2, 2)]]
    arrays += [noise("f8", 3, 400, 1000)]  # several slabs
    arrays += [np.asfortranarray(values) for values in arrays if values.ndim > 1]
    paths = [save(tmp_path / f"{i}.npy", values) for i, values in enumerate(arrays)]
    for order in "CF":
        outcomes = import_all([Job(path, "", order=order) for path in paths], ranks)
        for path, outcome in zip(paths, outcomes):
            print(path, order)
            outcome.assert_equals(np.load(path))


def test_contents_tell_the_format_and_float64_takes_other_reals(tmp_path):
    values = np.asfortranarray(noise(">i4", 4, 6))
    path = save(tmp_path / "a.npy", values).rename(tmp_path / "a.h5")
    import_all([Job(path, "", "float64")])[0].assert_equals(values.astype("f8"))


@TEAMS
def test_refusals_name_the_file(tmp_path, ranks):
    whole = save(tmp_path / "whole.npy", noise("f8", 4, 6))
    cases = [
        (Job(whole, "", "float32"), Status.MISMATCH),
        (Job(whole, "u"), Status.NOT_FOUND),
    ]
    unfit = [np.array(["a"]), np.array([None]), np.zeros(2, "i4,f8"), np.zeros([1] * 9)]
    for i, values in enumerate(unfit):
        cases.append((Job(save(tmp_path / f"{i}.npy", values), ""), Status.UNSUPPORTED))
    for length in (9, 40, whole.stat().st_size - 1):
        short = tmp_path / f"first {length} bytes.npy"
        short.write_bytes(whole.read_bytes()[:length])
        cases.append((Job(short, ""), Status.DAMAGED))
    for (job, status), outcome in zip(cases, import_all([job for job, _ in cases], ranks)):
        outcome.assert_refused(status, job.path.name)
