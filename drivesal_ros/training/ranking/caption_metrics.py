"""BLEU-4, ROUGE-L, CIDEr and METEOR, by the COCO caption evaluation code."""

import re
import shutil
from collections.abc import Sequence

from drivesal_ros.errors import DrivesalError


def caption_metrics(pairs: Sequence[tuple[str, str]]) -> dict[str, float | None]:
    """Scores of (reference, ours) pairs, times 100. `|` separates several raters' references.

    METEOR is a Java program, and is None where there is no Java.
    """
    try:
        from pycocoevalcap.bleu.bleu import Bleu
        from pycocoevalcap.cider.cider import Cider
        from pycocoevalcap.meteor.meteor import Meteor
        from pycocoevalcap.rouge.rouge import Rouge
    except ImportError as error:
        raise DrivesalError("Scoring captions needs `pip install pycocoevalcap`.") from error
    references = {row: list(map(_words, said.split("|"))) for row, (said, _) in enumerate(pairs)}
    ours = {row: [_words(caption)] for row, (_, caption) in enumerate(pairs)}
    scores = {
        "bleu_4": Bleu(4).compute_score(references, ours, verbose=0)[0][-1],
        "rouge_l": Rouge().compute_score(references, ours)[0],
        "cider": Cider().compute_score(references, ours)[0],
        "meteor": Meteor().compute_score(references, ours)[0] if shutil.which("java") else None,
    }
    return {name: None if value is None else 100 * float(value) for name, value in scores.items()}


def _words(caption: str) -> str:
    return " ".join(re.findall(r"\w+", caption.lower()))
