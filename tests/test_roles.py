"""Every workflow, under every role."""

import inspect
import sys

import pytest

from clinsts_core.errors import ForbiddenError
from clinsts_core.workflows.context import (
    REQUIRED_ROLES,
    Actor,
    Context,
    Role,
    import_all_workflows,
)
from clinsts_core.workflows.jobs import JOB_KINDS

import_all_workflows()


def name_of(function):
    return f"{function.__module__.removeprefix('clinsts_core.workflows.')}.{function.__name__}"


def needing(role):
    return {name_of(workflow) for workflow, needed in REQUIRED_ROLES.items() if needed == role}


def test_every_workflow_checks_the_role():
    unguarded = [
        name_of(function)
        for module_name, module in list(sys.modules.items())
        if module_name.startswith("clinsts_core.workflows.")
        for name, function in inspect.getmembers(module, inspect.isfunction)
        if function.__module__ == module_name
        and not name.startswith("_")
        and next(iter(inspect.signature(function).parameters), None) == "context"
        and function not in REQUIRED_ROLES
        and function not in JOB_KINDS.values()
    ]
    assert unguarded == []


@pytest.mark.parametrize("role", Role)
def test_each_role_is_refused_exactly_what_is_above_it(role):
    above = {"rater": {"researcher", "admin"}, "researcher": {"admin"}, "admin": set()}[role]
    for workflow, needed in REQUIRED_ROLES.items():
        # An allowed call gets past the guard, and then stops at this unknown argument.
        with pytest.raises(ForbiddenError if needed in above else TypeError):
            workflow(Context(None, Actor("someone", role)), no_such_argument=True)
