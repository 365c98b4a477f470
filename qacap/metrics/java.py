"""METEOR and SPICE, from the Java programs that pycocoevalcap ships.

Its Python wrappers are not used: METEOR's hangs if Java dies, and SPICE's starts a download.
"""

import json
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from importlib.util import find_spec
from pathlib import Path

import numpy as np

from qacap.errors import QacapError
from qacap.metrics.intervals import Floats, Statistic, mean_statistic
from qacap.metrics.scores import Measurements, References
from qacap.metrics.tokenizer import tokenize

_CORENLP_JARS = ["stanford-corenlp-3.6.0.jar", "stanford-corenlp-3.6.0-models.jar"]
# The parameters of METEOR 1.5 for English (Denkowski and Lavie 2014).
_RECALL_WEIGHT = 0.85
_PENALTY_EXPONENT = 0.2
_HIGHEST_PENALTY = 0.6
_CONTENT_WEIGHT = 0.75
_MATCH_WEIGHTS = np.array([1.0, 0.6, 0.8, 0.6])  # exact, stem, synonym, paraphrase


def require(*, meteor: bool, spice: bool) -> None:
    """Say now, before any slow work, what the wanted scores lack."""
    if not (meteor or spice):
        return
    package = _package_folder()
    if not shutil.which("java"):
        raise QacapError(
            "METEOR and SPICE need Java, and there is no `java` on the PATH. Install a Java "
            "runtime (8 or 11 for SPICE). The other scores need none."
        )
    if spice and not all((package / "spice" / "lib" / jar).is_file() for jar in _CORENLP_JARS):
        raise QacapError(
            "SPICE needs Stanford CoreNLP 3.6.0, which is not downloaded. Fetch it once "
            f"with: {sys.executable} -m pycocoevalcap.spice.get_stanford_models"
        )


def measure(
    references: References, predictions: Sequence[str], *, meteor: bool, spice: bool
) -> Measurements:
    """`references.measure(predictions)`, plus `meteor` and `spice` where they are wanted."""
    require(meteor=meteor, spice=spice)
    statistics = dict(references.measure(predictions).statistics)
    if meteor:
        statistics["meteor"] = _meteor(_tokenized(references, predictions))
    if spice:
        statistics["spice"] = _spice(_tokenized(references, predictions))
    return Measurements(statistics)


def _tokenized(references: References, predictions: Sequence[str]) -> list[list[str]]:
    """For each image, its references and then its prediction."""
    return [
        [" ".join(tokens) for tokens in [*captions, tokenize(prediction)]]
        for captions, prediction in zip(references.tokens, predictions, strict=True)
    ]


def _meteor(images: Sequence[Sequence[str]]) -> Statistic:
    # No token holds "|||": the tokeniser parts every bar from the next.
    requests = "".join(f"SCORE ||| {' ||| '.join(captions)}\n" for captions in images)
    jar = _package_folder() / "meteor" / "meteor-1.5.jar"
    answers = _run_java(
        ["-Xmx2G", "-jar", jar, "-", "-", "-stdio", "-l", "en", "-norm"],
        requests,
        advice="METEOR needs a working Java and 2 GB of memory.",
    )
    return meteor_statistic(np.loadtxt(answers.splitlines(), ndmin=2))


def _spice(images: Sequence[Sequence[str]]) -> Statistic:
    requests = [
        {"image_id": image, "refs": references, "test": prediction}
        for image, (*references, prediction) in enumerate(images)
    ]
    jar = _package_folder() / "spice" / "spice-1.0.jar"
    with tempfile.TemporaryDirectory() as folder:
        asked, answered = Path(folder, "captions.json"), Path(folder, "scores.json")
        asked.write_text(json.dumps(requests), encoding="utf-8")
        _run_java(
            ["-Xmx8G", "-jar", jar, asked, "-out", answered, "-subset", "-silent"],
            "",
            advice="SPICE needs Java 8 or 11 first on the PATH, and up to 8 GB of memory.",
        )
        answers = sorted(json.loads(answered.read_bytes()), key=lambda answer: answer["image_id"])
    return mean_statistic([100 * (answer["scores"]["All"]["f"] or 0) for answer in answers])


def _package_folder() -> Path:
    package = find_spec("pycocoevalcap")
    if package is None or not package.submodule_search_locations:
        raise QacapError(
            "METEOR and SPICE need pycocoevalcap. In qacap's folder, install it with: "
            f"{sys.executable} -m pip install -e '.[java-metrics]'"
        )
    return Path(next(iter(package.submodule_search_locations)))


def _run_java(arguments: Sequence[str | Path], requests: str, advice: str) -> str:
    java = subprocess.run(
        ["java", "-Dfile.encoding=UTF-8", *arguments],
        input=requests,
        capture_output=True,
        encoding="utf-8",
        errors="replace",
    )
    if java.returncode:
        lines = (java.stderr + java.stdout).splitlines()
        # The indented lines are a stack trace, and the last of the others is its root cause.
        causes = [line for line in lines if line[:1].strip()] or [f"status {java.returncode}"]
        raise QacapError(f"{advice} Java stopped with: {causes[-1]}")
    return java.stdout


def meteor_statistic(counts: Floats) -> Statistic:
    """`counts` has METEOR's 23 numbers for each image. Most are pairs: prediction, reference.

    A set's METEOR comes from its summed counts, so a bootstrap needs the formula here.
    """
    words, function_words = counts[:, 0:2], counts[:, 2:4]
    content_matches, function_matches = counts[:, 4:20].reshape(-1, 4, 2, 2).transpose(2, 0, 3, 1)
    chunks, matched_words = counts[:, 20], counts[:, 21:23]

    # A caption that matches whole and in order is not fragmented at all.
    whole = (matched_words == words).all(axis=1) & (chunks == 1)
    columns = [
        _weigh(content_matches, function_matches) @ _MATCH_WEIGHTS,
        _weigh(words - function_words, function_words),
        np.where(whole, 0, chunks),
        matched_words.mean(axis=1),
    ]
    return Statistic(np.column_stack(columns), _score)


def _weigh(content: Floats, function: Floats) -> Floats:
    return _CONTENT_WEIGHT * content + (1 - _CONTENT_WEIGHT) * function


def _score(totals: Floats) -> Floats:
    matches, lengths, chunks, matched_words = totals[0:2], totals[2:4], totals[4], totals[5]
    with np.errstate(invalid="ignore"):  # no match at all gives 0 / 0, and scores 0
        precision, recall = matches / lengths
        blend = _RECALL_WEIGHT * precision + (1 - _RECALL_WEIGHT) * recall
        penalty = _HIGHEST_PENALTY * (chunks / matched_words) ** _PENALTY_EXPONENT
        score: Floats = np.nan_to_num(100 * precision * recall / blend * (1 - penalty))
    return score
