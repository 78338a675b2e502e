"""Pages under AppTest, with a real scheduler and worker behind them."""

import json

from streamlit.components.v2.component_manager import BidiComponentManager
from streamlit.testing.v1 import AppTest

from nnplay.site import SITE

# The canvas registers itself once, on import, but each AppTest would start an empty registry.
COMPONENTS = BidiComponentManager()
COMPONENTS.discover_and_register_components(start_file_watching=False)


def open_page(name, **query):
    app = AppTest.from_file(SITE / "pages" / f"{name}.py", default_timeout=60)
    app._bidi_component_manager = COMPONENTS
    app.query_params.update(query)
    return run(app)


def run(app):
    app.run()
    assert not app.exception, (app.exception[0].message, app.exception[0].stack_trace)
    return app


def settle(app):
    """Let the page's runs end, as the browser's asking would, and draw it again."""
    for _ in range(2):
        for waited in app.session_state.visitor.customer.unfinished:
            for _ in range(60):
                if not waited.ended:
                    waited.wait(float("inf"), 2)
                    run(app)
            assert waited.ended
        run(app)
    return app


def players(app):
    """What each live chart was sent, by its key."""
    sent = [json.loads(each.proto.json) for each in app.get("bidi_component")]
    return {data["key"]: data for data in sent if "files" in data}


def labelled(widgets, label):
    return next(widget for widget in widgets if widget.label == label)
