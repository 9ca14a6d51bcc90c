"""The commands of between-group analysis."""

from pathlib import Path
from typing import Annotated

import typer

import pcabga
from pcabga.cli import options as o
from pcabga.cli.options import given, number_or_word, option, parse_keep, parse_list
from pcabga.cli.session import Session
from pcabga.data.errors import InputError


def run(
    data: o.Data,
    groups: o.Groups,
    *,
    test: o.Test = None,
    test_groups: o.TestGroups = None,
    method: o.Method = None,
    scale: o.Scale = None,
    rule: o.Rule = "centroid",
    select: o.Select = None,
    n_genes: o.NGenes = None,
    cv: o.Folds = "auto",
    permutations: Annotated[int, option("Label shuffles for the p-value; 0 skips the test.", metavar="B")] = 999,
    subject: o.Subject = None,
    block: o.Block = None,
    seed: o.Seed = 0,
    check_scale: o.CheckScale = True,
    check_depth: o.CheckDepth = True,
    preprocessing: o.Preprocessing,
    reading: o.Reading,
    output: o.Output,
) -> None:
    """Do the groups differ, which genes drive that, and which group is a new sample in?"""
    session = Session(output, reading)
    table, name = session.labelled(data, groups)
    choices = given(
        method=method, scale=scale, rule=rule, select=select, n_genes=number_or_word(n_genes), cv=number_or_word(cv)
    )
    model = pcabga.bga(
        table,
        name,
        n_permutations=permutations,
        seed=seed,
        subject=subject,
        block=block,
        check_scale=check_scale,
        check_depth=check_depth,
        **choices,
        **session.test(test, test_groups),
        **preprocessing.keywords(table, name),
    )
    session.deliver(model)


def predict(
    model: Annotated[Path, typer.Argument(metavar="MODEL.nc", help="A model, written by pcabga run -o.")],
    data: o.Data,
    *,
    groups: o.TestGroups = None,
    block: Annotated[
        str | None, option("The new samples' blocks, if named otherwise than in training.", metavar="NAME")
    ] = None,
    missing: Annotated[
        str | None, option("Fill absent genes and values with their training means.", metavar="mean")
    ] = None,
    keep: o.Keep = None,
    replicates: o.Replicates = None,
    counts: Annotated[bool, option("Not needed: a model of counts applies its own size factors.", "--counts")] = False,
    check_scale: o.CheckScale = True,
    reading: o.Reading,
    output: o.Output,
) -> None:
    """Classify new samples with a saved model, which replays its own preprocessing."""
    session = Session(output, reading)
    stored = pcabga.load(session.input(model))
    if counts and "count_reference" not in stored:
        raise InputError(f"{model} was fitted without --counts. Leave that out, or fit the model again with it.")
    table, name = session.data(data, groups)
    choices = given(block=block, missing=missing, replicates=replicates, keep=parse_keep(keep, table, name))
    session.deliver(pcabga.predict(stored, table, name, check_scale=check_scale, **choices))


def sweep(
    data: o.Data,
    groups: o.Groups,
    *,
    test: o.Test = None,
    test_groups: o.TestGroups = None,
    rule: o.Rule = "centroid",
    method: Annotated[str, option("The ordinations to try.", metavar="NAME,...")] = "coa,pca",
    scale: o.Scale = None,
    select: Annotated[str, option("The rankings to try.", metavar="NAME,...")] = "t,bss_wss",
    n_genes: Annotated[
        str | None, option("The sizes to try besides all genes; 20 to 2000 by default.", metavar="N,...")
    ] = None,
    cv: o.Folds = "auto",
    subject: o.Subject = None,
    block: o.Block = None,
    check_scale: o.CheckScale = True,
    check_depth: o.CheckDepth = True,
    preprocessing: o.Preprocessing,
    reading: o.Reading,
    output: o.Output,
) -> None:
    """Does choosing genes first help? Accuracy by method, ranking and number of genes."""
    session = Session(output, reading)
    table, name = session.labelled(data, groups)
    grid = given(
        methods=parse_list("--method", method, str),
        rankings=parse_list("--select", select, str),
        sizes=parse_list("--n-genes", n_genes, int),
    )
    choices = given(
        rule=rule,
        scale=scale,
        cv=number_or_word(cv),
        subject=subject,
        block=block,
        check_scale=check_scale,
        check_depth=check_depth,
    )
    result = pcabga.selection_sweep(
        table, name, **grid, **choices, **session.test(test, test_groups), **preprocessing.keywords(table, name)
    )
    session.deliver(result)


def ordinate(
    data: o.Data,
    *,
    method: o.Method = None,
    scale: o.Scale = None,
    n_axes: Annotated[int, option("The most axes to keep.", metavar="N")] = 100,
    block: Annotated[
        str | None, option("Remove a pairing or batch: the within-block analysis.", metavar="NAME")
    ] = None,
    preprocessing: o.Preprocessing,
    reading: o.Reading,
    output: o.Output,
) -> None:
    """COA, PCA or NSC of the samples, with no groups."""
    session = Session(output, reading)
    table, _ = session.data(data)
    choices = given(method=method, scale=scale, n_axes=n_axes, block=block)
    session.deliver(pcabga.ordinate(table, **choices, **preprocessing.keywords(table)))
