"""Team: accounts and roles, the audit log, and care of the workspace."""

from clinsts_core.ui.layout import open_tab, page_header
from clinsts_core.ui.session import current_context
from clinsts_core.ui.team.audit import audit_panel
from clinsts_core.ui.team.erasure import erasure_panel
from clinsts_core.ui.team.health import health_panel
from clinsts_core.ui.team.people import people_panel

PANELS = {
    "People": people_panel,
    "Audit log": audit_panel,
    "Erase a sentence": erasure_panel,
    "Health": health_panel,
}

page_header("Team", "Who can sign in, and what has been done in this workspace.")
with open_tab(PANELS, "team.tab") as tab:
    PANELS[tab](current_context())
