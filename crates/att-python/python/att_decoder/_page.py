"""The viewer's page."""

import html
from dataclasses import dataclass
from pathlib import Path

from ._inputs import PathLike
from ._output import staged
from .reports import Health

_FRAME_HEIGHT_PIXELS = 720


@dataclass(frozen=True)
class Page:
    """What `att report` writes. A notebook shows it in place."""

    html: str
    health: Health

    def save(self, path: PathLike) -> None:
        """Writes it to a new file."""
        with staged(path) as unfinished:
            Path(unfinished).write_bytes(self.html.encode())

    def __repr__(self) -> str:
        return f"<Page of {len(self.html):,} characters; show it in a notebook, or save it>"

    def _repr_html_(self) -> str:
        style = f"width:100%;height:{_FRAME_HEIGHT_PIXELS}px;border:0"
        return f'<iframe sandbox="allow-scripts" style="{style}" srcdoc="{html.escape(self.html)}"></iframe>'
