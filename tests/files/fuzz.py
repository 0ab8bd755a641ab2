"""Load MAT-files with seeded damage, in a process of its own under a cap on time and memory.

``python -m tests.files.fuzz FOLDER FIRST LAST [KIND ...]`` tries the seeds from FIRST to LAST on
each kind of file. It prints each case before trying it, so the last line names the one that failed.
"""

import faulthandler
import io
import os
import random
import struct
import sys
import threading
import time
import warnings
import zlib
from pathlib import Path

import matio
import numpy as np
import pandas as pd
import psutil
import scipy.io
import scipy.sparse
from matio.utils.matclass import MatlabContainerMap, MatlabOpaque

import mlcompat as ml

SECONDS, BYTES, WARNINGS, CHARACTERS = 30, 2**30, 5, 2000


def variables_of(content):
    """Split a version 7 file into its variables, decompressed."""
    start = 128
    while start < len(content):
        code, size = struct.unpack_from("<II", content, start)
        stop = start + 8 + size
        yield zlib.decompress(content[start + 8 : stop]) if code == 15 else content[start:stop]
        start = stop


def uncompressed(content):
    return content[:128] + b"".join(variables_of(content))


def samples(folder):
    ml.rng(0)
    plain = {"x": ml.rand(4, 3), "z": np.array([[1 + 2j, 3]]), "text": "some text"}
    plain["sparse"] = scipy.sparse.csc_array(np.triu(ml.rand(4, 4)))
    nested = {"s": {"k": np.int16([[1, 2]]), "cells": np.array([[1.5, "größe"]], object)}}
    table = pd.DataFrame({"a": [1.0, 2], "b": ["u", "v"], "c": pd.Categorical(["p", "q"])})
    objects = {"T": table, "map": MatlabContainerMap({"k": np.eye(2)})}
    objects |= {"span": np.array([[90]], "m8[s]"), "other": MatlabOpaque({"v": np.eye(2)}, "Other")}

    path = folder / "sample.mat"
    ml.save(path, plain | nested)
    files = {"compressed": path.read_bytes(), "plain": uncompressed(path.read_bytes())}
    ml.save(path, T=table, c=ml.cvpartition(6, KFold=2))
    files["records"] = uncompressed(path.read_bytes())
    ml.save(path, ml.load(Path(__file__).with_name("version_1_wide.mat"), "folds_given", "search"))
    files["models"] = uncompressed(path.read_bytes())
    matio.save_to_mat(str(path), objects, "v7", do_compression=False)
    files["objects"] = path.read_bytes()
    matio.save_to_mat(str(path), plain | nested | objects, "v7.3")
    files["v7.3"] = path.read_bytes()
    scipy.io.savemat(old := io.BytesIO(), plain, format="4")
    np.savez_compressed(archive := io.BytesIO(), x=plain["x"], z=plain["z"])
    return files | {"v4": old.getvalue(), "npz": archive.getvalue()}


def damaged(content, seed):
    draw, content = random.Random(seed), bytearray(content)
    for _ in range(draw.choice([1, 1, 2, 8])):
        at = draw.randrange(len(content))
        word, rest = at - at % 4, len(content) - at
        match draw.choice(["bit"] * 4 + ["word"] * 3 + ["noise", "zeros", "tail", "cut"]):
            case "bit":
                content[at] ^= 1 << draw.randrange(8)
            case "word":
                number = draw.choice([0, 1, 14, 2**16, 2**28, 2**31 - 1, 2**32 - 1])
                content[word : word + 4] = struct.pack("<I", number)
            case "noise":
                content[at : at + 16] = draw.randbytes(16)
            case "zeros":
                content[at : at + 64] = bytes(64)
            case "tail":
                content[at:] = bytes(rest)
            case "cut":
                del content[at + 1 :]
    return bytes(content)


def check(path):
    with warnings.catch_warnings(record=True, action="always") as caught:
        try:
            values, messages = list(dict.items(ml.load(path))), []
        except ml.FileError as error:
            values, messages = [], [error]
    messages += [each.message for each in caught]
    assert len(messages) <= WARNINGS and all(len(str(each)) < CHARACTERS for each in messages)
    assert repr(ml.Struct(values=values))
    for _, value in values:
        if scipy.sparse.issparse(value) and max(value.shape) < 1000:
            value.toarray()  # This is where bad indices would crash.


def peak_memory():
    if sys.platform == "win32":
        return psutil.Process().memory_info().peak_wset
    if sys.platform == "linux":  # Here getrusage would count the parent's peak too.
        return 1024 * int(Path("/proc/self/status").read_text().split("VmHWM:")[1].split()[0])
    import resource

    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss


def watch_memory():
    process = psutil.Process()
    while process.memory_info().rss < BYTES:
        time.sleep(0.02)
    print("The memory cap was passed.", flush=True)
    os._exit(1)


def main(folder, first, last, *kinds):
    faulthandler.enable()
    threading.Thread(target=watch_memory, daemon=True).start()
    files, path = samples(Path(folder)), Path(folder, "damaged.mat")
    for kind in kinds or files:
        path.write_bytes(files[kind])
        faulthandler.cancel_dump_traceback_later()
        check(path)  # The sound file takes the time of first imports.
        for seed in range(int(first), int(last) + 1):
            print(kind, seed, flush=True)
            path.write_bytes(damaged(files[kind], seed))
            faulthandler.dump_traceback_later(SECONDS, exit=True)
            check(path)
            assert peak_memory() < BYTES  # The watcher cannot run while compiled code does.
    print("done")


if __name__ == "__main__":
    main(*sys.argv[1:])
