"""The dashboard's script: `unseam dashboard`, or `streamlit run` on this file."""

import streamlit as st

from dashboard.metrics import agreement, models, operations, slices, thresholds
from dashboard.metrics.signing_in import require_access
from detector.errors import UnseamError
from detector.storage import ASSETS

st.set_page_config("Unseam dashboard", str(ASSETS / "logo.svg"), layout="wide")
pages = {"Models": models, "Thresholds": thresholds, "Slices": slices, "Operations": operations, "Agreement": agreement}
chosen = st.navigation(
    [st.Page(page.show, title=title, url_path=title.lower()) for title, page in pages.items()], position="top"
)
require_access()
try:
    chosen.run()
except UnseamError as error:
    st.text(str(error))
