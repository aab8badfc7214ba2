"""The list of a table's columns, where each is given its role."""

from collections.abc import Mapping

from nicegui import ui

from neuroplane.workbench.editing.draft import Draft
from neuroplane.workbench.editing.steps import ROLES, SINGLE_ROLES


class RoleList(ui.element, component="roles.js"):
    """Its event is `assign`."""

    def __init__(self) -> None:
        super().__init__()
        self.props.update(roles=list(ROLES), single=list(SINGLE_ROLES))

    def show(self, draft: Draft, uses: Mapping[str, str], stale: bool) -> None:
        """`uses` are `stale` while those of this draft are being worked out."""
        # A tuple, since NiceGUI would watch every entry of a list for changes.
        columns = tuple(
            {"place": at, "name": name, "role": draft.roles[name], "use": uses.get(name, "")}
            for at, name in draft.names.items()
        )
        self.props.update(opening=draft.opening, columns=columns, stale=stale)
        self.update()
