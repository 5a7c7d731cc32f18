from .anomaly_detection import anomalies as anomalies
from .cleaning import denoise as denoise
from .cleaning import normals as normals
from .comparison import compare as compare
from .evaluation import evaluate as evaluate
from .latents import encode as encode
from .latents import interpolate as interpolate
from .meshing import mesh as mesh
from .noise_channels import noise as noise
from .preparation import prepare as prepare
from .reconstruction import reconstruct as reconstruct
from .serving import export as export
from .sweeps import report as report
from .sweeps import sweep as sweep
from .training import train as train
from .upsampling import upsample as upsample

COMMANDS: dict[str, str]
