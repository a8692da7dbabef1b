"""Folders give the labels that their owner means, or an error that names the option."""

import pytest
from datasets_of import crc, put, refusal, samples, tar
from labels_of import check, in_folder, in_list, in_tar, meaning, remarks

TREES = {
    "cat/1.jpg dog/1.jpg": (None, {"": "cat=0, dog=1", "--classes dog,x,cat": "cat=2, dog=0"}),
    "1.jpg 2.jpg": (None, {"": "-1, -1", "--classes cat": "-1, -1"}),
    "bus/1.jpg test_tube/1.jpg tram/1.jpg train/1.jpg van/1.jpg": (
        None,
        {"--where folder!=bus,van,tram --label folder": "test_tube=0, train=1"},
    ),
    "train/cat/1.jpg train/dog/1.jpg val/cat/2.jpg": (
        "--where folder=",
        {
            "--where folder=train": "cat=0, dog=1",
            "--where folder=train,val": "cat=0, dog=1, cat=0",
            "--where folder=val --classes dog,cat": "cat=1",
            "--label folder": "train=0, train=0, val=1",
        },
    ),
    "seg_test/1.jpg seg_train/1.jpg": ("splits, not classes", {"--where folder=seg_test": "-1"}),
    "cat/train/1.jpg cat/val/1.jpg dog/train/1.jpg": (
        "several splits inside its class folders",
        {"--where folder=train": "cat=0, dog=1"},
    ),
    "images/1.jpg masks/1.png": ("does not look like a class", {"--where folder=images": "-1"}),
    "0.jpg cat/1.jpg dog/1.jpg": (
        "images beside its class folders",
        {"--label folder": "cat=0, dog=1", "--label none": "-1, -1, -1"},
    ),
    "10/a.jpg 2/a.jpg": (
        "10 comes before 2",
        {"--label folder": "10=0, 2=1", "--label folder:number": "10, 2"},
    ),
    "a/abbey/1.jpg a/alley/1.jpg b/bar/1.jpg": (
        None,
        {"--label folder": "a=0, a=0, b=1", "--label subfolder": "a/abbey=0, a/alley=1, b/bar=2"},
    ),
}


@pytest.mark.parametrize("make", [in_folder, in_list, in_tar])
@pytest.mark.parametrize("names", TREES)
def test_folders_mean_the_same_on_disk_in_a_list_and_in_a_tar(tmp_path, make, names):
    check(make(tmp_path, names.split()), *TREES[names])


@pytest.mark.parametrize("names", ["a/x/1.jpg a/y/1.jpg b/z/1.jpg", "p1/ill/1.jpg p2/well/1.jpg"])
def test_two_levels_of_folders_in_a_list_could_each_be_the_class(tmp_path, names):
    path = in_list(tmp_path, names.split())
    assert "--label subfolder" in refusal(path)


FOLDERS = {
    "0.jpg thumbnails/0.jpg": ("beside", {"--where folder=.": "-1"}),
    "part_1/1.jpg part_2/1.jpg": ("does not look like a class", {"--label none": "-1, -1"}),
    "a/1.jpg a/metadata.csv b/1.jpg": ("holds a/metadata.csv", {"--label folder": "a=0, b=1"}),
    "val_images/1.jpg": ("--label folder", {"--label none": "-1"}),
    "Pets/cat/1.jpg Pets/dog/1.jpg": (
        "has all its images in Pets/",
        {"--label folder": "Pets=0, Pets=0"},
    ),
    ".22/1.jpg a/1.jpg": (None, {"": "a=0", "--classes a,.22": ".22=1, a=0"}),
    "@eaDir/1.jpg a/.ipynb_checkpoints/1.jpg a/1.jpg": (None, {"": "a=0"}),
    "a/1.avif a/2.gif a/3.jpg?w=9 a/4.jpg.part": (None, {"": "a=0, a=0, a=0"}),
    "preview/1.png train/0.tar": ("shards in its subfolders", {"--label none": "-1"}),
    "assets/1.png rows/train-00000-of-00001.parquet": ("Hugging Face's `datasets`", {}),
    "00/1.jpg 00.parquet 01/2.jpg": ("Save it as CSV", {"--label none": "-1, -1"}),
    "a/1.dcm": ("not decoded, such as a/1.dcm", {}),
}


