"""Driver saliency and ranked, captioned road agents."""

from pkgutil import extend_path

# From a checkout, this folder would otherwise hide the generated `drivesal_ros.msg`.
__path__ = extend_path(__path__, __name__)
