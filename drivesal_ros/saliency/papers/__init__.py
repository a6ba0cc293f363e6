"""The four networks that the SAGE-Net paper trains, each with its loss and recipe."""

from drivesal_ros.saliency.papers.base import PaperNetwork
from drivesal_ros.saliency.papers.bdda import Bdda
from drivesal_ros.saliency.papers.dreyeve import Dreyeve
from drivesal_ros.saliency.papers.mlnet import MlNet
from drivesal_ros.saliency.papers.picanet import PicaNet

NETWORKS: dict[str, type[PaperNetwork]] = {
    "dreyeve": Dreyeve,
    "bdda": Bdda,
    "mlnet": MlNet,
    "picanet": PicaNet,
}