@pytest.mark.parametrize("names", FOLDERS)
def test_folders_on_disk(tmp_path, names):
    check(in_folder(tmp_path, names.split()), *FOLDERS[names])


@pytest.mark.parametrize(
    "start",
    [b"RIFF\1\0\0\0WEBPVP8 ", b"GIF89a", b"BM\1\0\0\0\0\0\0\0", b"II*\0", b"MM\0*", b"P6\n2 2\n"],
)
def test_an_image_without_a_suffix_is_known_by_content(tmp_path, start):
    members = [("1", start + bytes(8)), ("BMW", b"BMW makes cars"), ("P6", b"P6 is a postcode")]
    for name, content in members:
        put(tmp_path / "data" / name, content)
    for path in (tmp_path / "data", put(tmp_path / "data.tar", tar(members))):
        assert [sample.content for sample in samples(path)] == [crc(start + bytes(8))]


@pytest.mark.parametrize(
    "splits",
    ["train val", "x_train/x_train x_test/x_test", "Training Test", "TRAIN2/img VAL2/img"],
)
def test_a_split_that_lacks_a_class_of_the_train_folder_beside_it(tmp_path, splits):
    train, val = splits.split()
    root = in_folder(
        tmp_path, [f"{train}/{c}/1.jpg" for c in "abcd"] + [f"{val}/{c}/1.jpg" for c in "ac"]
    )
    check(root / val, 'no image of the class "b"', {"--classes a,b,c,d": "a=0, c=2"})
    put(root / val / "b/1.jpg")
    assert meaning(root / val) == "a=0, b=1, c=2"


def test_metadata_that_lacks_a_class_of_the_train_folder_beside_it(tmp_path):
    root = in_folder(tmp_path, ["train/1.jpg", "train/2.jpg", "test/3.jpg"])
    put(root / "train/metadata.csv", b"1.jpg,cat\n2.jpg,dog")
    put(root / "test/metadata.csv", b"3.jpg,dog")
    check(root / "test", 'class "cat"', {"--classes cat,dog": "dog=1", "--label :name": "dog=0"})


def test_metadata_gives_a_folder_its_labels(tmp_path):
    root = in_folder(tmp_path, ["x/1.jpg", "y/2.jpg"])
    put(root / "metadata.csv", b"file_name,label\ny/2.jpg,cat\nx/1.jpg,dog\n")
    check(root, None, {"": "cat=0, dog=1", "--label folder": "x=0, y=1"})
    put(root / "metadata.jsonl", b'{"file_name": "x/1.jpg", "text": "A dog", "age": 3}\n')
    assert "both metadata.csv and metadata.jsonl" in refusal(root)
    (root / "metadata.csv").unlink()
    (root / "y/2.jpg").unlink()
    check(root, "could be the label: text, age", {"--label age": "3", "--label none": "-1"})


def test_a_loader_is_warned_of_what_it_might_miss(tmp_path):
    root = in_folder(tmp_path, ["a/1.jpg", "a/1.txt", ".git/x.png", "notes/1.txt"])
    assert "notice" not in remarks(root)
    put(root / "a/.old/2.jpg")
    put(root / "a/3.nef")
    (root / "b").mkdir()
    for told in ("hidden images (1, first a/.old/2.jpg)", "(1, first a/3.nef)", "(1, first b)"):
        assert told in remarks(root)


def test_metadata_that_lacks_an_image_is_refused(tmp_path):
    root = in_folder(tmp_path, ["a/1.jpg", "b/2.jpg"])
    metadata = put(root / "metadata.csv", b"file_name,label\na/1.jpg,7\n")
    check(root, "b/2.jpg is the first that it lacks", {"--label folder": "a=0, b=1"})
    assert meaning(metadata) == "7"
    put(metadata, f"file_name,label\n./a/1.jpg,7\n{root}/b/2.jpg,8\n".encode())
    assert meaning(root) == "7, 8"


def test_a_class_with_no_image_that_is_decoded_is_refused(tmp_path):
    root = in_folder(tmp_path, ["a/1.jpg", "b/1.dcm", "c/1.jpg"])
    settled = {"--label folder": "a=0, c=1", "--classes a,b,c": "a=0, c=2"}
    check(root, "the folder b has only raw, medical or vector images", settled)
