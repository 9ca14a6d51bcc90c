"""``pcabga run``: groups, a number or a survival time, from one table or several."""

from pathlib import Path
from typing import Annotated, Any

from pcabga.cli import options as o
from pcabga.cli.command import option
from pcabga.cli.options import given, number_or_word, switched_off
from pcabga.cli.reading import Reading
from pcabga.cli.session import Session
from pcabga.data.errors import InputError


def run(
    data: o.Tables,
    groups: o.OptionalGroups = None,
    *,
    outcome: Annotated[str | None, option("In place of --groups: a number to predict.", metavar="NAME")] = None,
    survival: Annotated[
        str | None,
        option("In place of --groups: a time and its event, as in time,status or time,status=2.", metavar="TIME,EVENT"),
    ] = None,
    by: Annotated[
        list[str] | None, option("Of cells: their types. The samples are then the donors.", metavar="NAME,...")
    ] = None,
    test: Annotated[list[Path] | None, option("New samples to predict; once for each table.", metavar="DATA")] = None,
    test_groups: o.TestGroups = None,
    align: o.Align = None,
    method: o.Method = None,
    scale: o.Scale = None,
    rule: o.Rule = None,
    select: o.Select = None,
    n_genes: o.NGenes = None,
    panel: Annotated[int | None, option("Predict from this many genes, and need no others.", metavar="N")] = None,
    positive: Annotated[
        str | None, option("The group to detect: adds sensitivity and the like.", metavar="GROUP")
    ] = None,
    prevalence: Annotated[float | None, option("Its share where the test will be used.", metavar="SHARE")] = None,
    min_sensitivity: Annotated[
        float | None, option("Set the cut-off to find this much of it.", metavar="SHARE")
    ] = None,
    cv: o.Folds = "auto",
    permutations: o.Permutations = 999,
    seed: o.Seed = 0,
    check_scale: o.CheckScale = True,
    check_depth: o.CheckDepth = True,
    design: o.HeldOutDesign,
    markers: o.Markers = None,
    comparisons: o.Comparisons,
    pathways: o.Pathways,
    preprocessing: o.Preprocessing,
    reading: Reading,
    output: o.Output,
) -> None:
    """Do the groups differ, which genes mark them, and which group is a new sample in?

    With --outcome or --survival, the same is asked of a number or a survival time.
    """
    from pcabga.analyses import bga, outcomes

    if sum(asked is not None for asked in (groups or None, outcome, survival)) != 1:
        raise InputError("Give one of --groups, --outcome and --survival.")
    of_groups = (
        given(rule=rule, select=select, n_genes=number_or_word(n_genes), test_groups=test_groups)
        | given(positive=positive, prevalence=prevalence, min_sensitivity=min_sensitivity)
        | comparisons.keywords()
    )
    if not groups and of_groups:
        raise InputError(f"`{next(iter(of_groups))}` goes with --groups. Leave it out.")
    roles = [outcome] if outcome is not None else [word.strip() for word in (survival or "").split(",")]
    if survival is not None and len(roles) != 2:
        raise InputError(f"--survival takes a time and an event, as in time,status, and not {survival!r}.")
    if len(data) == 1 and len(test or []) > 1:
        raise InputError(f"--test was given {len(test or [])} times. Give it once for each table.")

    session = Session(output, reading, new_samples=test[0] if test and groups and len(data) == 1 and not by else None)
    wanted = groups or [role.partition("=")[0] for role in roles]
    if len(data) == 1:
        first, name = session.labelled(data[0], wanted)
        tables: Any = first
        new = session.test(test[0] if test else None, test_groups)
    else:
        tables, names = session.tables(data, wanted)
        first, name = next(iter(tables.values())), names or ""
        new_tables, new_names = (
            session.tables(test, test_groups, list(tables), is_test=True) if test else (None, test_groups)
        )
        new = {"test": new_tables, "test_groups": new_names}
    options = {
        "n_permutations": permutations,
        "seed": seed,
        **given(method=method, scale=scale, cv=number_or_word(cv), markers=markers, align=align, panel=panel),
        **given(by=o.annotation_names(by, first) or None),
        **switched_off(check_scale=check_scale, check_depth=check_depth),
        **design.keywords(first),
        **pathways.keywords(session.input),
        **preprocessing.keywords(first, name),
    }
    if groups:
        model = bga.bga(tables, name, **options | of_groups | new)
    elif outcome is not None:
        model = outcomes.regress(tables, name, test=new["test"], **options)
    else:
        model = outcomes.survival(tables, roles[0], roles[1], test=new["test"], **options)
    session.deliver(model)
