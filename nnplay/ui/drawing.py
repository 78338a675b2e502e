"""The canvas, with Clear, Undo and sample digits. The drawing outlives a visit to another page."""

import base64
from dataclasses import dataclass, field

import streamlit as st
from streamlit_drawable_canvas import st_canvas

from nnplay.figures.style import Json
from nnplay.reading.strokes import sample_strokes

WIDTH, HEIGHT = 340, 280
SAMPLE_SIZE = 190
INK, PAPER = "#14203a", "#ffffff"
PEN_WIDTHS, FIRST_PEN_WIDTH = (2, 28), 14


@dataclass
class Drawing:
    strokes: list[Json] = field(default_factory=list)  # as the canvas describes them
    png: bytes | None = None
    loaded: Json = field(default_factory=lambda: {"objects": [], "version": 0})
    samples: int = 0

    def load(self, strokes: list[Json]) -> None:
        """The canvas redraws, and reports back, only when what it is given differs."""
        self.strokes = strokes
        self.loaded = {"objects": strokes, "version": self.loaded["version"] + 1}
        self.png = self.png if strokes else None


def _drawing() -> Drawing:
    return st.session_state.setdefault("drawing", Drawing())


def _received() -> None:
    report, drawing = st.session_state.canvas["drawing"], _drawing()
    drawing.strokes = report["raw"]["objects"]
    drawing.png = base64.b64decode(report["data"].partition(",")[2]) if drawing.strokes else None


def draw_sample(digit: int) -> None:
    drawing = _drawing()
    corner = (WIDTH - SAMPLE_SIZE) / 2, (HEIGHT - SAMPLE_SIZE) / 2
    width = st.session_state.get("pen", FIRST_PEN_WIDTH)
    pen = {"stroke": INK, "strokeWidth": width, "strokeLineCap": "round", "strokeLineJoin": "round"}
    lines = [
        (stroke * SAMPLE_SIZE + corner).round(1)
        for stroke in sample_strokes(digit, drawing.samples)
    ]
    paths = [
        [["L" if at else "M", *point] for at, point in enumerate(line.tolist())] for line in lines
    ]
    drawing.load([{"type": "Path", "path": path, "fill": None, **pen} for path in paths])
    drawing.samples += 1


def canvas() -> bytes | None:
    """The drawing as a PNG, or None while it is blank."""
    drawing = _drawing()
    if "canvas" not in st.session_state:  # back from another page
        drawing.load(drawing.strokes)
    st_canvas(
        stroke_width=st.session_state.get("pen", FIRST_PEN_WIDTH),
        stroke_color=INK,
        background_color=PAPER,
        width=WIDTH,
        height=HEIGHT,
        initial_drawing=drawing.loaded,
        return_image_data=True,
        key="canvas",
        on_change=_received,
    )
    with st.container(horizontal=True, gap="xsmall"):
        st.button("Clear", icon=":material/delete:", on_click=drawing.load, args=([],))
        st.button(
            "Undo", icon=":material/undo:", on_click=lambda: drawing.load(drawing.strokes[:-1])
        )
    return drawing.png


def tools() -> None:
    def sample() -> None:
        draw_sample(st.session_state.sample)
        st.session_state.sample = None

    help = "Draws a new sample of this digit for you."
    st.segmented_control(
        "Or have one drawn", range(10), help=help, width="stretch", key="sample", on_change=sample
    )
    help = "How thick the next strokes are."
    st.slider(
        "Pen width", *PEN_WIDTHS, FIRST_PEN_WIDTH, help=help, key="pen", persist_state="session"
    )
