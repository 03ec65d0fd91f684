from pathlib import Path

import pytest

from srpnmf_ros.errors import InputError
from srpnmf_ros.io.writers.output import new_file, protect_inputs


def test_a_file_appears_only_when_it_is_whole(tmp_path):
    with new_file(tmp_path / "a.txt") as draft:
        draft.write_text("new")
        assert not (tmp_path / "a.txt").exists()
    assert [path.read_text() for path in tmp_path.iterdir()] == ["new"]


def test_an_interruption_keeps_the_old_file_and_leaves_nothing_else(tmp_path):
    (tmp_path / "a.txt").write_text("old")
    with pytest.raises(KeyboardInterrupt), new_file(tmp_path / "a.txt", force=True) as draft:
        draft.write_text("half")
        raise KeyboardInterrupt
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]


def test_a_file_that_appears_meanwhile_is_kept(tmp_path):
    with pytest.raises(InputError, match="--force"), new_file(tmp_path / "a.txt") as draft:
        draft.write_text("ours")
        (tmp_path / "a.txt").write_text("theirs")
    assert (tmp_path / "a.txt").read_text() == "theirs"


def test_force_replaces_a_bag_but_no_other_folder(tmp_path):
    bag = tmp_path / "bag"
    bag.mkdir()
    for name in ("metadata.yaml", "bag_0.mcap"):
        (bag / name).touch()
    with new_file(bag, force=True) as draft:
        draft.mkdir()
        (draft / "other.mcap").touch()
    assert [path.name for path in tmp_path.rglob("*")] == ["bag", "other.mcap"]
    for folder in (tmp_path, bag):  # the second is now a folder of recordings, not a bag
        with pytest.raises(InputError, match="folder"), new_file(folder, force=True):
            pass


def test_a_missing_folder_is_named(tmp_path):
    with pytest.raises(InputError, match="no folder"), new_file(tmp_path / "no/a.txt"):
        pass


@pytest.fixture
def inputs(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("HOME", str(tmp_path))
    Path("takes/bag").mkdir(parents=True)
    for name in ("a.wav", "takes/bag/metadata.yaml", "takes/bag/0.mcap", "old.csv"):
        Path(name).touch()
    Path("soft").symlink_to("a.wav")
    Path("hard").hardlink_to("a.wav")
    Path("door").symlink_to("takes")
    return ["soft", "door/bag/metadata.yaml", None, ""]


@pytest.mark.parametrize(
    "output", ["a.wav", "~/a.wav", "takes/../a.wav", "soft", "hard", "takes", "takes/bag/0.mcap"]
)
def test_no_name_of_an_input_may_be_an_output(inputs, output):
    with pytest.raises(InputError, match="is an input"):
        protect_inputs([None, output], inputs)


def test_other_outputs_are_free_but_not_twice(inputs):
    protect_inputs(["old.csv", "~no such user.csv", "takes/bag/new.csv", None, None], inputs)
    with pytest.raises(InputError, match="Two outputs"):
        protect_inputs(["takes/new.csv", "door/new.csv"], inputs)
