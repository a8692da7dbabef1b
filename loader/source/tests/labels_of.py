"""Small datasets, and the labels that the library finds in them."""

import shlex

from datasets_of import image, put, refusal, run, samples, tar


def meaning(path, options=""):
    """Each sample's class, or its labels; "!" for a bad one."""
    found = samples(path, *shlex.split(options))
    return ", ".join(
        "!" if s.content[0] == "!" else f"{s.class_name}={s.labels}" if s.class_name else s.labels
        for s in found
    )


def check(path, cause, settled):
    if cause:
        assert cause in refusal(path)
    assert {options: meaning(path, options) for options in settled} == settled


def listed(tmp_path, text):
    for name in ("a.jpg", "b.jpg", "c.jpg", "1.jpg", "2.jpg", "cat/1.jpg", "dog/1.png"):
        put(tmp_path / name)
    return put(tmp_path / "list.csv", text.replace(" / ", "\n").encode())


def in_folder(root, names):
    for name in names:
        put(root / "data" / name)
    return root / "data"


def in_list(root, names):
    return put(in_folder(root, names) / "list.txt", "\n".join(names).encode())


def in_tar(root, names):
    return put(root / "data.tar", tar((f"top/{name}", image(name)) for name in names))


def remarks(path, *words):
    return run(path, "--index", *words).stderr
