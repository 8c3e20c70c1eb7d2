"""How a scene, and its snapshots together, show themselves in a notebook."""

from __future__ import annotations

import base64
from collections.abc import Iterable
from html import escape
from typing import TYPE_CHECKING, NoReturn, Protocol, SupportsIndex, TypeVar, overload

from ._errors import UnknownNameError
from ._native import StatsSnapshot

if TYPE_CHECKING:
    from ._scene import Scene

# The look of the cards.
PANEL = (
    "box-sizing:border-box;margin:0 0 16px;padding:16px 18px;border:2px solid #2b3242;border-radius:10px;"
    "background:#141821;color:#e6e9ef;font:14px/1.4 system-ui,sans-serif;overflow-wrap:anywhere"
)
FAINT = "color:#98a2b3"
CODE = "white-space:pre-wrap;font:12.5px/1.5 ui-monospace,monospace"


class Card(Protocol):
    def _repr_html_(self) -> str: ...


C = TypeVar("C", bound=Card)


def side_by_side(panels: Iterable[str]) -> str:
    """They wrap where the page is narrow."""
    cells = "".join(f'<div style="flex:1 1 380px;min-width:0;max-width:560px">{panel}</div>' for panel in panels)
    return f'<div style="display:flex;flex-wrap:wrap;gap:0 16px">{cells}</div>'


class CardList(list[C]):
    """A list that shows as its items' cards."""

    def _repr_html_(self) -> str | None:
        return side_by_side(card._repr_html_() for card in self) if self else None


class Channels(CardList[StatsSnapshot]):
    """A snapshot of each channel of a scene's statistics, by its number or by its name."""

    @overload
    def __getitem__(self, key: SupportsIndex | str) -> StatsSnapshot: ...
    @overload
    def __getitem__(self, key: slice) -> list[StatsSnapshot]: ...
    def __getitem__(self, key: SupportsIndex | str | slice) -> StatsSnapshot | list[StatsSnapshot]:
        if isinstance(key, str):
            return CardDict((channel.name, channel) for channel in self if channel.name)[key]
        return super().__getitem__(key)


class CardDict(dict[str, C]):
    """A dict that shows as its values' cards."""

    def __missing__(self, name: str) -> NoReturn:
        known = ", ".join(f"`{known}`" for known in self) or "none of this kind"
        raise UnknownNameError(f"there is no `{name}`; the scene has {known}")

    def _repr_html_(self) -> str | None:
        return CardList(self.values())._repr_html_()


def scene_html(scene: Scene) -> str:
    """Its faults, its picture, its settings and its instruments' cards."""
    faults = "".join(
        f'<div role="alert" style="{PANEL};border-color:#d92d20;{CODE}">{escape(str(fault))}</div>'
        for fault in scene.faults
    )
    panels = [summary_html(scene)]
    if scene._facts.can_be_shown:
        png = base64.b64encode(scene.picture().to_png()).decode()
        style = "display:block;width:100%;margin:0 0 16px;border-radius:10px"
        panels.insert(0, f'<img alt="the scene\'s picture" style="{style}" src="data:image/png;base64,{png}">')
    snapshots = scene._snapshots()
    cards: list[Card] = [*snapshots.probes, *snapshots.stats, *snapshots.pools, *snapshots.grids]
    return faults + side_by_side(panels + [card._repr_html_() for card in cards])


def summary_html(scene: Scene) -> str:
    """What it consists of, and how it is set."""

    def rows(items: Iterable[tuple[str, object]], style: str = "") -> str:
        return "".join(
            f'<span style="{FAINT}">{escape(name)}</span><span style="{style}">{escape(str(value).strip())}</span>'
            for name, value in items
        )

    settings = [("device", scene.device), ("time", f"{scene.time:.6g}"), *scene._facts.arrays]
    settings += [(name, str(value)) for name, value in [*scene.params.items(), *scene.knobs.items()]]
    return (
        f'<div class="fieldstate-card" style="{PANEL}">'
        '<div style="display:flex;justify-content:space-between;align-items:baseline;gap:12px">'
        f'<strong style="font-size:17px">{escape(scene.name)}</strong>'
        f'<span style="{FAINT};white-space:nowrap">after {scene.steps:,} steps</span></div>'
        '<div style="display:grid;grid-template-columns:auto 1fr;gap:4px 20px;margin-top:10px;align-items:baseline">'
        f"{rows(settings)}{rows(scene.slots.items(), f'color:#c4d3f5;{CODE}')}</div></div>"
    )
