"""Files and folders that appear whole or not at all.

Each is drafted under a hidden name beside its place, flushed to the disk, and then renamed.
"""

import ctypes
import errno
import glob
import os
import shutil
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from hsi_lidar_albedo.errors import InputError

DRAFT_MARK = ".draft-"


@contextmanager
def whole_file(path: Path | str, replace: bool = False) -> Iterator[Path]:
    """Gives a path to write to, with the same suffix. It becomes `path` if the block ends well."""
    target = Path(path).resolve()
    if target.is_dir():
        raise InputError(f"{path} is a folder: give the name of a file")
    require_free(target, replace)
    with _drafting(target) as folder:
        yield folder / target.name
        _flush(folder / target.name)
        require_free(target, replace)
        (folder / target.name).replace(target)


@contextmanager
def whole_folder(path: Path | str, replace: bool = False) -> Iterator[Path]:
    """Gives an empty folder to fill. It becomes `path` if the block ends well.

    With `replace`, all that `path` held is gone: the caller makes sure that it is its own.
    """
    target = Path(path).resolve()
    if target.exists() and not target.is_dir():
        raise InputError(f"{path} is a file: give the name of a folder")
    require_free(target, replace)
    with _drafting(target) as draft:
        yield draft
        for written in [*draft.rglob("*"), draft]:
            _flush(written)
        require_free(target, replace)
        if replace and target.exists():
            _exchange(draft, target)
        else:
            draft.rename(target)  # takes the place of an empty folder only


def require_free(path: Path | str, replace: bool = False) -> None:
    """Refuse a place that holds something. Call it before long work, too."""
    target = Path(path)
    if os.path.ismount(target.resolve()):
        raise InputError(f"{path} is a mount point and cannot be renamed: name a folder inside it")
    if not replace and target.exists() and (not target.is_dir() or any(target.iterdir())):
        raise InputError(f"{path} already exists: choose another name, or add --replace")


def require_only_own(folder: Path, others: Iterable[object], replace: bool) -> None:
    """Replacing removes the whole folder, so it must hold no `others` than the writer's own."""
    for other in others:
        raise InputError(f"{folder} holds {other}, so it is never replaced: choose another name")
    require_free(folder, replace)


def require_apart(output: Path | str, inputs: Iterable[Path | str]) -> None:
    """Refuse an output that is an input, lies inside one, or holds one."""
    target = Path(output).resolve()
    for given in inputs:
        source = Path(given).resolve()
        if target.is_relative_to(source) or source.is_relative_to(target):
            raise InputError(
                f"the output {output} overlaps the input {given}, and inputs are never written "
                "to: choose another place"
            )


@contextmanager
def _drafting(target: Path) -> Iterator[Path]:
    target.parent.mkdir(parents=True, exist_ok=True)
    draft = _draft_name(target)
    draft.mkdir()
    try:
        yield draft
    except OSError as error:
        if error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
            raise OSError(error.errno, f"no room on the disk to write {target}") from error
        raise
    finally:
        shutil.rmtree(draft, ignore_errors=True)
    _flush(target.parent)
    _remove_abandoned_drafts(target)


def _draft_name(target: Path) -> Path:
    return target.with_name(f".{target.name}{DRAFT_MARK}{os.urandom(4).hex()}")


def _remove_abandoned_drafts(target: Path) -> None:
    """Each is renamed first, so that a writer that is still alive cannot publish half of it."""
    for abandoned in target.parent.glob(f".{glob.escape(target.name)}{DRAFT_MARK}{'?' * 8}"):
        with suppress(OSError):
            shutil.rmtree(abandoned.rename(_draft_name(target)))


def _exchange(draft: Path, target: Path) -> None:
    """Swap two folders: in one step where the system can, so that `target` is never absent."""
    at_cwd, rename_exchange = -100, 2
    swap = getattr(ctypes.CDLL(None), "renameat2", None) if sys.platform == "linux" else None
    if swap and swap(at_cwd, bytes(draft), at_cwd, bytes(target), rename_exchange) == 0:
        return
    # Not under a draft's name: if this process dies here, nothing may clear it away.
    old = target.rename(target.with_name(f"{target.name}.old-{os.urandom(4).hex()}"))
    try:
        draft.rename(target)
    except OSError:
        old.rename(target)
        raise
    old.rename(draft)


def _flush(path: Path) -> None:
    if os.name != "posix" or path.is_symlink():
        return
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
