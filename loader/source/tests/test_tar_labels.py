"""A tar gives the labels that its owner means, or an error that names the option for them."""

import gzip
import json

import pytest
from datasets_of import crc, image, put, refusal, samples, tar
from labels_of import check


def shard(tmp_path, members):
    """Members are NAME or NAME=TEXT; the first kind is an image."""
    pairs = [member.partition("=") for member in members.split()]
    return put(tmp_path / "s.tar", tar((n, text.encode() or image(n)) for n, _, text in pairs))


def as_json(**members):
    return json.dumps(members, separators=(",", ":"))


SHARDS = {
    "0.jpg 0.cls=cat 1.jpg 1.cls=ant": (
        None,
        {"": "cat=1, ant=0", "--classes cat,ant": "cat=0, ant=1"},
    ),
    "0.jpg 0.cls=b 1.jpg 1.cls=a 2.jpg 2.cls=7": (None, {"": "b=1, a=0, !"}),
    "0.jpg 0.cls=70000 1.cls=a": (None, {"": "70000, !"}),
    "0.jpg 1.jpg 1.cls=4 0.cls=3": (None, {"": "3, 4"}),
    "cat.0.jpg dog.0.jpg cat.1.cls=4 dog.0.cls=5 cat.1.jpg cat.0.cls=3": (None, {"": "3, 5, 4"}),
    "Mr.Ash.jpg Mr.Ash.cls=1 Mr.Elm.jpg Mr.Elm.cls=2": (None, {"": "1, 2"}),
    "0.rgb.png 0.label.txt=3 0.txt=words": (None, {"": "3"}),
    f"0.jpg 0.json={as_json(label=3, width=9)} 1.jpg 1.json={as_json(width=8)}": (
        None,
        {"": "3, !", "--label width": "9, 8", "--label none": "-1, -1"},
    ),
    f"0.json={as_json(label=1, target=2, tags=['a', 'b'])} 0.jpg": (
        "they have: json.label, json.target, json.tags",
        {"--label target": "2", "--label tags:multi": "1 1"},
    ),
    "0.jpg 0.index=3": ("they have: index", {"--label index": "3"}),
    "0.jpg 0.txt=sunset": ("Captions are not loaded", {"--label none": "-1"}),
    "0.jpg 0.cls=1,2": ("neither one number nor", {"--label :multi": "0 1 1"}),
    "a/1.jpg a/1.xml=x b/1.jpg": ("they have: xml", {"--label folder": "a=0, b=1"}),
    "0.depth.png 0.rgb.png 0.cls=1": (
        "two images in one sample: 0.depth.png and 0.rgb.png",
        {"--where image=rgb.png": "1", "--where image=all": "1, 1"},
    ),
    "0.view0.jpg 0.view1.jpg 0.cls=1": ("two images", {"--where image=view1.jpg": "1"}),
    "0.left.jpg 0.right.jpg": ("two images", {"--where image=all": "-1, -1"}),
    "1.jpg metadata.jsonl=x": ("Unpack it", {"--label none": "-1"}),
    "0.jpg 0.cls=a 1.jpg 1.cls=A": ("may be one class", {"--label :name": "a=1, A=0"}),
    "n01.tar=x n02.tar=x": ("holds other archives", {}),
}


@pytest.mark.parametrize("members", SHARDS)
def test_labels_in_a_tar(tmp_path, members):
    check(shard(tmp_path, members), *SHARDS[members])


def test_a_label_in_a_tar_must_be_among_the_classes(tmp_path):
    path = shard(tmp_path, "0.jpg 0.cls=cat 1.jpg 1.cls=ant")
    assert 'member 1.cls: the label "ant" is not among' in refusal(path, "--classes", "cat")


def test_the_chosen_image_is_the_one_that_is_read(tmp_path):
    path = shard(tmp_path, "0.image.jpg 0.png 0.cls=1")
    for field in ("image.jpg", "png"):
        found = samples(path, "--where", f"image={field}")
        assert found == [("s.tar:0", "1", "", crc(image(f"0.{field}")))]


def test_dots_in_names_lose_no_image(tmp_path):
    stems = ["cat.0", "cat.1", "dog.0", "x_jpg.rf.0a", "x_jpg.rf.7f", "at 10.11.07", "at 10.12.07"]
    path = put(tmp_path / "s.tgz", gzip.compress(tar((f"{s}.jpg", image(s)) for s in stems)))
    assert samples(path) == [(f"s.tgz:{s}", "-1", "", crc(image(s))) for s in stems]


def test_a_large_shard_whose_order_breaks_down(tmp_path):
    members = [f"{i}.jpg {i}.cls={i}" for i in range(600)] + [f"{i}.jpg" for i in range(600, 1700)]
    path = shard(tmp_path, " ".join(members + [f"{i}.cls={i}" for i in range(600, 1700)]))
    assert samples(path) == [
        (f"s.tar:{i}", str(i), "", crc(image(f"{i}.jpg"))) for i in range(1700)
    ]


def test_a_shard_for_each_class(tmp_path):
    for name in ("n01", "n02"):
        put(tmp_path / f"{name}.tar", tar([(f"{name}_7.JPEG", image(name))]))
    check(tmp_path, "--label shard", {"--label shard": "n01=0, n02=1", "--label none": "-1, -1"})
