"""Home: what is in the workspace, and what to do next."""

from clinsts_core.ui.layout import page_header

page_header("Home", "Collect sentence pairs, rate them, train a model and see where it fails.")
