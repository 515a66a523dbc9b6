"""Agreement: how well the raters agree, tracked as the study goes."""

from clinsts_core.ui.agreement import sections
from clinsts_core.ui.agreement.choice import pick_measure
from clinsts_core.ui.lag import lag_allowed
from clinsts_core.ui.layout import empty_state, open_tab, page_header
from clinsts_core.ui.messages import notices
from clinsts_core.ui.session import current_context
from clinsts_core.workflows.agreement import measure_agreement

context = current_context()
page_header("Agreement", "How closely the raters agree, on the pairs that several of them rated.")

dataset, weighting, relaxed = pick_measure(context)
with lag_allowed(context) as context:
    study = measure_agreement(context, dataset, relaxed)
    notices(study.notes)

    if study.team.pooled.n:
        sections.headline(study, weighting)
        with open_tab(("Over time", "Disagreements", "Raters", "Report"), "agreement.tab") as tab:
            if tab == "Over time":
                sections.over_time(context, study, weighting)
                sections.show_table(study.subsets_table())
            elif tab == "Disagreements":
                sections.disagreements(context, study)
            elif tab == "Raters":
                sections.raters(study, weighting)
            else:
                sections.report(context, study)
    else:
        empty_state(
            "No pair has been rated by two people yet",
            "Agreement needs pairs that two people rated independently. A study gives a random "
            "share of its pairs to a second rater; ratings made elsewhere can be imported.",
            page="studies",
            action="Set up a study",
        )
        if study.team.raters:
            sections.raters(study, weighting)
            sections.show_table(study.subsets_table())
            sections.report(context, study)
