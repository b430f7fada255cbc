# The public names. __init__.py reads this file, so a name that is added here is exported.
from .base import NoEvidenceWarning as NoEvidenceWarning
from .baselines.hierarchies import (
    NestedDichotomies as NestedDichotomies,
    TopicHierarchy as TopicHierarchy,
)
from .baselines.logistic import (
    LogisticRegression as LogisticRegression,
    logistic as logistic,
    sigmoid as sigmoid,
)
from .baselines.neighbors import (
    KNeighborsClassifier as KNeighborsClassifier,
    NearestCentroid as NearestCentroid,
    NearestNeighbors as NearestNeighbors,
)
from .datasets.extraction import extract_text as extract_text
from .datasets.read import read_dataset as read_dataset
from .datasets.streams import DataWarning as DataWarning
from .dna.deltasvm import DeltaSVM as DeltaSVM
from .dna.importance import importance_scores as importance_scores, write_modisco as write_modisco
from .dna.lsgkm import read_lsgkm as read_lsgkm, write_lsgkm as write_lsgkm
from .evaluation.comparison import compare as compare
from .evaluation.suggestions import suggest as suggest
from .explain.explanation import Explanation as Explanation
from .features.ngrams.view import View as View
from .features.vectorizer import SubsequenceVectorizer as SubsequenceVectorizer
from .kernels.auto_kernel import AutoKernel as AutoKernel
from .kernels.base import Kernel as Kernel
from .kernels.combined import (
    PolynomialKernel as PolynomialKernel,
    RBFKernel as RBFKernel,
    ScaledKernel as ScaledKernel,
    SumKernel as SumKernel,
)
from .kernels.gaussian_process import GaussianProcessKernel as GaussianProcessKernel
from .kernels.gram.tiled import gram as gram
from .kernels.hamming.kernel import (
    GappedKmerKernel as GappedKmerKernel,
    MismatchKernel as MismatchKernel,
    WeightedDegreeKernel as WeightedDegreeKernel,
)
from .kernels.ngram import NGramKernel as NGramKernel
from .kernels.nystroem import Nystroem as Nystroem
from .kernels.operator import KernelOperator as KernelOperator
from .kernels.subsequence.kernel import (
    SpectrumKernel as SpectrumKernel,
    SubsequenceKernel as SubsequenceKernel,
)
from .persistence.archive import load as load, save as save
from .plots import (
    plot_boundary as plot_boundary,
    plot_confusion as plot_confusion,
    plot_gram as plot_gram,
    plot_loss as plot_loss,
    plot_tuning as plot_tuning,
)
from .runtime.config import show_config as show_config
from .svm.nu import NuSVC as NuSVC
from .svm.one_class import OneClassSVM as OneClassSVM
from .svm.svc import SVC as SVC
from .svm.svr import SVR as SVR
from .svm.tuned import TunedSVC as TunedSVC
from .text.cleaner import TextCleaner as TextCleaner

__version__: str
