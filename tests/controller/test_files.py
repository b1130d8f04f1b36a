"""The rule for all that we write."""

import os
from contextlib import closing

import pytest

from p4price.base import files
from p4price.errors import InputError, P4PriceError

USER = (12345, 23456)


def owner(path):
    return path.lstat().st_uid, path.lstat().st_gid


@pytest.fixture
def sudo(monkeypatch):
    monkeypatch.setenv("SUDO_UID", str(USER[0]))
    monkeypatch.setenv("SUDO_GID", str(USER[1]))


def test_only_our_own_output_is_replaced_and_it_stays_private(tmp_path):
    def is_ours(path):
        return path.read_text().startswith("ours")

    path = tmp_path / "new" / "file"
    files.write_file(path, "ours 1", replaces=is_ours)
    path.chmod(0o600)
    files.write_file(path, "theirs", replaces=is_ours)
    with pytest.raises(InputError, match="would be overwritten"):
        files.write_file(path, "ours 2", replaces=is_ours)
    assert (path.read_text(), path.stat().st_mode & 0o777) == ("theirs", 0o600)
    assert os.listdir(path.parent) == ["file"]


@pytest.mark.parametrize("mode", [0o600, 0o666])
@pytest.mark.parametrize("is_staged", [False, True])
def test_a_replaced_file_keeps_its_owner_and_permissions(tmp_path, mode, is_staged):
    path = tmp_path / "file"
    path.touch()
    path.chmod(mode)
    if os.geteuid() == 0:
        os.chown(path, *USER)
    before = owner(path)
    new = tmp_path / "staged" if is_staged else path
    files.write_file(new, "text", replaces=files.anything)
    if is_staged:
        files.keep_access(new, path)
    assert (new.read_text(), owner(new), new.stat().st_mode & 0o777) == ("text", before, mode)


def test_a_file_that_appears_meanwhile_is_kept(tmp_path):
    path = tmp_path / "file"
    with closing(files.Draft(path, files.nothing)) as draft:
        path.write_text("theirs")
        with pytest.raises(InputError):
            draft.publish()
    assert (os.listdir(tmp_path), path.read_text()) == (["file"], "theirs")


@pytest.mark.parametrize("make", [os.mkdir, os.mkfifo, lambda path: path.symlink_to("gone")])
def test_nothing_but_a_plain_file_is_ever_replaced(tmp_path, make):
    make(tmp_path / "name")
    with pytest.raises(InputError, match=r"is a folder|not a plain file"):
        files.write_file(tmp_path / "name", "text", replaces=files.anything)
    assert os.listdir(tmp_path) == ["name"]


def test_a_file_in_the_way_of_a_folder_is_named(tmp_path):
    (tmp_path / "a").touch()
    with pytest.raises(P4PriceError, match="a is not a folder"):
        files.write_file(tmp_path / "a/b/c", "text", replaces=files.nothing)


@pytest.mark.root
def test_under_sudo_all_that_we_make_is_the_users_from_the_start(tmp_path, sudo):
    with files.staging(tmp_path / "a/b") as stage:
        files.write_file(stage / "c/whole", "text", replaces=files.nothing)
        with closing(files.Draft(stage / "half", files.nothing)):
            assert [owner(path) for path in tmp_path.rglob("*")] == [USER] * 6
    assert owner(tmp_path) == (0, 0)


@pytest.mark.root
def test_what_we_did_not_make_is_not_given_away(tmp_path, sudo):
    ours, roots = tmp_path / "ours", tmp_path / "roots"
    for folder in (ours, roots):
        folder.mkdir()
        (folder / "file").touch()
    (roots / "other").touch()
    (ours / "folder-link").symlink_to(roots)
    (ours / "file-link").symlink_to(roots / "file")
    (ours / "second-name").hardlink_to(roots / "other")
    files.hand_over_tree(ours)
    files.hand_over_tree(ours / "folder-link")
    assert owner(ours) == owner(ours / "file") == USER
    assert {owner(path) for path in (roots, *roots.iterdir())} == {(0, 0)}


def test_format_versions():
    assert [files.check_format("f", found, 2) for found in (None, 1, 2)] == [1, 1, 2]
    with pytest.raises(InputError, match="f is in format 3, from a newer p4price"):
        files.check_format("f", 3, 2)
    for found in (0, True, "1", 1.5, [1]):
        with pytest.raises(InputError, match="not a version"):
            files.check_format("f", found, 2)
