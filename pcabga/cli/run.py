"""``pcabga run``: between-group analysis."""

from pcabga.cli import options as o
from pcabga.cli.options import given, number_or_word, switched_off
from pcabga.cli.reading import Reading
from pcabga.cli.session import Session


def run(
    data: o.Data,
    groups: o.Groups,
    *,
    test: o.Test = None,
    test_groups: o.TestGroups = None,
    method: o.Method = None,
    scale: o.Scale = None,
    rule: o.Rule = None,
    select: o.Select = None,
    n_genes: o.NGenes = None,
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
    """Do the groups differ, which genes mark them, and which group is a new sample in?"""
    from pcabga.analyses.bga import bga

    session = Session(output, reading, new_samples=test)
    table, name = session.labelled(data, groups)
    choices = given(
        method=method, scale=scale, rule=rule, select=select, n_genes=number_or_word(n_genes), cv=number_or_word(cv)
    )
    model = bga(
        table,
        name,
        n_permutations=permutations,
        seed=seed,
        **choices,
        **given(markers=markers),
        **comparisons.keywords(),
        **switched_off(check_scale=check_scale, check_depth=check_depth),
        **design.keywords(table),
        **pathways.keywords(session.input),
        **session.test(test, test_groups),
        **preprocessing.keywords(table, name),
    )
    session.deliver(model)
