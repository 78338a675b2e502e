"""Where app.py, pages/ and .streamlit/ are: in the package once installed, else beside it."""

from pathlib import Path

_PACKAGE = Path(__file__).parent
SITE = _PACKAGE / "_site" if (_PACKAGE / "_site").is_dir() else _PACKAGE.parent
