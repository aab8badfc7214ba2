"""Does to the workbench's session what the controls of Data do."""

from neuroplane.workbench.editing.draft import Draft
from neuroplane.workbench.editing.source import Source


def open_table(session, path, options=None):
    session.adopt(Draft.of(Source.at(path, options)))


def assign(session, names, role):
    session.change(lambda draft: draft.assign(list(map(draft.reading.names.index, names)), role))
