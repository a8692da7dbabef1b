"""A dataset can still be read as it was when an earlier release saved a state of it."""

import pytest
from datasets_of import run
from labels_of import in_folder, in_list, in_tar, remarks


# The fingerprints are those that the first release gave, and that its saved states hold.
@pytest.mark.parametrize(
    ("make", "names", "options", "fingerprint"),
    [
        (in_folder, "1.jpg 2.jpg", "", "aad1a11d8cf90ac3"),
        (in_folder, "0.jpg a/1.jpg b/1.jpg", "--label folder", "ee86f0c4cb4b44c5"),
        (in_folder, "a/1.txt b/1.jpg", "--classes a,b", "bd738ba0b0d25c83"),
        (in_list, "a/1.jpg b/1.jpg", "--label none", "50efdd9183335f54"),
        (in_tar, "a/1.jpg b/1.jpg", "--label none", "d0b283ca0cb28f79"),
        (in_tar, "1.v2.jpg 2.v2.jpg", "", "7e9cb5f60c708ae8"),
        (in_tar, "1.jpg 1.seg.png", "--where image=jpg", "603303dbc87dae0c"),
    ],
)
def test_saved_states_still_fit(tmp_path, make, names, options, fingerprint):
    path = make(tmp_path, names.split())
    assert run(path, *options.split()).stdout.split()[2] == fingerprint
    # Without the option, either opening or resuming names it.
    assert not options or options.split()[0] in remarks(path)
