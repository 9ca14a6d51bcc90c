"""What a title says about its column. The values have their say too."""

import re

_SUFFIX = r"s?[ _.]?(id|name|symbol|accession)?s?"

GENE = re.compile(rf"(?i)(gene|probe|probe[ _.]?set|feature|protein|transcript|metabolite|otu){_SUFFIX}|symbol|id_ref")
ASSAYED = re.compile(rf"(?i)(target|assay|analyte|detector|compound){_SUFFIX}")  # a gene, or else a label
SAMPLE = re.compile(rf"(?i)sample{_SUFFIX}")
OF_A_SAMPLE = re.compile(rf"(?i)(patient|subject|run|cell|library|array|file|specimen){_SUFFIX}|barcode|geo_accession")
ANY_ID = re.compile(r"(?i:(.*[ _.])?(id|name)s?|.*(entrez|ensembl|accession|symbol).*)|.*[a-z]I[Dd]s?")
_NAMES_OF_THINGS = re.compile(r"(?i)\D*(gene|name|probe|feature|protein|patient|transcript|locus)\D*|mirna")
# R reads an untitled column as X, readr as ...1 and pandas as Unnamed: 0.
UNTITLED = re.compile(r"(?i)|x|#|no\.?|index|row(\.?names)?|\.\.\.1|unnamed: 0")

LABEL = re.compile(r"(?i)(class|group|label|condition|treatment|target|outcome|status|phenotype|diagnosis|type)(e?s)?")
COVARIATE = re.compile(r"(?i)batch|age|sex|gender|time|day|dose|replicate|response|stage|grade")
NOTE = re.compile(r"(?i)descr|note|comment|remark|symbol|name")
OF_A_GENE = re.compile(
    r"(?i)chr|chrom|chromosome|start|end|strand|width|(gene|effective|transcript)?[ _.]?length|entrez.*"
    r"|(.*[ _.])?((gene|tax)[ _.]?id|m[/.]z|retention.time)|(precursor.)?charge|proteotypic"
    r"|((n|#|unique|proteotypic)[ _.]?)*(peptides|sequences)"
)
STATISTIC = re.compile(
    r"(?i)(grand|row|base)?[ _.]?(totals?|sums?|means?|median|average)|sd|stdev|variance|aveexpr|logcpm|lfcse|stat"
    r"|min|max|[lu]?lo[dq]"
    r"|(.*[ _.])?((log2?[ _.]?)?fold[ _.]?change|log2?[ _.]?fc|[pq][ _.-]?val(ue)?|p[ _.]?adj|fdr)([\d _.].*)?"
)


def names_rows(title: str) -> bool:
    return any(kind.fullmatch(title) for kind in (GENE, SAMPLE, OF_A_SAMPLE, ANY_ID))


def could_head_ids(title: str) -> bool:
    """Whether a first cell is a title, and not itself an id or a sample's name."""
    return names_rows(title) or any(kind.fullmatch(title) for kind in (UNTITLED, _NAMES_OF_THINGS))


def describes(title: str) -> bool:
    """Return whether the title is that of a label or a covariate."""
    return bool(LABEL.fullmatch(title) or COVARIATE.fullmatch(title))


def describes_samples(titles: list[str], n_numeric: int) -> bool:
    """Whether these are a sample sheet's, with a few columns of numbers among its labels."""
    n_telling = sum(map(describes, titles))
    has_text = len(titles) > n_numeric + 1
    return has_text and 4 * n_telling >= n_numeric and n_telling > 0 and not any(map(GENE.fullmatch, titles))
