"""`plot`."""

from typing import Any

from knndb.api import answering, files
from knndb.api.searching import searching
from knndb.api.workspace import Workspace
from knndb.options.commands import Plot
from knndb.pictures.regions import decision_regions


def plot(workspace: Workspace, call: Plot) -> Any:
    picture = files.picture(workspace, call.output)
    with searching(workspace, call, needs_all="`plot`") as search:
        query = None if call.query is None else answering.one_query(search, call.query)
        task = search.prediction(call.regress)
        plane = decision_regions(
            search.engine, search.training, task, search.settings, search.weights, (call.x, call.y), query
        )
    return picture.draw("plane", plane)
