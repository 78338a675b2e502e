"""Downloads of a run, and opening one that was saved."""

import streamlit as st

from nnplay.errors import InputError
from nnplay.export import saved
from nnplay.export.script import notebook, script
from nnplay.export.sheets import curves_csv
from nnplay.runs.run import Run
from nnplay.ui import shell, words
from nnplay.ui.bench import Bench


def take_home(bench: Bench) -> None:
    spec, stem = bench.spec, f"nnplay-{bench.spec.kind}"
    recording = bench.recording if bench.settled else None
    result = recording and recording.result

    def keras_file() -> bytes:
        assert result
        return bench.in_worker("nnplay.engine.keras_file:keras_file", spec, result.weights)

    # The files are made only when their button is clicked.
    downloads = (
        ("Keras script", ".py", lambda: script(spec), True),
        ("Notebook", ".ipynb", lambda: notebook(spec), True),
        ("Trained model", ".keras", keras_file, result),
        (
            "Curves",
            ".csv",
            lambda: curves_csv({spec.kind: bench.recording}).encode("utf-8-sig"),
            recording,
        ),
        ("Save this run", saved.SUFFIX, lambda: saved.save(bench.recording), recording),
    )
    with st.container(horizontal=True, gap="xsmall"):
        for label, suffix, make, available in downloads:
            st.download_button(
                f"{label} ({suffix})",
                make,
                stem + suffix,
                icon=":material/download:",
                on_click="ignore",
                disabled=not available,
            )
    open_saved(bench)
    st.code(script(spec), height=380)


def open_saved(bench: Bench) -> None:
    # A new key empties the uploader, so that the same file can be opened again later.
    count = st.session_state.setdefault("opened_files", 0)
    help = "Brings back its settings, points, curves and weights."
    file = st.file_uploader("Open a saved run", help=help, key=f"saved-run-{count}")
    if file is None:
        return
    try:
        recording = saved.load(file.getvalue())
    except InputError as error:
        words.error(error)
        return
    st.session_state.opened_files += 1
    home = Bench(recording.spec.kind, recording.spec)
    home.use(recording.spec)
    home.slot.opened, home.slot.view = Run(recording), "training"
    if home.name != bench.name:
        st.switch_page(shell.page(home.name))
    st.rerun()
