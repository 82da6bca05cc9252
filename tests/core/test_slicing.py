"""Slicing and transposing views, against NumPy. slicer.c runs the library."""

import itertools
import math
import os
import random
import subprocess

import numpy as np

NONE = -(2**63)
FIRST_SEED = int(os.environ.get("STOW_TEST_SEED") or 0)
CASES = int(os.environ.get("STOW_TEST_CASES") or 3000)


def encode(subscript):
    if isinstance(subscript, int):
        return [1, subscript, 0, 0]
    bounds = (subscript.start, subscript.stop, subscript.step)
    return [0, *(NONE if bound is None else bound for bound in bounds)]


def describe(array):
    return " ".join(map(str, [*array.shape, ";", *array.ravel().tolist()]))


class Script:
    """Commands for the driver, each with NumPy's answer."""

    def __init__(self):
        self.steps = []
        self.array = None
        self.label = ""

    def record(self, words, answer):
        self.steps.append((self.label, " ".join(map(str, words)), answer))

    def wrap(self, shape, order):
        self.array = np.arange(math.prod(shape)).reshape(shape, order=order)
        self.record(["wrap", "CF".index(order), len(shape), *shape], describe(self.array))

    def slice(self, subscripts):
        try:
            self.array = self.array[(*subscripts, ...)]
            answer = describe(self.array)
        except (IndexError, ValueError):
            answer = "refused"
        numbers = itertools.chain.from_iterable(map(encode, subscripts))
        self.record(["slice", len(subscripts), *numbers], answer)

    def transpose(self, axes):
        self.array = self.array.transpose(axes or None)
        self.record(["transpose", len(axes), *axes], describe(self.array))

    def check(self):
        commands = "\n".join(command for _, command, _ in self.steps)
        driver = [*os.environ["STOW_TEST_EMULATOR"].split(), os.environ["STOW_TEST_DRIVER"]]
        output = subprocess.check_output(driver, input=commands, text=True, timeout=200)
        answers = output.splitlines()
        assert len(answers) == len(self.steps)
        for (label, command, expected), answer in zip(self.steps, answers):
            assert answer == expected, f"{label}: {command}"


def random_subscript(rng):
    if rng.random() < 0.2:
        return rng.randint(-3, 2)
    start, stop = (rng.choice([None, None, rng.randint(-7, 7)]) for _ in range(2))
    return slice(start, stop, rng.choice([None, 1, 1, -1, -1, 2, -2, 3, -3]))


def test_every_subscript_of_a_short_axis():
    huge = 2**63 - 1
    bounds = [None, -huge, huge, *range(-5, 6)]
    steps = [None, -huge, huge, *range(-3, 4)]
    subscripts = [*itertools.starmap(slice, itertools.product(bounds, bounds, steps)), *bounds[3:]]
    script = Script()
    for extent, subscript in itertools.product(range(5), subscripts):
        script.label = f"extent {extent}"
        script.wrap([extent], "C")
        script.slice([subscript])
    script.check()


def test_chains_of_slices_and_transposes():
    script = Script()
    for case in range(CASES):
        rng = random.Random(FIRST_SEED + case)
        script.label = f"case {case}, STOW_TEST_SEED={FIRST_SEED + case}"
        ndim = rng.randint(0, 8)
        longest = 7 if ndim <= 3 else 3
        shape = [rng.randint(rng.random() > 0.05, longest) for _ in range(ndim)]
        script.wrap(shape, rng.choice("CF"))
        for _ in range(3):
            ndim = script.array.ndim
            if rng.random() < 0.3:
                script.transpose(rng.choice([[], rng.sample(range(ndim), ndim)]))
            else:
                script.slice([random_subscript(rng) for _ in range(rng.randint(0, ndim + 1))])
    script.check()
