"""What has become of each capture in a watched folder, kept across restarts."""

import json
import uuid
from dataclasses import asdict, dataclass, replace
from pathlib import Path

from hsi_lidar_albedo.errors import InputError
from hsi_lidar_albedo.formats.atomic import whole_file
from hsi_lidar_albedo.validation import check_version

FORMAT_VERSION = 1


@dataclass
class Entry:
    signature: str  # of the files' names, sizes and times
    content: str  # of the cube itself, so that a second copy of a card is known
    delivery_id: str
    state: str = "sent"  # then 'saved' or 'failed'
    detail: str = ""


class Ledger:
    def __init__(self, path: Path) -> None:
        self._path = path
        self.entries: dict[str, Entry] = {}
        self.scene = ""  # the mark of the open scene
        if path.exists():
            try:
                stored = json.loads(path.read_bytes())
                check_version(stored["format_version"], FORMAT_VERSION, str(path))
                self.entries = {name: Entry(**entry) for name, entry in stored["captures"].items()}
                self.scene = str(stored.get("scene", ""))
            except (json.JSONDecodeError, KeyError, TypeError) as error:
                raise InputError(f"{path} is damaged: delete it to send every capture") from error

    def is_settled(self, name: str, signature: str | None = None) -> bool:
        """Whether the capture has had its outcome, with the files as they now are."""
        entry = self.entries.get(name)
        return entry is not None and entry.state != "sent" and signature in (None, entry.signature)

    def send(self, name: str, signature: str, content: str) -> Entry:
        """Record a delivery before it is made. The entry is already settled for a mere copy.

        A delivery that a restart broke off keeps its id, so that it gives one result.
        """
        known = self.entries.get(name)
        if known is None:  # perhaps a capture that was saved, and then renamed
            saved = (entry for entry in self.entries.values() if entry.state == "saved")
            known = next((entry for entry in saved if entry.content == content), None)
        if known is None or known.content != content:
            known = Entry(signature, content, uuid.uuid4().hex)
        self._record(name, replace(known, signature=signature))
        return self.entries[name]

    def send_again(self, name: str) -> None:
        self._record(name, Entry("", "", ""))

    def refuse(self, name: str, signature: str, reason: str) -> None:
        self._record(name, Entry(signature, "", "", "failed", reason))

    def settle(self, delivery_id: str, saved: bool, detail: str) -> str | None:
        """Gives the capture's name, if it was waiting for this."""
        for name, entry in self.entries.items():
            if entry.delivery_id == delivery_id and entry.state != "saved":
                entry.state, entry.detail = "saved" if saved else "failed", detail
                self._record(name, entry)
                return name
        return None

    def mark_scene(self, is_open: bool) -> None:
        self.scene = uuid.uuid4().hex if is_open else ""
        self._save()

    def _record(self, name: str, entry: Entry) -> None:
        self.entries[name] = entry
        self._save()

    def _save(self) -> None:
        captures = {name: asdict(entry) for name, entry in self.entries.items()}
        stored = {"format_version": FORMAT_VERSION, "captures": captures, "scene": self.scene}
        with whole_file(self._path, replace=True) as draft:
            draft.write_text(json.dumps(stored))
