"""The figures of Yu et al. (2023), on the full VizWiz-Captions set."""

from qacap.evaluation.results import PaperTable
from qacap.tables import Table

_SCORES = ["CIDEr-D", "BLEU-4", "ROUGE-L"]

PAPER_TABLES: dict[PaperTable, Table] = {
    "systems": Table(
        "Table 2: VizWiz-Captions test",
        ["System", *_SCORES],
        [
            ["Pretrained only", "19.40", "13.20", "37.60"],
            ["Original", "60.47", "23.42", "46.81"],
            ["Original, fine-tuned", "58.08", "22.30", "46.28"],
            ["Augmented", "62.30", "23.63", "47.28"],
            ["Augmented, fine-tuned", "55.02", "23.36", "46.86"],
            ["Label", "62.62", "23.75", "47.32"],
            ["Label, fine-tuned", "52.43", "22.06", "45.84"],
        ],
    ),
    "difficulty": Table(
        "Tables 3 and 4: CIDEr-D on VizWiz-Captions val",
        ["System", "All", "Easy", "Medium", "Hard"],
        [
            ["Original", "60.50", "62.10", "53.39", "37.11"],
            ["Augmented", "62.20", "62.92", "52.80", "40.00"],
            ["Label", "63.00", "63.09", "53.98", "37.65"],
        ],
    ),
    "ablation": Table(
        "Table 4: VizWiz-Captions val",
        ["System", *_SCORES],
        [
            ["Original", "60.50", "23.20", "47.10"],
            ["Augmented", "62.20", "23.49", "47.37"],
            ["Latent", "53.26", "20.71", "45.94"],
            ["Logit", "60.45", "22.99", "46.80"],
            ["Label", "63.00", "23.75", "47.46"],
        ],
    ),
}
