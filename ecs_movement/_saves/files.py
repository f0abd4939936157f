"""save, load and state_hash."""

import io
import os
import secrets
import shutil
import stat
from contextlib import suppress
from pathlib import Path
from typing import IO, Any

from ecs_movement._checks import flag
from ecs_movement._errors import refusal
from ecs_movement._saves import container
from ecs_movement._saves.capture import capture
from ecs_movement._saves.migration import cache_key, migrated
from ecs_movement._saves.restore import CheckedSave
from ecs_movement._saves.unheard_events import UNHASHED
from ecs_movement._units.world import synced_store

File = str | os.PathLike[str] | IO[bytes]

# What reading well-formed bytes with the wrong contents can raise.
_MISREADINGS = (ValueError, TypeError, LookupError, AttributeError, OverflowError, RecursionError)


def save(file: File) -> None:
    """Write all movement state of the current world to a path or a binary file.

    A path is replaced whole or not at all. Render components and the game's own are not saved.
    Raises ValueError if the save would be over 1 GiB, or while the world cannot run a tick.
    """
    _require_file("save", file, "write")
    entities, values, arrays = capture(synced_store())
    pieces = container.pack(values | {"cache": [cache_key()]}, arrays | {"entities": entities})
    if sum(map(len, pieces)) > container.LARGEST_SAVE:  # integers
        raise ValueError("the save would be over the size limit of 1 GiB")
    if isinstance(file, str | os.PathLike):
        _replace(Path(file).resolve(), pieces)
    else:
        file.write(b"".join(pieces))


def load(file: File, *, keep_ids: bool = False) -> dict[int, int]:
    """Add a save's units, and its map, to the current world. Returns {saved id: new id}.

    With `keep_ids` each gets its saved id, and esper's later ids are higher. Raises ValueError,
    leaving the world as it was, for such an id that is in use, and for a file that is cut short,
    damaged, of a newer format or over 1 GiB. A binary file is read to the end of the save.
    """
    _require_file("load", file, "read")
    keep_ids = flag("load keep_ids", keep_ids)
    if isinstance(file, str | os.PathLike):
        with open(file, "rb") as stream:
            version, manifest, data = container.read(stream)
            if stream.read(1):
                raise ValueError("the save is damaged: the file goes on past its end")
    else:
        version, manifest, data = container.read(file)
    try:
        checked = CheckedSave(*migrated(version, *container.unpack(manifest, data)))
    except _MISREADINGS as error:
        raise ValueError(f"the save is damaged: {error!r}") from error
    return checked.add_to_world(keep_ids)


def state_hash() -> str:
    """A digest of all movement state, equal in two worlds that will behave alike.

    It depends on the order of the entities' ids, but not on their values.
    """
    _, values, arrays = capture(synced_store())
    arrays.pop("component/Heading/angle", None)  # Only how the heading's vector reads back.
    arrays = {name: array for name, array in arrays.items() if not name.startswith(UNHASHED)}
    return container.digest_of(container.pack(values, arrays))


def _require_file(label: str, file: Any, method: str) -> None:
    is_binary = hasattr(file, method) and not isinstance(file, io.TextIOBase)
    if not (isinstance(file, str | os.PathLike) or is_binary):
        raise TypeError(refusal(f"{label} file", "a path or a file opened in binary mode", file))


def _replace(path: Path, pieces: list[bytes]) -> None:
    if not path.parent.is_dir():
        raise FileNotFoundError(f"cannot save to {path}: its folder does not exist")
    draft = path.with_name(f".{secrets.token_hex(8)}.saving")
    try:
        with open(draft, "xb") as stream:
            stream.writelines(pieces)
            stream.flush()
            os.fsync(stream.fileno())
        if path.is_file():
            shutil.copymode(path, draft)
        os.replace(draft, path)
    except BaseException:
        with suppress(OSError):
            draft.chmod(stat.S_IWRITE)  # Windows will not delete a read-only file.
        draft.unlink(missing_ok=True)
        raise
