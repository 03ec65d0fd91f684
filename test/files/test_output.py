import pytest

from srpnmf_ros.errors import InputError
from srpnmf_ros.io.writers.output import new_file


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
