"""The entry for hosts that run only a plain Streamlit script, such as Community Cloud.

It lives here because Streamlit skips a plain entry on a deep link if pages/ is beside it.
"""

import sys
from pathlib import Path

# Such a host installs requirements.txt, but not nnplay itself.
ROOT = str(Path(__file__).resolve().parent.parent)
if ROOT not in sys.path:
    sys.path.insert(0, ROOT)

from nnplay.ui import shell  # noqa: E402

shell.main()
