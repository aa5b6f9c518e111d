"""Every detector by name, and opening a saved one."""

from os import PathLike

import numpy as np

from odga.algorithms.auto_model import AutoModel
from odga.algorithms.cell_model import CellModel
from odga.algorithms.centroid_model import CentroidModel, Lineage, Run
from odga.algorithms.families import Families
from odga.algorithms.memory import Memory
from odga.algorithms.neighbourhoods import Neighbourhoods
from odga.algorithms.ruler import Ruler, SecondOpinion
from odga.algorithms.spans import Span, Spans
from odga.algorithms.straighten import Straightener
from odga.algorithms.word_model import WordModel
from odga.detectors.auto import AutoODGA
from odga.detectors.base import Detector
from odga.detectors.cblof import FindCBLOF
from odga.detectors.fitted import Fitted, score_features
from odga.detectors.kmeans_distance import KMeansDistance
from odga.detectors.odc import ODC
from odga.detectors.orc import ORC
from odga.detectors.published import ODGA
from odga.encode.cell_scale import CellScale
from odga.encode.encoder import Encoder
from odga.encode.space import Space
from odga.encode.word_weights import WordWeights
from odga.explain.references import References
from odga.kernels.columns import Selection
from odga.kernels.matrix import sparse_entries
from odga.store.archive import read_model, reporting_damage

METHODS: dict[str, type[Detector]] = {
    "auto": AutoODGA,
    "odga": ODGA,
    "kmeans": KMeansDistance,
    "orc": ORC,
    "cblof": FindCBLOF,
    "odc": ODC,
}

# The names and fields of these classes are the model file's format: a change needs a new version and a migration.
_ENCODING = (Fitted, Encoder, Space, CellScale, WordWeights, Selection, References, Ruler)
_AUTO = (AutoModel, CellModel, Straightener, Neighbourhoods, Families, Spans, Span, Memory, SecondOpinion, WordModel)
_PAPER = (CentroidModel, Run, Lineage)
_PARTS = {part.__name__: part for part in (*_ENCODING, *_AUTO, *_PAPER)}


def load(path: str | PathLike[str]) -> Detector:
    """Open a model that `save` wrote. The file is data only, and no code in it can run."""
    parameters, fitted, threshold = read_model(path, _PARTS)
    with reporting_damage(path):
        detector = {method.__name__: method for method in METHODS.values()}[fitted.detector](**parameters)
        detector._validate_params()
        detector._adopt(fitted, float(threshold))
        # Parts that do not fit together fail here, and not later among the user's rows.
        layout = fitted.encoder.layout
        width = fitted.encoder.n_columns if layout is None else len(layout.kind)
        probe = sparse_entries(np.zeros(1, int), np.zeros(1, int), np.ones(1), (1, width))
        score_features(fitted.encoder.space, fitted.scorer, probe, 1)
    return detector
